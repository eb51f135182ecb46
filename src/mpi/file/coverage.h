/* coverage.h - which bytes of a buffer hold data, a bit for each. Only those may be written to the file. */
#pragma once

#include <stdint.h>

#include "mpi/file/comb.h"

struct coverage {
    uint64_t *words;
    int64_t first, end; /* the bytes of the file that it is about */
};

/* The memory that `words` needs. */
int64_t coverage_bytes_for(int64_t length);

void coverage_reset(struct coverage *coverage, int64_t first, int64_t end);
void coverage_add(struct coverage *coverage, struct comb comb);

/* The first byte from `byte` on that is covered, or that is not; `end` if there is none. */
int64_t coverage_find(const struct coverage *coverage, int64_t byte, bool is_covered);
