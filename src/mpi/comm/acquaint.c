#include "mpi/comm/acquaint.h"

#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "mpi/comm/common_network.h"
#include "mpi/session/session.h"
#include "msg/bulletin.h"
#include "msg/foreign/lifelines.h"
#include "msg/foreign/ties.h"
#include "transport/net/links.h"

enum { LARGEST_GREETED_GROUP = 128 };

/* What a process tells of itself. */
struct card {
    uint64_t key;
    int rank, job_size;
    bool ends_with_job; /* so one lifeline does for all its ranks */
    struct site site;
    struct gate_pass pass; /* for lifelines */
    int address_bytes;
    char address[];
};

/* Only MPI_Finalize has a barrier. */
static bool ends_with_job(void)
{
    return !job.board->survives && !session_was_ever_opened();
}

static struct error *trade_cards(struct parley *parley, struct error *failure, struct pile cards[PILES])
{
    int address_bytes = failure ? 0 : fabric_traits.address_bytes;
    int64_t bytes = (int64_t)sizeof(struct card) + address_bytes;
    struct card *card = memory_zeroed(bytes, 1);
    *card = (struct card){job.key,         job.rank,     job.size,
                          ends_with_job(), *site_here(), .address_bytes = address_bytes};
    if (!failure) {
        memcpy(card->address, fabric_traits.address, address_bytes);
        failure = lifelines_offer(&card->pass);
    }
    struct error *error = parley_share(parley, failure, card, bytes, cards);
    free(card);
    return error;
}

static bool is_sound(const struct card *card, int64_t bytes)
{
    int64_t room = bytes - (int64_t)sizeof *card;
    if (room < 0 || !plain_is_within(card->address_bytes, 0, room))
        return false;
    const struct other_job *known = jobs_find(card->key);
    int size = known ? known->size : card->job_size;
    return card->rank >= 0 && card->rank < (card->key == job.key ? job.size : size) &&
           plain_is_flag(&card->ends_with_job) && site_is_sound(&card->site);
}

static struct error *admit(const struct card *card, int64_t bytes, struct ranks *remote)
{
    if (!is_sound(card, bytes))
        return parley_damage();
    if (card->key == job.key) {
        ranks_append(remote, card->rank);
        return NULL;
    }
    struct other_job *other = NULL;
    struct error *error = jobs_meet(card->key, card->job_size, card->site.host, &other);
    if (error)
        return error;
    int process = ties_admit(other, card->rank, card->address, card->address_bytes);
    ranks_append(remote, process);
    if (!bulletin_is_dead(process))
        return NULL;
    return error_cure(error_within(bulletin_death_error(process), "cannot meet it again"),
                      "start that job anew, or have it open a session before its MPI_Finalize and keep it");
}

static struct error *check_distinct(struct ranks *remote)
{
    bool has_twin = false;
    for (int i = 0; i < remote->run_count; i++)
        has_twin |= remote->runs[i].stride == 0;
    for (int rank = 0; rank < remote->size && !has_twin; rank++)
        has_twin = ranks_find(remote, ranks_at(remote, rank)) != rank;
    return has_twin ? error_new(MPI_ERR_OTHER, "the other group's greeting names a process twice") : NULL;
}

static struct error *watch(const struct card *card, int process)
{
    struct other_job *other = jobs_owner_of(process);
    if (other->is_watched || ranks_find(&other->watched, process) >= 0)
        return NULL;
    struct error *error = lifelines_tie(process, card->ends_with_job, &card->site, &card->pass);
    if (!error && !card->ends_with_job)
        ranks_append(&other->watched, process);
    other->is_watched |= !error && card->ends_with_job;
    return error;
}

/* Each member begins at another place, so that the lifelines to a job are spread over its ranks. */
static struct error *watch_all(const struct pile *cards, const struct ranks *remote, int own_rank)
{
    struct error *error = NULL;
    for (int i = 0; i < cards->count && !error; i++) {
        int rank = (own_rank + i) % cards->count;
        if (jobs_is_foreign(ranks_at(remote, rank)))
            error = watch(pile_at(cards, rank), ranks_at(remote, rank));
    }
    return error;
}

/* Nobody may go on sooner: a packet from a job that its receiver has not met would be dropped. Only after the
 * first round does a member know whether it has turned anyone away, and whether that was more than a
 * stranger. */
static struct error *agree_on_lifelines(struct parley *parley, struct error *failure)
{
    struct pile complaints[PILES];
    struct error *error = parley_share(parley, NULL, "", failure ? 1 : 0, complaints);
    bool has_other_failed = complaints[PILE_REMOTE].stride > 0;
    parley_clear(complaints);
    if (error)
        return error_first(failure, error);
    return parley_agree(parley, error_first(has_other_failed ? lifelines_check_offer() : NULL, failure));
}

/* Between jobs a revocation is a packet. On a link that has yet to be opened, it would wait for its sender's
 * next call. Larger groups cannot afford a connection for every pair. */
static struct error *open_links(struct parley *parley, const struct ranks *remote)
{
    const struct ranks *local = &parley->local->group->ranks;
    if (local->size > LARGEST_GREETED_GROUP || remote->size > LARGEST_GREETED_GROUP)
        return NULL;
    if (jobs_precedes(ranks_at(local, 0), ranks_at(remote, 0)))
        ties_greet(remote);
    return parley_agree(parley, NULL);
}

struct error *acquaint_groups(struct parley *parley, struct ranks *remote)
{
    struct error *own_failure = NULL;
    struct error *error = common_network_open(parley, &own_failure);
    if (error)
        return error;
    struct pile cards[PILES];
    error = trade_cards(parley, own_failure, cards);
    if (!error) {
        const struct pile *theirs = &cards[PILE_REMOTE];
        for (int rank = 0; rank < theirs->count && !error; rank++)
            error = admit(pile_at(theirs, rank), theirs->stride, remote);
        if (!error)
            error = check_distinct(remote);
        if (!error)
            error = watch_all(theirs, remote, parley->local->team.rank);
        error = agree_on_lifelines(parley, error);
    }
    parley_clear(cards);
    return error ? error : open_links(parley, remote);
}
