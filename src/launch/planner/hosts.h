/* hosts.h - the hosts that a job is told to use or to avoid. Only this machine can be used so far. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/error.h"

struct hosts {
    int mentions;  /* of this machine */
    int64_t slots; /* the counts given with them, one for each that has none */
    bool has_counts;
};

/* This machine's name. */
const char *hosts_own_name(void);

/* Reads "a,b:4". */
struct error *hosts_add_list(struct hosts *hosts, const char *list);

/* Reads a file with lines such as "a", "a:4" and "a slots=4", and comments after '#'. */
struct error *hosts_add_file(struct hosts *hosts, const char *path);

struct error *hosts_exclude_list(const char *list);
struct error *hosts_require_count(int count);

/* How many ranks the lists ask for, by counts or by repeating a name; 0 if they do not say. */
int64_t hosts_slots(const struct hosts *hosts);
