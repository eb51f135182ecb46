/* environment.h - the environment that a program's ranks share. */
#pragma once

#include "launch/planner/order.h"

/* The caller's, with the job's changes and then the program's, less what an enclosing job has left in it. */
struct words environment_make(const struct variables *of_job, const struct variables *of_program);

/* The positive number that a variable's value begins with, or 0. The value may be NULL. */
int environment_count(const char *value);

/* Checks the KEEL_ settings once, instead of in every rank. */
struct error *environment_check_settings(const struct words *environment, bool warns_of_unknown);
