/* ending.h - ending a job that has no agent to report for it. */
#pragma once

#include "boot/launcher.h"

/* The first rank of a node to get here prints the report, and has the launcher end the job if it has joined
 * one. The others wait for that. `rank` is -1 if it is not known. */
void ending_report(const struct launcher *launcher, int rank, int status, const struct error *why);

/* Has the launcher end the job, once it has had time to pass on what was printed. */
void ending_abort(int status);
