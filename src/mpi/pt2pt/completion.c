#include "mpi/pt2pt/completion.h"

#include "mpi/errors/errcode.h"
#include "mpi/pt2pt/abandoned.h"
#include "mpi/pt2pt/generalised.h"
#include "msg/progress.h"

/* The calls differ in how long they look, and in what becomes of a request that they report. */
enum manner { WAIT, TEST, PEEK };

struct batch {
    struct condition condition;
    int count;
    struct request **requests;
    int at; /* where the last look stopped */
    uint64_t failures_seen;
};

static struct batch *batch_of(struct condition *condition)
{
    return CONTAINER_OF(condition, struct batch, condition);
}

static bool is_active(const struct request *request)
{
    return request && request->is_active;
}

static bool is_pending(const struct request *request)
{
    return is_active(request) && !request->is_complete;
}

static bool has_met_fate(const struct request *request)
{
    int code = is_active(request) && request->is_complete && request->error ? request->error->code : 0;
    return code == MPIX_ERR_PROC_FAILED || code == MPIX_ERR_PROC_FAILED_PENDING || code == MPIX_ERR_REVOKED;
}

/* After such a failure the other requests may never complete. */
static NOINLINE bool any_has_met_fate(struct batch *batch)
{
    for (int i = 0; i < batch->count; i++)
        if (has_met_fate(batch->requests[i]))
            return true;
    batch->failures_seen = request_failure_count;
    return false;
}

static bool none_is_pending(struct condition *condition)
{
    struct batch *batch = batch_of(condition);
    if (unlikely(batch->failures_seen != request_failure_count) && any_has_met_fate(batch))
        return true;
    while (batch->at < batch->count && !is_pending(batch->requests[batch->at]))
        batch->at++;
    return batch->at == batch->count;
}

/* Stops at the first complete request. With no active one it holds too, and stops at the end. */
static bool one_is_complete(struct condition *condition)
{
    struct batch *batch = batch_of(condition);
    bool any_is_active = false;
    for (batch->at = 0; batch->at < batch->count; batch->at++) {
        const struct request *request = batch->requests[batch->at];
        if (is_active(request) && request->is_complete)
            return true;
        any_is_active |= is_active(request);
    }
    return !any_is_active;
}

static void describe(struct condition *condition, struct wait *wait)
{
    const struct batch *batch = batch_of(condition);
    for (int i = 0; i < batch->count; i++)
        if (is_pending(batch->requests[i]))
            batch->requests[i]->type->describe(batch->requests[i], wait);
}

static bool look(struct batch *batch, enum manner manner)
{
    /* Requests that move only when they are polled leave no time for sleep. */
    while (unlikely(generalised_any_is_polled()) && generalised_poll(batch->count, batch->requests)) {
        bool holds = progress_test(&batch->condition);
        if (holds || manner != WAIT)
            return holds;
    }
    if (manner != WAIT)
        return progress_test(&batch->condition);
    progress_wait(&batch->condition);
    return true;
}

/* Reports a request that is not pending. */
static ALWAYS_INLINE struct error *report(struct request **place, struct status *status, enum manner manner)
{
    struct request *request = *place;
    if (!is_active(request)) {
        if (status)
            *status = STATUS_EMPTY;
        return NULL;
    }
    struct error *error = request_take_outcome(request, status);
    if (unlikely(error))
        error_blame(error, request->owner);
    if (manner == PEEK || unlikely(error && request->is_held)) {
        request->error = error ? error_copy(error) : NULL;
        if (is_generalised(request))
            error = error_first(error, generalised_query(request, status));
    } else if (unlikely(request->type->start)) {
        if (is_generalised(request))
            return error_first(error, generalised_retire(place, status));
        request->is_active = false;
    } else {
        request_free(request);
        *place = NULL;
    }
    return error;
}

/* The same for a call with a flag, which stays false for a receive that remains posted. */
static ALWAYS_INLINE struct error *report_with_flag(struct request **place, bool *done, struct status *status,
                                                    enum manner manner)
{
    struct error *error = report(place, status, manner);
    if (unlikely(error) && error->code == MPIX_ERR_PROC_FAILED_PENDING)
        *done = false;
    return error;
}

/* The errors of one call. */
struct failures {
    struct error *whole;
    int count;
};

/* Puts one request's error into its status. The first one's facts also become those of the whole call. */
static COLD void fold_error(struct failures *failures, struct error *error, struct status *status)
{
    if (!failures->whole) {
        failures->whole = error_copy(error);
        failures->whole->code = MPI_ERR_IN_STATUS;
    }
    error->keeps_code |=
        ++failures->count > ERRCODE_MOST_REMEMBERED; /* or it would displace an earlier one */
    int code = errcode_from_error(error);
    if (status)
        status->error = code;
}

static COLD void report_pending(struct status *status)
{
    if (!status)
        return;
    *status = STATUS_EMPTY;
    status->error = MPI_ERR_PENDING;
}

static struct error *complete_one(struct request **request, bool *done, struct status *status,
                                  enum manner manner)
{
    if (unlikely(generalised_any_is_polled()))
        generalised_poll(1, request);
    *done = !is_pending(*request) || request_test(*request);
    return *done ? report_with_flag(request, done, status, manner) : NULL;
}

static struct error *complete_any(int count, struct request **requests, int *index, bool *done,
                                  struct status *status, enum manner manner)
{
    struct batch batch = {
        {.holds = one_is_complete, .describe = describe}, .count = count, .requests = requests};
    *done = look(&batch, manner);
    *index = batch.at < count ? batch.at : MPI_UNDEFINED;
    if (!*done)
        return NULL;
    struct request *none = NULL;
    return report_with_flag(batch.at < count ? &requests[batch.at] : &none, done, status, manner);
}

static struct error *complete_all(int count, struct request **requests, bool *done, struct status *statuses,
                                  enum manner manner)
{
    struct batch batch = {
        {.holds = none_is_pending, .describe = describe}, .count = count, .requests = requests};
    struct failures failures = {0};
    *done = look(&batch, manner);
    if (!*done)
        return NULL;
    for (int i = 0; i < count; i++) {
        struct status *status = statuses ? &statuses[i] : NULL;
        if (unlikely(is_pending(requests[i]))) {
            report_pending(status);
            *done = false;
            continue;
        }
        struct error *error = report_with_flag(&requests[i], done, status, manner);
        if (unlikely(error))
            fold_error(&failures, error, status);
    }
    return failures.whole;
}

static struct error *complete_some(int count, struct request **requests, int *done_count, int *indices,
                                   struct status *statuses, enum manner manner)
{
    struct batch batch = {
        {.holds = one_is_complete, .describe = describe}, .count = count, .requests = requests};
    struct failures failures = {0};
    *done_count = look(&batch, manner) && batch.at == count ? MPI_UNDEFINED : 0;
    for (int i = batch.at; i < count; i++) {
        if (!is_active(requests[i]) || !requests[i]->is_complete)
            continue;
        struct status *status = statuses ? &statuses[*done_count] : NULL;
        indices[(*done_count)++] = i;
        struct error *error = report(&requests[i], status, manner);
        if (unlikely(error))
            fold_error(&failures, error, status);
    }
    return failures.whole;
}

struct error *completion_wait(struct request **request, struct status *status)
{
    if (is_pending(*request)) {
        while (unlikely(generalised_any_is_polled()) && generalised_poll(1, request))
            progress_poll();
        request_wait(*request);
    }
    return report(request, status, WAIT);
}

struct error *completion_test(struct request **request, bool *done, struct status *status)
{
    return complete_one(request, done, status, TEST);
}

struct error *completion_peek(struct request *request, bool *done, struct status *status)
{
    return complete_one(&request, done, status, PEEK);
}

struct error *completion_wait_any(int count, struct request **requests, int *index, struct status *status)
{
    bool done = false;
    return complete_any(count, requests, index, &done, status, WAIT);
}

struct error *completion_test_any(int count, struct request **requests, int *index, bool *done,
                                  struct status *status)
{
    return complete_any(count, requests, index, done, status, TEST);
}

struct error *completion_peek_any(int count, struct request **requests, int *index, bool *done,
                                  struct status *status)
{
    return complete_any(count, requests, index, done, status, PEEK);
}

struct error *completion_wait_all(int count, struct request **requests, struct status *statuses)
{
    bool done = false;
    return complete_all(count, requests, &done, statuses, WAIT);
}

struct error *completion_test_all(int count, struct request **requests, bool *done, struct status *statuses)
{
    return complete_all(count, requests, done, statuses, TEST);
}

struct error *completion_peek_all(int count, struct request **requests, bool *done, struct status *statuses)
{
    return complete_all(count, requests, done, statuses, PEEK);
}

struct error *completion_wait_some(int count, struct request **requests, int *done_count, int *indices,
                                   struct status *statuses)
{
    return complete_some(count, requests, done_count, indices, statuses, WAIT);
}

struct error *completion_test_some(int count, struct request **requests, int *done_count, int *indices,
                                   struct status *statuses)
{
    return complete_some(count, requests, done_count, indices, statuses, TEST);
}

struct error *completion_peek_some(int count, struct request **requests, int *done_count, int *indices,
                                   struct status *statuses)
{
    return complete_some(count, requests, done_count, indices, statuses, PEEK);
}

struct error *completion_start(struct request *request)
{
    if (!request->type->start)
        return error_new(MPI_ERR_REQUEST, "the request is not persistent");
    if (request->is_active)
        return error_new(MPI_ERR_REQUEST, "the request was started before, and has not been completed since");
    return request->type->start(request);
}

struct error *completion_start_all(int count, struct request **requests)
{
    struct error *error = NULL;
    for (int i = 0; i < count && !error; i++)
        error = completion_start(requests[i]);
    return error;
}

struct error *completion_cancel(struct request *request)
{
    if (is_generalised(request))
        return generalised_cancel(request);
    if (!request->type->cancel)
        return error_new(MPI_ERR_REQUEST, "only a send, a receive or a generalised request can be cancelled");
    if (!request->is_active)
        return error_new(MPI_ERR_REQUEST, "the persistent request has not been started");
    if (!request->is_complete || request->is_held)
        request->type->cancel(request);
    else if (request->type->recall)
        request->type->recall(request);
    return NULL;
}

/* A program that frees all its requests may never make another call that moves them along. */
struct error *completion_free(struct request **request)
{
    if (is_generalised(*request))
        return generalised_free(request);
    if (is_pending(*request))
        request_test(*request);
    if ((*request)->is_held)
        request_resume(*request);
    object_unpublish(&(*request)->object);
    if (is_pending(*request))
        abandoned_add(*request);
    else
        request_free(*request);
    *request = NULL;
    return NULL;
}
