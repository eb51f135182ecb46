/* libraries.h - every library that a program would load at its start, as its own loader finds them. */
#pragma once

#include "launch/words.h"

/* Their names as they were asked for. Empty if the loader does not answer. The program is not run. */
struct words libraries_list(const char *loader, const char *path, const struct words *environment);
