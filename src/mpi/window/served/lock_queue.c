#include "mpi/window/served/lock_queue.h"

#include "base/memory.h"
#include "mpi/window/served/order.h"
#include "mpi/window/waits.h"

struct claim {
    struct list link;
    int rank, reply_tag;
    bool is_exclusive, insists;
};

static struct claim *claim_at(struct list *link)
{
    return CONTAINER_OF(link, struct claim, link);
}

static struct claim *find(struct list *claims, int rank)
{
    for (struct list *at = claims->next; at != claims; at = at->next)
        if (claim_at(at)->rank == rank)
            return claim_at(at);
    return NULL;
}

static void drop(struct claim *claim)
{
    list_remove(&claim->link);
    free(claim);
}

void lock_queue_init(struct lock_queue *queue)
{
    list_init(&queue->holders);
    list_init(&queue->waiters);
}

void lock_queue_destroy(struct lock_queue *queue)
{
    list_free_items(&queue->holders);
    list_free_items(&queue->waiters);
}

void lock_queue_claim(struct lock_queue *queue, int rank, bool is_exclusive, int reply_tag)
{
    struct claim *claim = memory_alloc(sizeof *claim);
    *claim = (struct claim){.rank = rank, .reply_tag = reply_tag, .is_exclusive = is_exclusive};
    list_append(&queue->waiters, &claim->link);
}

void lock_queue_insist(struct lock_queue *queue, int rank)
{
    struct claim *claim = find(&queue->waiters, rank);
    if (claim)
        claim->insists = true;
}

void lock_queue_release(struct lock_queue *queue, int rank)
{
    struct claim *claim = find(&queue->holders, rank);
    if (claim)
        drop(claim);
}

static int find_dead_holder(struct lock_queue *queue, const struct win *win)
{
    for (struct list *at = queue->holders.next; fate_is_clouded && at != &queue->holders; at = at->next)
        if (waits_is_dead(win, claim_at(at)->rank))
            return claim_at(at)->rank;
    return -1;
}

bool lock_queue_settle(struct lock_queue *queue, const struct win *win, struct verdict *verdict)
{
    bool is_held = !list_is_empty(&queue->holders);
    bool has_writer = is_held && claim_at(queue->holders.next)->is_exclusive;
    int dead_holder = find_dead_holder(queue, win);
    if (has_writer && dead_holder < 0)
        return false;
    for (struct list *at = queue->waiters.next, *next = NULL; at != &queue->waiters; at = next) {
        struct claim *claim = claim_at(at);
        next = at->next;
        bool conflicts = claim->is_exclusive ? is_held : has_writer;
        if (waits_is_dead(win, claim->rank)) {
            drop(claim);
        } else if (conflicts && dead_holder >= 0) {
            *verdict = (struct verdict){claim->rank, claim->reply_tag, dead_holder};
            drop(claim);
            return true;
        } else if (!conflicts && (at == queue->waiters.next || claim->insists)) {
            *verdict = (struct verdict){claim->rank, claim->reply_tag, LOCK_GRANTED};
            list_remove(at);
            list_append(&queue->holders, at);
            return true;
        }
    }
    return false;
}
