/* match.h - the queues in which receives wait for messages, and messages for receives.
 *
 * A search looks at the oldest few entries, which is nearly always enough. Beyond them it brings a hash
 * index up to date and asks that, so matching takes constant time at any depth while a queue that is served
 * in order is never hashed. There is an index for each shape of receive: with or without each wildcard.
 *
 * Owns: its indexes, but not the entries.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/constants.h"
#include "base/list.h"

/* A receive's source and tag may be wildcards. */
struct envelope {
    uint64_t context;
    int32_t source, tag;
};

enum { MATCH_SHAPES = 4 };

struct match_entry {
    struct list order;
    struct envelope envelope;
    uint64_t serial : 60;
    uint64_t shapes : MATCH_SHAPES;  /* a bit for each index that has the entry */
    struct list alike[MATCH_SHAPES]; /* the entries with the same key there, oldest first, with no head */
};

struct match_slot {
    uint64_t hash;
    struct match_entry *oldest;
};

struct match_index {
    struct match_slot *slots;
    uint64_t capacity, count;
    struct match_slot *last_found; /* or NULL; its entry is usually the next to be removed */
};

struct match_queue {
    struct list order;
    uint64_t next_serial;
    struct match_index indexes[MATCH_SHAPES];
};

void match_init(struct match_queue *queue);
void match_destroy(struct match_queue *queue);

/* The entry's envelope is set. */
void match_append(struct match_queue *queue, struct match_entry *entry);
void match_remove(struct match_queue *queue, struct match_entry *entry);

/* In a queue of messages, the oldest that a receive takes, or NULL. */
struct match_entry *match_find_message(struct match_queue *queue, struct envelope wanted);

/* In a queue of receives, the oldest that takes a message, or NULL. */
struct match_entry *match_find_receive(struct match_queue *queue, struct envelope message);
