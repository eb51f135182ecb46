/* perform.h - operations that the origin carries out itself, on memory that is mapped or open to the kernel's
 * copy. They are complete on return, and visible to others after a memory fence. */
#pragma once

#include "mpi/window/operation.h"
#include "mpi/window/state.h"

struct error *near_perform(struct win *win, const struct operation *operation);
