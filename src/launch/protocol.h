/* protocol.h - the frames that pass between the launcher and an agent.
 *
 * Both ends always read the channel, so a signal or a failure never queues behind a slow reader. Bulk data is
 * held back at its source instead: output by a window, input by waiting to be asked.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/numbers.h"

enum frame_kind {
    /* From the launcher. */
    FRAME_PLAN,         /* an encoded plan; the first frame */
    FRAME_INPUT,        /* bytes for rank 0; none at the end of the input */
    FRAME_OUTPUT_TAKEN, /* int64_t: the cost of pieces that have been written out */
    FRAME_SIGNAL,       /* int: a signal for every rank */
    FRAME_END,          /* enum ending */

    /* From the agent. */
    FRAME_INPUT_WANTED, /* empty: asks for one FRAME_INPUT */
    FRAME_OUTPUT,       /* struct piece_header, then whole lines or the start of one */
    FRAME_FIRST_RANK,   /* struct first_rank */
    FRAME_NOTICE,       /* struct join_notice */
    FRAME_FAILURE,      /* struct failure */
    FRAME_DONE,         /* int: how many ranks had to be stopped; nothing of the job is left on the node */
};

enum ending {
    ENDING_NONE,
    ENDING_UNFINALIZED, /* ranks that are through MPI_Finalize may finish */
    ENDING_ALL,
    ENDING_AT_ONCE,
};

/* How a rank took part. All ranks must do it in one way, or some wait for ever. */
enum conduct { CONDUCT_JOINED_KEEL, CONDUCT_JOINED_PMI, CONDUCT_LEFT_WITHOUT_MPI, CONDUCT_COUNT };

struct first_rank {
    enum conduct conduct;
    int rank; /* the node's first to behave so */
};

struct piece_header {
    int rank;
    int stream;  /* STDOUT_FILENO or STDERR_FILENO */
    int is_last; /* the stream is closed: an unfinished line will stay so */
};

/* An agent sends no more output while pieces of this cost are waiting to be written. */
enum { OUTPUT_WINDOW = 4 * MIB };

/* Tiny pieces cost the launcher more than their bytes. */
static inline int64_t piece_cost(int64_t length)
{
    return length + 256;
}
