/* slabs.h - the buffers that packets arrive in.
 *
 * A slab is one untagged receive that takes packet after packet until it is full, so however many arrive,
 * they use a handful of the card's match entries. It is posted again once its last packet has been handed up.
 *
 * Over TCP a packet can stay half sent for as long as its sender computes, and keeps its slab from being
 * posted again. So that the others are not held up, a new slab takes the place of such a one.
 */
#pragma once

#include <rdma/fi_eq.h>

#include "transport/net/fabric.h"

struct slab;

struct slab_plan {
    int count, most_count;
    int64_t bytes; /* of each */
};

/* Slabs that have room for what the needs say may come, at any moment. */
struct slab_plan slabs_plan(enum network network, const struct fabric_needs *needs, int64_t longest_packet);

/* Registers them. They are posted by slabs_post(). */
struct error *slabs_setup(struct slab_plan wanted);

/* After the endpoint and the regions are closed. */
void slabs_teardown(void);

/* The slab that an entry of the queue is about, or NULL. */
struct slab *slabs_find(void *context);

/* Notes that the entry's packet, if it has one, has been dealt with. */
void slabs_note(struct slab *slab, const struct fi_cq_data_entry *entry);
void slabs_note_loss(struct slab *slab, const struct fi_cq_err_entry *entry);

/* Posts what is lacking, as far as the provider takes it now. */
struct error *slabs_post(void);
bool slabs_are_lacking(void);

/* Asks the provider to give all back, which the queue then confirms. */
void slabs_cancel(void);
bool slabs_are_all_free(void);
