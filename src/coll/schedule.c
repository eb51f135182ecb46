#include "coll/schedule.h"

#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "base/numbers.h"
#include "coll/mismatch.h"

struct scratch_chunk {
    struct scratch_chunk *next;
    int64_t bytes;
    _Alignas(max_align_t) char memory[];
};

void schedule_init(struct schedule *schedule)
{
    schedule->steps = schedule->inline_steps;
    schedule->count = 0;
    schedule->capacity = SCHEDULE_INLINE_STEPS;
    schedule->error = NULL;
    schedule->scratch = NULL;
    schedule_recycle_scratch(schedule);
}

static void release_objects(const struct step *step)
{
    object_release(&step->data.type->object);
    if (step->kind == STEP_COPY)
        object_release(&step->from.type->object);
    if (step->kind == STEP_COMBINE)
        object_release(&step->operands.op->object);
}

void schedule_clear(struct schedule *schedule)
{
    for (int64_t i = 0; i < schedule->count; i++)
        release_objects(&schedule->steps[i]);
    if (schedule->steps != schedule->inline_steps)
        free(schedule->steps);
    while (schedule->scratch) {
        struct scratch_chunk *scratch = schedule->scratch;
        schedule->scratch = scratch->next;
        free(scratch);
    }
    if (schedule->error)
        error_free(schedule->error);
    schedule_init(schedule);
}

/* Each segment of a long operation asks for what the one before it did, so the next chunk usually fits. */
static void *take_chunk(struct schedule *schedule, int64_t bytes)
{
    struct scratch_chunk *chunk = *schedule->unused_scratch;
    if (!chunk || chunk->bytes < bytes) {
        void *memory = NULL;
        struct error *error =
            memory_try(sizeof *chunk + (size_t)bytes, "a collective's working space", &memory);
        if (error) {
            schedule->error = error_first(schedule->error, error);
            return NULL;
        }
        chunk = memory;
        chunk->next = *schedule->unused_scratch;
        chunk->bytes = bytes;
        *schedule->unused_scratch = chunk;
    }
    schedule->unused_scratch = &chunk->next;
    return chunk->memory;
}

void *schedule_scratch(struct schedule *schedule, int64_t bytes)
{
    if (bytes > SCHEDULE_INLINE_SCRATCH - schedule->inline_scratch_used)
        return take_chunk(schedule, bytes);
    void *memory = schedule->inline_scratch + schedule->inline_scratch_used;
    schedule->inline_scratch_used += round_up(bytes, _Alignof(max_align_t));
    return memory;
}

struct scratch_row schedule_scratch_row(struct schedule *schedule, int64_t count, struct datatype *type,
                                        int copies)
{
    enum { ALIGNMENT = _Alignof(max_align_t) };
    struct span span = datatype_span(type, count);
    /* A program's own operation expects elements to be as well aligned as their type map has them, and may
     * assign whole structures, padding included. */
    int64_t lead = span.first & (ALIGNMENT - 1);
    int64_t spacing = round_up(smaller(span.bytes, INT64_MAX / 2 / copies) + 2L * ALIGNMENT, ALIGNMENT);
    uintptr_t memory = (uintptr_t)schedule_scratch(schedule, spacing * copies);
    return (struct scratch_row){{(void *)(memory + (uintptr_t)lead - (uintptr_t)span.first), count, type},
                                spacing};
}

struct buffer schedule_scratch_for(struct schedule *schedule, int64_t count, struct datatype *type)
{
    return schedule_scratch_row(schedule, count, type, 1).first;
}

void schedule_recycle_scratch(struct schedule *schedule)
{
    schedule->unused_scratch = &schedule->scratch;
    schedule->inline_scratch_used = 0;
}

static NOINLINE void grow(struct schedule *schedule)
{
    bool was_inline = schedule->steps == schedule->inline_steps;
    schedule->capacity *= 2;
    schedule->steps =
        memory_resize(was_inline ? NULL : schedule->steps, schedule->capacity, sizeof(struct step));
    if (was_inline)
        memcpy(schedule->steps, schedule->inline_steps, sizeof schedule->inline_steps);
}

static struct step *add_step(const struct view *view, enum step_kind kind, struct buffer data)
{
    struct schedule *schedule = view->schedule;
    if (unlikely(schedule->count == schedule->capacity))
        grow(schedule);
    struct step *step = &schedule->steps[schedule->count++];
    step->kind = kind;
    step->data = data;
    object_retain(&data.type->object);
    return step;
}

static void add_transfer(const struct view *view, enum step_kind kind, int member, struct buffer data)
{
    struct step *step = add_step(view, kind, data);
    step->team = view->team;
    step->peer = view_rank_in_team(view, member);
}

void step_send(const struct view *view, int member, struct buffer data)
{
    add_transfer(view, STEP_SEND, member, data);
}

void step_receive(const struct view *view, int member, struct buffer data)
{
    add_transfer(view, STEP_RECEIVE, member, data);
}

void step_wait(const struct view *view)
{
    const struct schedule *schedule = view->schedule;
    if (schedule->count > 0 && schedule->steps[schedule->count - 1].kind != STEP_WAIT)
        add_step(view, STEP_WAIT, buffer_of_bytes(NULL, 0));
}

void step_copy(const struct view *view, struct buffer to, struct buffer from)
{
    int64_t bytes = buffer_bytes(&from);
    if (bytes != buffer_bytes(&to)) {
        struct schedule *schedule = view->schedule;
        schedule->error = error_first(schedule->error, mismatch_with_self(bytes, buffer_bytes(&to)));
        return;
    }
    if (bytes == 0 || (to.base == from.base && to.type == from.type))
        return;
    add_step(view, STEP_COPY, to)->from = from;
    object_retain(&from.type->object);
}

static void describe_piece(struct step *step, int64_t offset, struct buffer packed)
{
    step->piece.offset = offset;
    step->piece.bytes = packed.count;
    step->piece.packed = packed.base;
}

void step_pack(const struct view *view, struct buffer data, int64_t offset, struct buffer packed)
{
    describe_piece(add_step(view, STEP_PACK, data), offset, packed);
}

void step_unpack(const struct view *view, struct buffer data, int64_t offset, struct buffer packed)
{
    describe_piece(add_step(view, STEP_UNPACK, data), offset, packed);
}

void step_stride(const struct view *view, struct buffer first, struct strides strides)
{
    add_step(view, STEP_STRIDE, first)->strides = strides;
}

void step_combine(const struct view *view, struct op *op, const void *left, const void *right,
                  struct buffer out)
{
    if (out.count == 0)
        return;
    struct step *step = add_step(view, STEP_COMBINE, out);
    step->operands.left = left;
    step->operands.right = right;
    step->operands.op = op;
    object_retain(&op->object);
}

void step_direct(const struct view *view, const struct call *call)
{
    const struct reduction *reduction = call->reduction;
    struct buffer data = call->recv ? call->recv->first : buffer_of_bytes(NULL, 0);
    struct step *step = add_step(view, STEP_DIRECT, reduction ? reduction_output(reduction) : data);
    step->call.kind = call->kind;
    step->call.root = call->root;
    step->call.input = reduction ? reduction->input : NULL;
    step->call.op = reduction ? reduction->op : NULL;
}
