/* standing.c - grouping the ranks of a snapshot. standing_text.c puts the groups into words. */
#include "launch/launcher/standing.h"

#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "base/numbers.h"
#include "launch/launcher/survey.h"

/* What the ranks of a group have in common. It is compared byte by byte. */
struct likeness {
    enum activity activity;
    enum wait_subject subject;
    bool holds_others_up, has_near_miss;
    char call[WAIT_NAME_BYTES], collective[WAIT_NAME_BYTES], communicator[WAIT_NAME_BYTES];
    struct source_place place;
};

struct member {
    struct likeness likeness;
    int rank;
};

struct request {
    int left_out;
    void (*on_done)(struct standing standing, void *context);
    void *context;
};

static enum activity activity_of(const struct waiter *waiter)
{
    if (!waiter->is_known)
        return ACTIVITY_UNKNOWN;
    if (waiter->is_failing)
        return ACTIVITY_FAILING;
    if (waiter->is_dead)
        return ACTIVITY_DEAD;
    if ((waiter->is_gone || waiter->has_exited) && !waiter->was_terminated)
        return ACTIVITY_ENDED;
    if (waiter->is_stopped)
        return ACTIVITY_STOPPED;
    if (waiter->wait.kind == WAIT_NONE)
        return waiter->is_starting ? ACTIVITY_STARTING : ACTIVITY_RUNNING;
    if (waiter->wait.doubt != DOUBT_POLLING)
        return ACTIVITY_WAITING;
    return waiter->is_absent ? ACTIVITY_RUNNING : ACTIVITY_POLLING;
}

static int compare_spans(const void *left, const void *right)
{
    return ((const struct process_span *)left)->first - ((const struct process_span *)right)->first;
}

/* All that the waiting ones among the members await. */
static struct ranks find_awaited(const struct snapshot *snapshot, const struct member *members, int count)
{
    struct process_span *spans = memory_zeroed((size_t)count * WAIT_SPANS + 1, sizeof *spans);
    int span_count = 0;
    for (int i = 0; i < count; i++) {
        const struct waiter *waiter = &snapshot->waiters[members[i].rank];
        int own_count = activity_of(waiter) == ACTIVITY_WAITING ? waiter->wait.awaited.span_count : 0;
        for (int k = 0; k < smaller(own_count, WAIT_SPANS); k++)
            spans[span_count++] = waiter->wait.awaited.spans[k];
    }
    qsort(spans, span_count, sizeof *spans, compare_spans);
    struct ranks awaited = {0};
    for (int i = 0, next = 0; i < span_count; i++) {
        int first = (int)larger(spans[i].first, next), last = (int)smaller(spans[i].last, snapshot->size - 1);
        if (first <= last) {
            ranks_append_run(&awaited, first, 1, last - first + 1);
            next = last + 1;
        }
    }
    free(spans);
    return awaited;
}

/* `likeness` is zeroes. Ranks are alike at one line, whichever of its instructions they have reached. */
static void characterize(struct likeness *likeness, const struct snapshot *snapshot, int rank,
                         bool is_awaited)
{
    const struct wait *wait = &snapshot->waiters[rank].wait;
    const struct source_place *place = &snapshot->places[rank];
    likeness->activity = activity_of(&snapshot->waiters[rank]);
    likeness->holds_others_up =
        is_awaited && !standing_is_in_call(likeness->activity) && likeness->activity != ACTIVITY_DEAD;
    strncpy(likeness->place.function, place->function, sizeof place->function);
    strncpy(likeness->place.file, place->file, sizeof place->file);
    strncpy(likeness->place.object, place->object, sizeof place->object);
    likeness->place.line = place->line;
    if (!standing_is_in_call(likeness->activity))
        return;
    likeness->place.offset = place->line > 0 ? 0 : place->offset;
    likeness->subject = wait->subject;
    likeness->has_near_miss = wait->near_miss.count > 0;
    memcpy(likeness->call, wait->call, WAIT_NAME_BYTES);
    memcpy(likeness->collective, wait->collective.name, WAIT_NAME_BYTES);
    memcpy(likeness->communicator, wait->communicator.name, WAIT_NAME_BYTES);
}

static int compare_likeness(const struct member *left, const struct member *right)
{
    return memcmp((const char *)&left->likeness, (const char *)&right->likeness, sizeof left->likeness);
}

static int compare_members(const void *left, const void *right)
{
    const struct member *first = left, *second = right;
    return compare_likeness(first, second) ?: first->rank - second->rank;
}

static bool have_same_subject(const struct wait *first, const struct wait *second)
{
    return first->peer == second->peer && first->tag == second->tag &&
           first->communicator.context == second->communicator.context &&
           first->collective.sequence == second->collective.sequence &&
           first->collective.root == second->collective.root;
}

static struct stand make_stand(const struct snapshot *snapshot, const struct member *members, int count)
{
    struct stand stand = {.activity = members->likeness.activity,
                          .holds_others_up = members->likeness.holds_others_up,
                          .place = snapshot->places[members->rank],
                          .wait = snapshot->waiters[members->rank].wait,
                          .is_uniform = true,
                          .awaited = find_awaited(snapshot, members, count),
                          .shortest = INT64_MAX};
    for (int i = 0; i < count; i++) {
        const struct waiter *waiter = &snapshot->waiters[members[i].rank];
        ranks_append(&stand.ranks, members[i].rank);
        stand.is_uniform &= have_same_subject(&stand.wait, &waiter->wait);
        stand.shortest = smaller(stand.shortest, waiter->age);
        stand.longest = larger(stand.longest, waiter->age);
    }
    return stand;
}

static int compare_stands(const void *left, const void *right)
{
    const struct stand *first = left, *second = right;
    if (first->holds_others_up != second->holds_others_up)
        return first->holds_others_up ? -1 : 1;
    if (first->ranks.size != second->ranks.size)
        return second->ranks.size - first->ranks.size;
    return ranks_at(&first->ranks, 0) - ranks_at(&second->ranks, 0);
}

static struct standing group(const struct snapshot *snapshot, int left_out)
{
    struct member *members = memory_zeroed(snapshot->size, sizeof *members);
    int count = 0;
    for (int rank = 0; rank < snapshot->size; rank++)
        if (rank != left_out)
            members[count++].rank = rank;
    struct ranks awaited = find_awaited(snapshot, members, count);
    for (struct member *member = members; member < members + count; member++)
        characterize(&member->likeness, snapshot, member->rank, ranks_find(&awaited, member->rank) >= 0);
    ranks_clear(&awaited);
    qsort(members, count, sizeof *members, compare_members);

    struct standing standing = {.stands = memory_zeroed(count + 1, sizeof *standing.stands)};
    for (int first = 0, end = 0; first < count; first = end) {
        while (end < count && compare_likeness(&members[first], &members[end]) == 0)
            end++;
        standing.stands[standing.count++] = make_stand(snapshot, members + first, end - first);
    }
    qsort(standing.stands, standing.count, sizeof *standing.stands, compare_stands);
    free(members);
    return standing;
}

static void on_snapshot(struct snapshot *snapshot, void *context)
{
    struct request request = *(struct request *)context;
    free(context);
    request.on_done(snapshot ? group(snapshot, request.left_out) : (struct standing){0}, request.context);
}

void standing_take(int left_out, int64_t nanoseconds,
                   void (*on_done)(struct standing standing, void *context), void *context)
{
    struct request *request = memory_alloc(sizeof *request);
    *request = (struct request){left_out, on_done, context};
    survey_with_places(nanoseconds, on_snapshot, request);
}

void standing_free(struct standing *standing)
{
    for (int i = 0; i < standing->count; i++) {
        ranks_clear(&standing->stands[i].ranks);
        ranks_clear(&standing->stands[i].awaited);
    }
    free(standing->stands);
    *standing = (struct standing){0};
}
