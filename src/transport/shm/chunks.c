#include "transport/shm/chunks.h"

#include "base/list.h"
#include "boot/boot.h"
#include "transport/shm/segment.h"

struct place {
    struct list link;
    int chunk;
    int warm_bytes; /* of a free chunk: how much of it this rank has read */
    int reader;     /* of a lent one */
};

static struct place places[MOST_CHUNKS];
static struct list free_places; /* the chunk that was read last is last */
static struct list lent_places;
static int lent_count;
static _Atomic int32_t *returns;

static struct place *place_at(struct list *link)
{
    return CONTAINER_OF(link, struct place, link);
}

void chunks_setup(void)
{
    returns = segment_inbox(job.local_rank)->returns;
    list_init(&free_places);
    list_init(&lent_places);
    for (int i = 0; i < segment.chunk_count; i++) {
        places[i] = (struct place){.chunk = job.local_rank * MOST_CHUNKS + i};
        list_append(&free_places, &places[i].link);
    }
}

static void set_free(struct place *place, int chunk)
{
    place->chunk = chunk;
    place->warm_bytes = 0;
    lent_count--;
    list_remove(&place->link);
    list_append(free_places.next, &place->link);
}

/* Readers write to the lines that this looks at, so it is put off for as long as possible. */
static NOINLINE void collect_returns(void)
{
    for (struct list *at = lent_places.next, *next = NULL; at != &lent_places; at = next) {
        _Atomic int32_t *returned = &returns[place_at(at) - places];
        int32_t chunk_plus_one = atomic_load_explicit(returned, memory_order_acquire);
        next = at->next;
        if (chunk_plus_one == 0)
            continue;
        atomic_store_explicit(returned, 0, memory_order_relaxed);
        set_free(place_at(at), chunk_plus_one - 1);
    }
}

static bool has_free_place(void)
{
    if (list_is_empty(&free_places))
        collect_returns();
    return !list_is_empty(&free_places);
}

bool chunks_choose(int64_t bytes, struct loan *loan, bool *is_warm)
{
    if (!has_free_place())
        return false;
    const struct place *place = place_at(free_places.prev);
    *loan = (struct loan){place->chunk, (int32_t)(place - places), (int32_t)bytes};
    *is_warm = place->warm_bytes > bytes / 2;
    return true;
}

void chunks_lend(int reader)
{
    struct place *place = place_at(free_places.prev);
    place->reader = reader;
    lent_count++;
    list_remove(&place->link);
    list_append(&lent_places, &place->link);
}

/* Keeps the chunk, and returns the coldest free one. */
static int swap(struct loan loan)
{
    if (2 * lent_count > segment.chunk_count)
        collect_returns();
    struct place *place = place_at(list_take_first(&free_places));
    int coldest = place->chunk;
    place->chunk = loan.chunk;
    place->warm_bytes = loan.bytes;
    list_append(&free_places, &place->link);
    return coldest;
}

void chunks_give_back(int lender, struct loan loan)
{
    /* Ranks that share cores keep nothing in a cache. There may be thousands, and each would need page tables
     * for chunks from all over the segment. */
    int chunk = !job.board->is_crowded && has_free_place() ? swap(loan) : loan.chunk;
    atomic_store_explicit(&segment_inbox(lender)->returns[loan.place], chunk + 1, memory_order_release);
}

void chunks_forget(int reader)
{
    collect_returns();
    for (struct list *at = lent_places.next, *next = NULL; at != &lent_places; at = next) {
        next = at->next;
        if (place_at(at)->reader == reader)
            set_free(place_at(at), place_at(at)->chunk);
    }
}
