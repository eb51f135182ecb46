#include "msg/match.h"

#include <stdlib.h>

#include "base/memory.h"

enum { ANY_SOURCE_BIT = 1, ANY_TAG_BIT = 2 };
enum { SLOTS_PER_LINE = CACHE_LINE / sizeof(struct match_slot) };
enum { ENTRIES_WORTH_SCANNING = 8, FIRST_CAPACITY = 64, CAPACITY_WORTH_KEEPING = 1 << 15 };

static bool takes(struct envelope wanted, struct envelope message)
{
    return wanted.context == message.context &&
           (wanted.source == message.source || wanted.source == MPI_ANY_SOURCE) &&
           (wanted.tag == message.tag || wanted.tag == MPI_ANY_TAG);
}

static int shape_of(struct envelope wanted)
{
    return (wanted.source == MPI_ANY_SOURCE ? ANY_SOURCE_BIT : 0) |
           (wanted.tag == MPI_ANY_TAG ? ANY_TAG_BIT : 0);
}

/* The one receive of a shape that takes a message. */
static struct envelope key_of(struct envelope envelope, int shape)
{
    if (shape & ANY_SOURCE_BIT)
        envelope.source = MPI_ANY_SOURCE;
    if (shape & ANY_TAG_BIT)
        envelope.tag = MPI_ANY_TAG;
    return envelope;
}

/* Tags often count up, so four in a row share a cache line of slots. */
static uint64_t hash_of(struct envelope key)
{
    const uint64_t golden = 0x9e3779b97f4a7c15;
    uint32_t tag = (uint32_t)key.tag;
    uint64_t hash = key.context * golden ^ ((uint64_t)(uint32_t)key.source << 32 | tag / SLOTS_PER_LINE);
    hash = (hash ^ hash >> 32) * golden;
    return (hash ^ hash >> 32) * SLOTS_PER_LINE + (tag + (hash >> 62)) % SLOTS_PER_LINE;
}

static struct match_entry *entry_at(struct list *order)
{
    return CONTAINER_OF(order, struct match_entry, order);
}

/* The key's slot, or the empty one where it belongs. Collisions move on to the next slot. */
static struct match_slot *find_slot(const struct match_index *index, struct envelope key, uint64_t hash)
{
    for (uint64_t at = hash;; at++) {
        struct match_slot *slot = &index->slots[at & (index->capacity - 1)];
        if (!slot->oldest || (slot->hash == hash && takes(key, slot->oldest->envelope)))
            return slot;
    }
}

static struct match_entry *look_up(struct match_index *index, struct envelope key)
{
    if (index->count == 0)
        return NULL;
    index->last_found = find_slot(index, key, hash_of(key));
    return index->last_found->oldest;
}

static COLD void grow(struct match_index *index)
{
    struct match_index old = *index;
    index->last_found = NULL;
    index->capacity = old.capacity ? 2 * old.capacity : FIRST_CAPACITY;
    index->slots = memory_zeroed(index->capacity, sizeof *index->slots);
    for (uint64_t i = 0; i < old.capacity; i++) {
        if (!old.slots[i].oldest)
            continue;
        uint64_t at = old.slots[i].hash;
        while (index->slots[at & (index->capacity - 1)].oldest)
            at++;
        index->slots[at & (index->capacity - 1)] = old.slots[i];
    }
    free(old.slots);
}

static void index_entry(struct match_queue *queue, struct match_entry *entry, int shape)
{
    struct match_index *index = &queue->indexes[shape];
    if (2 * index->count >= index->capacity)
        grow(index);
    struct envelope key = key_of(entry->envelope, shape);
    uint64_t hash = hash_of(key);
    struct match_slot *slot = find_slot(index, key, hash);
    entry->shapes |= 1U << shape;
    if (slot->oldest) {
        list_append(&slot->oldest->alike[shape], &entry->alike[shape]);
        return;
    }
    list_init(&entry->alike[shape]);
    *slot = (struct match_slot){hash, entry};
    index->count++;
}

/* Moves back whatever had to pass the slot, so that no search stops short at the hole. */
static void vacate(struct match_index *index, struct match_slot *slot)
{
    uint64_t mask = index->capacity - 1;
    uint64_t hole = slot - index->slots;
    for (uint64_t at = (hole + 1) & mask; index->slots[at].oldest; at = (at + 1) & mask) {
        if (((at - index->slots[at].hash) & mask) >= ((at - hole) & mask)) {
            index->slots[hole] = index->slots[at];
            hole = at;
        }
    }
    index->slots[hole].oldest = NULL;
    if (--index->count == 0 && index->capacity > CAPACITY_WORTH_KEEPING) {
        free(index->slots);
        *index = (struct match_index){0};
    }
}

static NOINLINE FLATTEN void unindex_entry(struct match_queue *queue, struct match_entry *entry)
{
    for (unsigned shapes = entry->shapes; shapes; shapes &= shapes - 1) {
        int shape = __builtin_ctz(shapes);
        struct match_slot *slot = queue->indexes[shape].last_found;
        if (unlikely(!slot || slot->oldest != entry)) {
            struct envelope key = key_of(entry->envelope, shape);
            slot = find_slot(&queue->indexes[shape], key, hash_of(key));
        }
        struct list *alike = &entry->alike[shape];
        if (list_is_empty(alike))
            vacate(&queue->indexes[shape], slot);
        else if (slot->oldest == entry)
            slot->oldest = CONTAINER_OF(alike->next - shape, struct match_entry, alike);
        list_remove(alike);
    }
}

/* The entries that an index lacks are the newest ones. */
static struct list *first_unindexed(struct match_queue *queue, unsigned shapes)
{
    struct list *first = &queue->order;
    while (first->prev != &queue->order && !(entry_at(first->prev)->shapes & shapes))
        first = first->prev;
    return first;
}

static struct match_entry *look_up_message(struct match_queue *queue, struct envelope wanted)
{
    int shape = shape_of(wanted);
    for (struct list *at = first_unindexed(queue, 1U << shape); at != &queue->order; at = at->next)
        index_entry(queue, entry_at(at), shape);
    return look_up(&queue->indexes[shape], wanted);
}

static struct match_entry *look_up_receive(struct match_queue *queue, struct envelope message)
{
    for (struct list *at = first_unindexed(queue, ~0U); at != &queue->order; at = at->next)
        index_entry(queue, entry_at(at), shape_of(entry_at(at)->envelope));
    struct match_entry *oldest = NULL;
    for (int shape = 0; shape < MATCH_SHAPES; shape++) {
        struct match_entry *entry = look_up(&queue->indexes[shape], key_of(message, shape));
        if (entry && (!oldest || entry->serial < oldest->serial))
            oldest = entry;
    }
    return oldest;
}

static NOINLINE FLATTEN struct match_entry *search_messages(struct match_queue *queue, struct envelope wanted)
{
    int scanned = 0;
    for (struct list *at = queue->order.next; at != &queue->order; at = at->next) {
        if (takes(wanted, entry_at(at)->envelope))
            return entry_at(at);
        if (++scanned == ENTRIES_WORTH_SCANNING || entry_at(at)->shapes)
            return look_up_message(queue, wanted);
    }
    return NULL;
}

static NOINLINE FLATTEN struct match_entry *search_receives(struct match_queue *queue,
                                                            struct envelope message)
{
    int scanned = 0;
    for (struct list *at = queue->order.next; at != &queue->order; at = at->next) {
        if (takes(entry_at(at)->envelope, message))
            return entry_at(at);
        if (++scanned == ENTRIES_WORTH_SCANNING || entry_at(at)->shapes)
            return look_up_receive(queue, message);
    }
    return NULL;
}

struct match_entry *match_find_message(struct match_queue *queue, struct envelope wanted)
{
    return likely(list_is_empty(&queue->order)) ? NULL : search_messages(queue, wanted);
}

struct match_entry *match_find_receive(struct match_queue *queue, struct envelope message)
{
    if (list_is_empty(&queue->order))
        return NULL;
    struct match_entry *oldest = entry_at(queue->order.next);
    return likely(takes(oldest->envelope, message)) ? oldest : search_receives(queue, message);
}

void match_append(struct match_queue *queue, struct match_entry *entry)
{
    entry->serial = queue->next_serial++;
    entry->shapes = 0;
    list_append(&queue->order, &entry->order);
}

void match_remove(struct match_queue *queue, struct match_entry *entry)
{
    if (unlikely(entry->shapes))
        unindex_entry(queue, entry);
    list_remove(&entry->order);
}

void match_init(struct match_queue *queue)
{
    *queue = (struct match_queue){0};
    list_init(&queue->order);
}

void match_destroy(struct match_queue *queue)
{
    for (int shape = 0; shape < MATCH_SHAPES; shape++)
        free(queue->indexes[shape].slots);
    match_init(queue);
}
