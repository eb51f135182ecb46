/* rank_table.h - the line `rank host cpus` for each rank, taking every host to be like this machine. */
#pragma once

#include <stdio.h>

#include "base/error.h"
#include "launch/plan.h"

struct error *rank_table_print(const struct plan *plan, FILE *stream);
