/* hostfile.h - host files in the forms of MPICH ("a:4"), Open MPI ("a slots=4") and PBS (a line per slot). */
#pragma once

#include "launch/planner/roster.h"

struct error *hostfile_read(const char *path, struct roster *roster);
