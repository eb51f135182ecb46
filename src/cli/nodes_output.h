/* nodes_output.h - the three forms in which `keel nodes` prints the history. */
#pragma once

#include "doctor/history/history.h"

void nodes_print_text(const struct history *history);
void nodes_print_json(const struct history *history);

/* A host list, or nothing if no node is bad. */
void nodes_print_bad(const struct history *history);
