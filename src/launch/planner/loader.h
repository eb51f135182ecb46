/* loader.h - the variables that make the dynamic loader pick Keel's library. */
#pragma once

#include "launch/planner/executable.h"
#include "launch/words.h"

struct error *loader_point_at_keel(struct words *environment, struct linkage linkage);

/* Takes out what an enclosing `keel run` or the environment module has put in. */
void loader_leave_alone(struct words *environment);
