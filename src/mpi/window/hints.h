/* hints.h - a window's info hints, and the attendant, whose need depends on one of them. */
#pragma once

#include "mpi/window/state.h"

/* For a window whose members have met. `info` may be NULL. */
struct error *hints_open(struct win *win, struct info *info);
void hints_close(struct win *win);
