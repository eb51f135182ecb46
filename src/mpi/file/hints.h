/* hints.h - the hints that a file heeds. Plain data, which the first rank reads and sends to the others. */
#pragma once

#include <stdint.h>

#include "mpi/info/info.h"

enum hint_choice { HINT_AUTOMATIC, HINT_ENABLE, HINT_DISABLE };

enum { PERMISSIONS_BY_DEFAULT = 0666 };

struct file_hints {
    int64_t buffer_bytes; /* cb_buffer_size */
    int64_t aggregators;  /* cb_nodes */
    int64_t stripe_bytes; /* striping_unit */
    int64_t permissions;  /* file_perm */
    enum hint_choice gather_writes, gather_reads, sieve_reads;
};

struct file_hints file_hints_default(int ranks, int nodes);

/* `info` may be NULL. A value that makes no sense changes nothing, and one out of range is brought within. */
void file_hints_read(struct file_hints *hints, const struct info *info, int ranks);

void file_hints_write(const struct file_hints *hints, struct info *info);
