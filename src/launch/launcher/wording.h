/* wording.h - a wait in words. All texts are printable, and all ranks are those of MPI_COMM_WORLD. */
#pragma once

#include "base/compiler.h"
#include "base/wait.h"
#include "launch/trace/trace.h"

/* Use as wording_x().text within one expression, or keep the struct. */
struct phrase {
    char text[400];
};

/* What does not fit is left out. */
PRINTF_LIKE(2) void wording_append(struct phrase *phrase, const char *format, ...);

/* "1.25 s", "3 min 20 s", "2 h 14 min". */
struct phrase wording_duration(int64_t nanoseconds);

/* "MPI_Recv at solver.c:88", or with less to go by "MPI_Recv in solve" or "MPI_Recv". */
struct phrase wording_call(const struct wait *wait, const struct source_place *place);

/* "for a message from rank 1 with tag 7 on MPI_COMM_WORLD", "to send to rank 1 with ...",
 * "(MPI_Bcast with root 2, collective 12 on 'rows')", or nothing. */
struct phrase wording_subject(const struct wait *wait);

/* "MPI_Bcast with root 2". */
struct phrase wording_collective(const struct wait *wait);

/* "an unreceived message from rank 1 with tag 8, not 7". */
struct phrase wording_near_miss(const struct wait *wait);
