/* output.h - the three forms in which `keel check` prints what it has found. */
#pragma once

#include "cli/check/rounds.h"

void output_text(const struct inspection *inspection);
void output_json(const struct inspection *inspection);
void output_bad_list(const struct inspection *inspection);
