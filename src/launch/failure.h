/* failure.h - why a job ends early, in the words of its report. */
#pragma once

#include <stdbool.h>

#include "base/board.h"
#include "launch/trace/trace.h"

enum { NO_RANK = -1 };

enum { STATUS_TIMEOUT = 124, STATUS_CANNOT_RUN = 126, STATUS_NOT_FOUND = 127, STATUS_SIGNAL_BASE = 128 };

enum { EVIDENCE_LINES = 10, EVIDENCE_LINE_BYTES = 256, LAST_LINE_BYTES = 256 };

struct failure {
    int rank;               /* or NO_RANK */
    int spawn_number;       /* in the head of a family, of the member whose failure it is; or 0 */
    int status;             /* the job's exit status */
    bool is_at_launch;      /* the job could not be started: `error` says it all */
    bool is_after_finalize; /* no other rank depends on this one any more */
    bool is_silent;         /* as when `head` has read enough: the status says it all */
    char headline[160];     /* completes "rank 3 on nid0001 ...", or stands alone with NO_RANK */
    struct error error;     /* cause and cure; the message is the report's detail, and may be empty */
    bool is_echo; /* it most often follows from another failure, which takes its place if one comes */
    int signal;   /* that ended the rank or interrupted the launcher; or 0 */
    int64_t age;  /* nanoseconds from when it happened until it was sent on */
    char last_line[LAST_LINE_BYTES]; /* the rank's last line on standard error, where that may explain */
    bool is_probable;                /* the cause is the likeliest one, and not proved */
    char node[256];                  /* the host to blame, where that is not the rank's own; or empty */
    bool is_host_silent;             /* `node` stopped answering, and did not hang up */
    bool is_memory_faulty;           /* as the kernel told the rank */
    int evidence_count;
    char evidence[EVIDENCE_LINES][EVIDENCE_LINE_BYTES]; /* further lines of detail */
    struct backtrace backtrace;
};

struct node_loss {
    int node;
    struct failure failure;
};

/* The caller fills in `error`. */
PRINTF_LIKE(3) struct failure failure_new(int rank, int status, const char *format, ...);

/* Adds a line under the report's detail. Those past EVIDENCE_LINES are dropped. */
PRINTF_LIKE(2) void failure_add_evidence(struct failure *failure, const char *format, ...);

bool failure_has_cause(const struct failure *failure, const char *cause);

/* Whether all that is known is the status with which the rank exited. */
bool failure_is_exit(const struct failure *failure);

/* The shell's status for a program that is missing or cannot be run, and `otherwise` for any other error. */
int failure_status_of_error(const struct error *error, int otherwise);

/* Frees the error. */
struct failure failure_of_launch(int status, struct error *error);

/* False if the rank ended well. `wait_status` is waitpid()'s. */
bool failure_of_exit(int rank, int wait_status, enum rank_state state, struct failure *failure);

/* For a rank that has joined the job, and has left it neither inside MPI nor through exit(). */
struct failure failure_of_unseen_exit(int rank, bool is_wrapped);

/* For MPI_Abort and fatal errors. */
struct failure failure_of_abort(int rank, int status, const struct error *why);

/* For an MPI_Abort in a signal's handler, which is how runtimes such as Charm++ end on a crash. */
struct failure failure_of_caught_signal(int rank, int status, int signal);

/* For an MPI program that died while its wrapper went on. */
struct failure failure_of_vanishing(int rank);

struct failure failure_of_lost_agent(const char *host, int wait_status);
struct failure failure_of_agent(const char *host, const struct error *why);
struct failure failure_of_lost_host(const char *host);

/* A zeroed one has seen nothing. */
struct failure_filter {
    bool has_passed_any, has_ended_job;
    bool is_echo;     /* the one that leads */
    int64_t began_at; /* likewise; by this process's clock, since those of hosts may differ */
};

/* Whether the report is now about this failure: the first to begin leads, but an echo yields to any other. */
bool failure_takes_lead(struct failure_filter *filter, const struct failure *failure);

/* Whether a failure can still change what the launcher does, after those that the filter has passed. */
bool failure_is_news(struct failure_filter *filter, const struct failure *failure);
