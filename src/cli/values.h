/* values.h - reading the values of flags. An error names the flag, the value and what is allowed. */
#pragma once

#include "cli/flags.h"

/* From 1 to MOST_RANKS. `text` is the flag's value, or a part of it. */
struct error *value_count(const struct given *given, const char *text, int *count);

/* "90", "1.5m", "2h", "10:00" or "1:30:00", as nanoseconds. A bare number counts seconds. */
struct error *value_duration(const struct given *given, int64_t *nanoseconds);

/* As srun's --time: minutes, M:S, H:M:S, D-H, D-H:M or D-H:M:S. */
struct error *value_slurm_time(const struct given *given, int64_t *nanoseconds);

/* "core", "socket", "core:2", "verbose,cores", ... */
struct error *value_binding(const struct given *given, struct order *order);

/* "socket", "ppr:2:node:PE=4", ... */
struct error *value_mapping(const struct given *given, struct order *order);
