#include "coll/schedule.h"

#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "base/numbers.h"
#include "coll/mismatch.h"

enum { MOST_PADDING_BYTES = MIB, MOST_ALIGNMENT = 64 };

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

/* A program's own operation may assign whole structures, with their padding and the fields that are not sent.
 */
static struct span padded_span(const struct datatype *type, int64_t count)
{
    struct span span = datatype_span(type, count);
    span.bytes = smaller(span.bytes, INT64_MAX / 2);
    if (type->extent <= type->true_extent || span.bytes == 0)
        return span;
    int64_t padding = type->extent - type->true_extent;
    int64_t before = (int64_t)((uint64_t)type->true_lb - (uint64_t)type->lb);
    before = clamp(before, 0, padding);
    int64_t after = smaller(padding - before, MOST_PADDING_BYTES);
    before = smaller(before, MOST_PADDING_BYTES);
    return (struct span){span.first - before, before + span.bytes + after};
}

/* It also expects them to be as well aligned as the program's are. An alignment divides the size. */
static int64_t alignment_of(const struct datatype *type)
{
    int64_t alignment = _Alignof(max_align_t);
    while (alignment < MOST_ALIGNMENT && type->extent % (2 * alignment) == 0)
        alignment *= 2;
    return alignment;
}

struct scratch_row schedule_scratch_row(struct schedule *schedule, int64_t count, struct datatype *type,
                                        int copies)
{
    struct span span = padded_span(type, count);
    int64_t alignment = alignment_of(type);
    int64_t spacing = round_up(smaller(span.bytes, INT64_MAX / 2 / copies) + 2 * alignment, alignment);
    uintptr_t memory = (uintptr_t)schedule_scratch(schedule, spacing * copies);
    uintptr_t base = (memory - (uintptr_t)span.first + alignment - 1) & -(uintptr_t)alignment;
    return (struct scratch_row){{(void *)base, count, type}, spacing};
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
