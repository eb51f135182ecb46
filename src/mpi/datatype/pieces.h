/* pieces.h - one element of a datatype as a list of runs of adjacent bytes, for MPIX_Type_iov. */
#pragma once

#include <sys/uio.h>

#include "datatype/datatype.h"

/* How many whole runs fit in `most_bytes`, which is -1 for no limit, and how many bytes they hold. */
void pieces_count(const struct datatype *type, int64_t most_bytes, int64_t *count, int64_t *bytes);

/* Up to `room` runs, from the one numbered `first` on. Their addresses are offsets in a buffer. */
void pieces_list(struct datatype *type, int64_t first, struct iovec *pieces, int64_t room, int64_t *count);
