#include "coll/direct/round.h"

#include <string.h>

#include "coll/tag.h"
#include "datatype/shared.h"
#include "msg/fate.h"
#include "msg/sketch.h"

bool round_has_failed(struct direct *direct)
{
    if (likely(!fate_is_clouded))
        return false;
    if (!direct->failure)
        direct->failure = fate_check(direct->team, MPI_ANY_SOURCE);
    direct->is_disputed |= direct->failure != NULL;
    return direct->failure != NULL;
}

void round_describe(const struct direct *direct, struct wait *wait)
{
    tag_describe(direct->terms.tag, direct->root, wait);
    sketch_add_context(wait, direct->team->context);
}

NOINLINE void round_wait(const struct direct *direct, struct condition *condition, enum round_news news,
                         uint64_t round)
{
    atomic_store_explicit(&direct->outbox->awaited_round[news], round, memory_order_relaxed);
    progress_wait(condition);
    atomic_store_explicit(&direct->outbox->awaited_round[news], 0, memory_order_relaxed);
}

struct closing {
    struct condition condition;
    struct direct *direct;
    struct participant *other;
    uint64_t round;
};

static bool has_closed(struct condition *condition)
{
    struct closing *closing = CONTAINER_OF(condition, struct closing, condition);
    struct participant *other = closing->other;
    other->closed_round = atomic_load_explicit(&other->outbox->closed_round, memory_order_acquire);
    return other->closed_round >= closing->round || round_has_failed(closing->direct);
}

static void describe_closing(struct condition *condition, struct wait *wait)
{
    const struct closing *closing = CONTAINER_OF(condition, struct closing, condition);
    round_describe(closing->direct, wait);
    wait_add_span(wait, closing->other->process, closing->other->process);
}

static void await_close(struct direct *direct, int member, uint64_t round)
{
    struct participant *other = &direct->members[member];
    struct closing closing = {{.holds = has_closed, .describe = describe_closing}, direct, other, round};
    if (other->closed_round < round && !has_closed(&closing.condition))
        round_wait(direct, &closing.condition, NEWS_CLOSED, round);
}

/* Returns false after a failure. */
static NOINLINE bool await_readers(struct direct *direct, const struct lease *lease)
{
    if (lease->reader != EVERYONE) {
        await_close(direct, lease->reader, lease->round);
        return !direct->failure;
    }
    uint64_t settled = direct->round;
    for (int i = 0; i < direct->size; i++) {
        if (i == direct->rank)
            continue;
        await_close(direct, i, lease->round);
        settled = (uint64_t)smaller((int64_t)settled, (int64_t)direct->members[i].closed_round);
    }
    direct->settled_round = settled;
    return !direct->failure;
}

static bool renew(struct direct *direct, struct lease *lease, int reader)
{
    if (unlikely(lease->round > direct->settled_round) && !await_readers(direct, lease))
        return false;
    *lease = (struct lease){direct->round, reader};
    return true;
}

char *round_open(struct direct *direct, int64_t bytes, int reader)
{
    /* After a failure, a live member may still be reading what this round would overwrite. */
    static _Alignas(CACHE_LINE) char unread[TRAY_BYTES];
    uint64_t round = ++direct->round;
    if (!renew(direct, &direct->note_leases[round % NOTE_COUNT], reader))
        return unread;
    if (bytes <= NOTE_PAYLOAD) {
        direct->tray = NO_TRAY;
        return direct->outbox->notes[round % NOTE_COUNT].payload;
    }
    direct->tray = direct->next_tray;
    direct->next_tray = (direct->tray + 1) % TRAY_COUNT;
    return renew(direct, &direct->tray_leases[direct->tray], reader) ? direct->outbox->trays[direct->tray]
                                                                     : unread;
}

static void post(struct direct *direct, bool has_sequel)
{
    struct note *note = &direct->outbox->notes[direct->round % NOTE_COUNT];
    if (unlikely(direct->is_disputed)) {
        if (direct->failure)
            return;
        memcpy(note->payload, &direct->dispute, sizeof direct->dispute);
    }
    note->bytes = direct->terms.bytes;
    note->shape = direct->terms.shape;
    note->tag = direct->terms.tag;
    note->tray = (int8_t)direct->tray;
    note->has_sequel = has_sequel;
    note->is_disputed = direct->is_disputed;
    atomic_store_explicit(&note->round, direct->round, memory_order_release);

    /* The next note's lines are still with those who read them a lap ago. */
    const char *next = (const char *)&direct->outbox->notes[(direct->round + 1) % NOTE_COUNT];
    cpu_prefetch_to_write(next);
    cpu_prefetch_to_write(next + CACHE_LINE);
}

void round_post(struct direct *direct)
{
    post(direct, false);
}

void round_announce(struct direct *direct)
{
    round_open(direct, 0, direct->rank);
    round_post(direct);
}

static COLD void enter_dispute(struct direct *direct, int member, const struct note *note)
{
    if (direct->is_disputed)
        return;
    direct->is_disputed = true;
    if (note->is_disputed)
        memcpy(&direct->dispute, note->payload, sizeof direct->dispute);
    else
        direct->dispute = (struct dispute){direct->terms, {note->bytes, note->shape, note->tag, member}};
}

static bool is_of_same_call(const struct direct *direct, const struct note *note)
{
    return note->tag == direct->terms.tag && note->shape == direct->terms.shape && !note->is_disputed;
}

bool round_agrees(const struct direct *direct, int member)
{
    return likely(!direct->is_disputed) ||
           (!direct->failure && is_of_same_call(direct, round_note(direct, member)));
}

struct posting {
    struct condition condition;
    struct direct *direct;
    const int *next, *end; /* the members not heard from yet */
};

static ALWAYS_INLINE bool all_have_posted(struct condition *condition)
{
    struct posting *posting = CONTAINER_OF(condition, struct posting, condition);
    struct direct *direct = posting->direct;
    for (; posting->next < posting->end; posting->next++) {
        int member = *posting->next;
        if (member == direct->rank)
            continue;
        if (!round_has_posted(direct, member))
            return round_has_failed(direct);
        const struct note *note = round_note(direct, member);
        bool has_other_size = note->bytes != direct->terms.bytes && direct->terms.bytes != ANY_SIZE;
        if (unlikely(has_other_size || !is_of_same_call(direct, note)))
            enter_dispute(direct, member, note);
    }
    return true;
}

static void describe_posting(struct condition *condition, struct wait *wait)
{
    const struct posting *posting = CONTAINER_OF(condition, struct posting, condition);
    const struct direct *direct = posting->direct;
    round_describe(direct, wait);
    for (const int *member = posting->next; member < posting->end; member++)
        if (!round_has_posted(direct, *member) && *member != direct->rank)
            wait_add_span(wait, direct->members[*member].process, direct->members[*member].process);
}

void round_await(struct direct *direct, const int *members, int count)
{
    struct posting posting = {
        {.holds = all_have_posted, .describe = describe_posting}, direct, members, members + count};
    if (!all_have_posted(&posting.condition))
        round_wait(direct, &posting.condition, NEWS_POSTED, direct->round);
}

void round_follow(struct direct *direct, int member)
{
    direct->round++;
    round_await(direct, &member, 1);
}

/* A member that is woken in vain costs a crowded node two changes of process, and most sleepers are already
 * in the next round. So each says what it waits for. */
static COLD void wake_if_concerned(const struct direct *direct, const struct participant *sleeper,
                                   enum round_news news)
{
    atomic_thread_fence(memory_order_acquire);
    uint64_t awaited = atomic_load_explicit(&sleeper->outbox->awaited_round[news], memory_order_relaxed);
    if (awaited != 0 && awaited <= direct->round)
        board_wake(sleeper->slot);
}

static void wake(const struct direct *direct, int member, enum round_news news)
{
    atomic_signal_fence(memory_order_seq_cst);
    if (unlikely(board_is_armed(direct->members[member].slot)))
        wake_if_concerned(direct, &direct->members[member], news);
}

void round_wake(const struct direct *direct, int member, enum round_news news)
{
    if (member != EVERYONE) {
        wake(direct, member, news);
        return;
    }
    for (int i = 0; i < direct->size; i++)
        wake(direct, i, news);
}

static void wake_panel(const struct direct *direct, const struct panel *panel)
{
    for (int i = 0; i < panel->count; i++)
        wake(direct, panel->members[i], NEWS_CLOSED);
}

void round_hand_over(struct direct *direct, int reader, bool has_sequel)
{
    post(direct, has_sequel);
    round_close(direct);
    round_wake(direct, reader, NEWS_POSTED);
}

/* The writer hears of no dispute, so it decides how many rounds there are. */
bool round_take_over(struct direct *direct, int writer)
{
    const struct note *note = round_note(direct, writer);
    bool has_sequel = !direct->failure && note->has_sequel && note->tag == direct->terms.tag;
    round_close(direct);
    round_wake(direct, writer, NEWS_CLOSED);
    return has_sequel;
}

void round_pack_piece(struct direct *direct, const struct buffer *data, int64_t offset, char *payload,
                      int64_t bytes)
{
    if (offset + bytes <= READY_BYTES)
        buffer_pack(data, offset, payload, bytes);
    else
        buffer_pack_shared(&direct->race, data, offset, payload, bytes);
}

void round_ready_tray(const struct direct *direct, int64_t bytes)
{
    int64_t piece = smaller(bytes, round_piece_bytes(direct, bytes));
    if (piece <= NOTE_PAYLOAD || piece > READY_BYTES || direct->is_crowded)
        return;
    for (int64_t at = 0; at < piece; at += CACHE_LINE)
        cpu_prefetch_to_write(direct->outbox->trays[direct->next_tray] + at);
}

void round_arrive(struct direct *direct)
{
    for (int level = 0; level < direct->led_count; level++)
        round_await(direct, direct->led[level].members, direct->led[level].count);
    round_post(direct);
    if (direct->parent != EVERYONE)
        round_wake(direct, direct->parent, NEWS_POSTED);
}

/* Sleepers are woken only when the whole top panel has posted, which its last member sees at once. Waking
 * them at each post would have them all scheduled once for every member. */
void round_meet(struct direct *direct)
{
    round_await(direct, direct->top.members, direct->top.count);
    direct->settled_round = direct->round - 1;
    if (direct->parent == EVERYONE)
        round_wake(direct, EVERYONE, NEWS_POSTED);
}

void round_close_panels(struct direct *direct)
{
    round_close(direct);
    for (int level = 0; level < direct->led_count; level++)
        wake_panel(direct, &direct->led[level]);
    wake_panel(direct, &direct->top);
}
