/* request.h - an operation in progress: a send, a receive, or something that an upper layer makes of them.
 *
 * Owns:    a request holds a reference to its `owner`, and its `error` until someone takes it.
 * Threads: under the library's lock.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/board.h"
#include "base/error.h"
#include "base/object.h"

struct status {
    int source, tag;
    int error; /* an error code; only calls that complete several requests set it */
    bool is_cancelled;
    int64_t bytes;
};

static const struct status STATUS_EMPTY = {.source = MPI_ANY_SOURCE, .tag = MPI_ANY_TAG};

struct request;

struct request_type {
    /* Adds the processes that an unfinished request waits for. */
    void (*describe)(struct request *request, struct wait *wait);
    /* Begins a persistent request anew. NULL for other requests. */
    struct error *(*start)(struct request *request);
    /* Tries to cancel an unfinished request. NULL if MPI forbids that. */
    void (*cancel)(struct request *request);
    /* Tries to cancel a complete request whose message may not have been matched yet, which makes it pending
     * again. NULL where there is no such message. */
    void (*recall)(struct request *request);
    /* Whether an unfinished send or receive has a message to move. NULL for other requests. */
    bool (*is_under_way)(struct request *request);
    /* Frees what the request is embedded in. */
    void (*destroy)(struct request *request);
};

struct request {
    struct object object;
    const struct request_type *type;
    struct object *owner; /* whose error handler hears of a failure */
    bool is_complete;
    bool is_active; /* false for a persistent request between its runs */
    bool is_held;   /* it only counts as complete, to report MPIX_ERR_PROC_FAILED_PENDING, and may resume */
    struct status status;
    struct error *error;

    /* Called once, on completion, from inside the engine: it may take note, but not send, receive or wait.
     * It may free the request. Set it only on a request that is not complete yet. */
    void (*on_complete)(struct request *request);
    void *listener; /* for on_complete */
};

/* Starts a request that is embedded in something larger: active, not complete, with an empty status. */
void request_init(struct request *request, const struct request_type *type, struct object *owner);

/* The part of that which a request needs if it lives and dies within one call: no handle, and no owner. */
void request_reset(struct request *request, const struct request_type *type);

/* How many requests have completed with an error. */
extern uint64_t request_failure_count;

/* Marks the request complete, with `status` and `error` already set. */
void request_complete(struct request *request);

/* Makes a held request pending again. */
COLD void request_resume(struct request *request);

/* Sets `on_complete` and `listener`, or calls the one at once if the request is complete. */
void request_listen(struct request *request, void (*on_complete)(struct request *), void *listener);

/* Returns when the request is complete. */
void request_wait(struct request *request);

/* Makes a round of progress unless the request is complete, and says whether it is. */
bool request_test(struct request *request);

/* The error of a complete request, which passes to the caller, and its status unless `status` is NULL. */
struct error *request_take_outcome(struct request *request, struct status *status);

/* Frees the request, now if it is complete or inactive, otherwise when it completes. */
void request_free(struct request *request);

/* For on_complete, where nothing else may keep the request's owner alive. */
void request_free_later(struct request *request);

/* Waits, frees the request, and returns its error. `status` may be NULL. */
struct error *request_finish(struct request *request, struct status *status);
