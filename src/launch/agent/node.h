/* node.h - the state that the agent's modules share, and their way to the launcher. */
#pragma once

#include <sys/types.h>

#include "base/board.h"
#include "launch/channel.h"
#include "launch/failure.h"
#include "launch/plan.h"

struct local_rank {
    int number; /* in the world */
    int appnum;
    struct board_slot *slot;
    pid_t pid;           /* of the process that was started, and of its group; 0 unless it is running */
    pid_t mpi_pid;       /* of the one that called MPI_Init, which differs under a wrapper; or 0 */
    int64_t vanished_at; /* when that one was first missed; or 0 */
    int64_t held_bytes;  /* of memory, when it was last sampled */
    char last_line[LAST_LINE_BYTES]; /* its last line on standard error that was not blank */
    uint32_t surveyed_serial;        /* of the last long wait that a survey has shown; at first, odd */
    struct event *program_watch;     /* see deathwatch.h */
    bool is_in_fence, has_parted;
    bool is_dead; /* and the job survives it */
    bool has_exited;
    bool has_failed;
    bool is_failing;     /* in a job that ends of it, whether or not it is the one that is reported */
    bool was_terminated; /* likewise, by a signal that may have gone to the whole job */
    bool was_stopped;    /* by the agent, so that its end is no news */
};

struct node {
    struct channel channel;
    struct plan plan;
    int number;
    const char *name;
    struct ranks numbers; /* of its ranks */
    int rank_count;
    struct local_rank *ranks;
    struct board *board;
    int memory_fd;
};

extern struct node this_node;

/* NULL for a rank of another node. */
struct local_rank *node_find_rank(int number);

/* Only failures that can still change what the launcher does are sent on. */
void node_report_failure(const struct failure *failure);

/* Reports what a rank has left on the board, if any has. */
void node_report_posted_failure(void);

/* For what keeps a rank, or with NO_RANK all of them, from starting. Frees the error. */
void node_report_launch_error(int rank, int status, struct error *error);

void node_report_conduct(const struct local_rank *rank, enum conduct conduct);
