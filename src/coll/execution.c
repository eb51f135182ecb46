#include "coll/execution.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "coll/mismatch.h"
#include "coll/tag.h"
#include "msg/fate.h"
#include "msg/msg.h"
#include "msg/sketch.h"

struct list execution_parked = {&execution_parked, &execution_parked};

static void copy_strides(const struct step *step)
{
    const struct strides *strides = &step->strides;
    char *to = step->data.base;
    for (int64_t i = 0; i < strides->count; i++)
        memcpy(to + i * strides->to_stride, strides->from + i * strides->from_stride, step->data.count);
}

static void combine(const struct op *op, const void *left, const void *right, const struct buffer *out)
{
    if (op_is_predefined(op)) {
        op_combine(op, left, right, out->base, out->count, out->type);
        return;
    }
    /* A program's operation can only overwrite its right operand. */
    struct buffer operand = {(void *)right, out->count, out->type};
    if (out->base == left) {
        op_reduce(op, left, operand.base, out->count, out->type);
        buffer_copy(out, &operand, buffer_bytes(out));
        return;
    }
    if (out->base != right)
        buffer_copy(out, &operand, buffer_bytes(out));
    op_reduce(op, left, out->base, out->count, out->type);
}

static COLD struct error *wrong_size(const struct execution *execution, const struct step *step,
                                     const struct request *request)
{
    const char *name = tag_call_name(execution->tag);
    int64_t expected = buffer_bytes(&step->data);
    if (request->error)
        return error_new(MPI_ERR_TRUNCATE, "ranks disagree on the size of the %s: %s", name,
                         request->error->message);
    if (request->status.bytes == 0)
        return error_as_echo(error_new(MPI_ERR_TRUNCATE,
                                       "rank %d sent nothing where %" PRId64
                                       " bytes were expected: its count is 0, or the %s has failed there",
                                       step->peer, expected, name));
    return error_new(MPI_ERR_TRUNCATE,
                     "ranks disagree on the size of the %s: rank %d sent %" PRId64 " bytes where %" PRId64
                     " were expected",
                     name, step->peer, request->status.bytes, expected);
}

/* Takes in the outcome of a send or a receive, and frees it. */
static void settle(struct execution *execution, const struct step *step, struct request *request)
{
    struct error *error = NULL;
    if (unlikely(request->error && request->error->code != MPI_ERR_TRUNCATE)) {
        error = request->error;
        request->error = NULL;
    } else if (step->kind == STEP_RECEIVE) {
        if (unlikely(request->error || request->status.bytes != buffer_bytes(&step->data)))
            error = mismatch_explain(wrong_size(execution, step, request));
    }
    if (unlikely(error))
        execution->request.error = error_first(execution->request.error, error);
    request_free(request);
}

static bool is_held_up(const struct execution *execution)
{
    if (execution->schedule.steps[execution->next_step].kind == STEP_WAIT)
        return execution->busy_transfers != 0;
    return execution->busy_transfers == UINT32_MAX;
}

static void transfer_completed(struct request *request)
{
    struct transfer *transfer = request->listener;
    struct execution *execution = transfer->execution;
    execution->busy_transfers &= ~(1U << (transfer - execution->transfers));
    settle(execution, transfer->step, request);
    if (execution->is_parked && !is_held_up(execution)) {
        execution->is_parked = false;
        list_remove(&execution->among_parked);
        if (execution->suits_attendant)
            progress_defer(&execution->resumption);
        else
            progress_defer_to_program(&execution->resumption);
    }
}

static void follow(struct execution *execution, const struct step *step, struct request *request)
{
    if (request->is_complete) {
        settle(execution, step, request);
        return;
    }
    int index = __builtin_ctz(~execution->busy_transfers);
    execution->busy_transfers |= 1U << index;
    execution->transfers[index] = (struct transfer){execution, step, request};
    request->listener = &execution->transfers[index];
    request->on_complete = transfer_completed;
}

static void perform(struct execution *execution, const struct step *step)
{
    const struct buffer *data = &step->data;
    int tag = execution->tag;
    switch (step->kind) {
    case STEP_SEND:
        if (!msg_try_send(step->team, step->peer, tag, data))
            follow(execution, step, msg_isend(step->team, step->peer, tag, data, SEND_STANDARD));
        break;
    case STEP_RECEIVE:
        follow(execution, step, msg_irecv(step->team, step->peer, tag, data));
        break;
    case STEP_WAIT:
    case STEP_DIRECT:
        break;
    case STEP_COPY:
        buffer_copy(data, &step->from, buffer_bytes(data));
        break;
    case STEP_PACK:
        buffer_pack(data, step->piece.offset, step->piece.packed, step->piece.bytes);
        break;
    case STEP_UNPACK:
        buffer_unpack(data, step->piece.offset, step->piece.packed, step->piece.bytes);
        break;
    case STEP_STRIDE:
        copy_strides(step);
        break;
    case STEP_COMBINE:
        combine(step->operands.op, step->operands.left, step->operands.right, data);
        break;
    }
}

/* After a failure: whether the other members need nothing more of this one. */
static bool is_cut_short(struct execution *execution)
{
    struct error *doom = execution->is_cut_short ? NULL : fate_check(execution->team, MPI_ANY_SOURCE);
    if (doom) {
        execution->is_cut_short = true;
        error_free(doom);
    }
    return execution->is_cut_short;
}

static COLD void perform_after_failure(struct execution *execution, const struct step *step)
{
    if (is_cut_short(execution))
        return;
    struct buffer nothing = buffer_of_bytes(NULL, 0);
    if (step->kind == STEP_SEND)
        request_free(msg_isend(step->team, step->peer, execution->tag, &nothing, SEND_STANDARD));
    if (step->kind == STEP_RECEIVE)
        request_free(msg_irecv(step->team, step->peer, execution->tag, &nothing));
}

static void finish(struct execution *execution)
{
    if (tag_is_deferred(execution->tag))
        sketch_background_operations--;
    if (!(execution->tag & TAG_PERSISTENT))
        schedule_clear(&execution->schedule);
    request_complete(&execution->request);
}

/* A schedule's last transfer is followed by a wait, so none is under way at the end. A direct step
 * cannot run within the engine's progress, so the request completes there and its caller takes over. */
static void advance(struct execution *execution)
{
    for (; execution->next_step < execution->schedule.count; execution->next_step++) {
        const struct step *step = &execution->schedule.steps[execution->next_step];
        if (unlikely(step->kind == STEP_DIRECT)) {
            request_complete(&execution->request);
            return;
        }
        if (is_held_up(execution)) {
            execution->is_parked = true;
            list_append(&execution_parked, &execution->among_parked);
            return;
        }
        if (unlikely(execution->request.error))
            perform_after_failure(execution, step);
        else
            perform(execution, step);
    }
    finish(execution);
}

static void resume(struct task *task)
{
    advance(CONTAINER_OF(task, struct execution, resumption));
}

static void describe(struct request *request, struct wait *wait)
{
    const struct execution *execution = CONTAINER_OF(request, struct execution, request);
    tag_describe(execution->tag, execution->root, wait);
    for (uint32_t busy = execution->busy_transfers; busy; busy &= busy - 1) {
        struct request *transfer = execution->transfers[__builtin_ctz(busy)].request;
        transfer->type->describe(transfer, wait);
    }
}

void execution_abandon(struct execution *execution, struct error *error)
{
    execution->request.error = error;
    execution->is_cut_short = true;
    for (int i = 0; i < EXECUTION_WINDOW; i++)
        if (execution->busy_transfers & 1U << i)
            execution->transfers[i].request->type->cancel(execution->transfers[i].request);
}

/* The request is new or has been reset. */
static void proceed(struct execution *execution)
{
    execution->request.error = execution->schedule.error;
    execution->schedule.error = NULL;
    advance(execution);
}

static void begin(struct execution *execution)
{
    list_init(&execution->resumption.link);
    execution->resumption.run = resume;
    execution->is_parked = false;
    execution->is_cut_short = false;
    execution->next_step = 0;
    execution->busy_transfers = 0;
    struct error *doom = fate_check(execution->team, MPI_ANY_SOURCE);
    if (unlikely(doom))
        execution->schedule.error = error_first(doom, execution->schedule.error);
    if (tag_is_deferred(execution->tag))
        sketch_background_operations++;
    proceed(execution);
}

static void leave_to_caller(struct request *request)
{
    (void)request;
}

/* Returns the first error so far. */
static struct error *perform_directly(struct execution *execution, struct direct *direct, struct error *error)
{
    const struct step *step = &execution->schedule.steps[execution->next_step++];
    if (unlikely(error) && is_cut_short(execution))
        return error;
    const struct buffer *data = &step->data;
    struct blocks blocks = {.first = *data};
    struct reduction reduction = {step->call.input, data->base, data->count, data->type, step->call.op};
    struct call call = {step->call.kind, step->call.root, .recv = &blocks,
                        .reduction = reduction.op ? &reduction : NULL};
    return direct_run_step(direct, &call, execution->tag, execution->root, error);
}

struct error *execution_run(struct execution *execution, struct direct *direct)
{
    static const struct request_type blocking = {.describe = describe, .destroy = leave_to_caller};
    request_init(&execution->request, &blocking, execution->team->owner);
    begin(execution);
    struct error *error = request_finish(&execution->request, NULL);
    struct schedule *schedule = &execution->schedule;
    while (execution->next_step < schedule->count) {
        schedule->error = perform_directly(execution, direct, error);
        request_init(&execution->request, &blocking, execution->team->owner);
        proceed(execution);
        error = request_finish(&execution->request, NULL);
    }
    return error;
}

static void destroy(struct request *request)
{
    struct execution *execution = CONTAINER_OF(request, struct execution, request);
    schedule_clear(&execution->schedule);
    free(execution);
}

struct request *execution_start(struct execution *execution)
{
    static const struct request_type nonblocking = {.describe = describe, .destroy = destroy};
    request_init(&execution->request, &nonblocking, execution->team->owner);
    begin(execution);
    return &execution->request;
}

static struct error *start_again(struct request *request)
{
    request_reset(request, request->type);
    begin(CONTAINER_OF(request, struct execution, request));
    return NULL;
}

static void destroy_kept(struct request *request)
{
    list_remove(&CONTAINER_OF(request, struct execution, request)->among_kept);
    destroy(request);
}

struct error *execution_keep(struct execution *execution, struct request **request)
{
    static const struct request_type persistent = {
        .describe = describe, .start = start_again, .destroy = destroy_kept};
    request_init(&execution->request, &persistent, execution->team->owner);
    execution->request.is_active = false;
    struct error *error = execution->schedule.error;
    execution->schedule.error = NULL;
    if (error)
        request_free(&execution->request);
    else
        *request = &execution->request;
    return error;
}
