#include "mpi/comm/parley.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "base/numbers.h"
#include "base/text.h"
#include "coll/coll.h"

/* An error as it travels. */
struct grievance {
    int code, is_shortage;
    char cause[sizeof((struct error *)0)->cause];
    char message[sizeof((struct error *)0)->message];
    char cure[sizeof((struct error *)0)->cure];
};

static struct grievance grievance_of(const struct error *error)
{
    struct grievance grievance = {.code = error->code, .is_shortage = error->is_shortage};
    snprintf(grievance.cause, sizeof grievance.cause, "%s", error->cause);
    snprintf(grievance.message, sizeof grievance.message, "%s", error->message);
    snprintf(grievance.cure, sizeof grievance.cure, "%s", error->cure);
    return grievance;
}

struct error *parley_damage(void)
{
    return error_cure(error_new(MPI_ERR_OTHER, "the other group's greeting is damaged"),
                      "run both jobs on the same release of Keel");
}

/* It may be another job's, so its texts need not be terminated. */
static struct error *grievance_to_error(const struct grievance *grievance)
{
    if (grievance->code <= 0 || grievance->message[0] == '\0')
        return parley_damage();
    struct error *error =
        error_new(grievance->code, "%.*s", (int)sizeof grievance->message, grievance->message);
    memcpy(error->cause, grievance->cause, sizeof error->cause - 1);
    error_cure(error, "%.*s", (int)sizeof grievance->cure, grievance->cure);
    error->is_shortage = grievance->is_shortage != 0;
    return error;
}

static struct buffer buffer_of_pile(const struct pile *pile)
{
    return buffer_of_bytes(pile->items, pile->count * pile->stride);
}

static void make_room(struct pile *pile, struct parley_label label)
{
    free(pile->items);
    *pile = (struct pile){label.count, label.stride, memory_zeroed(label.count * label.stride + 1, 1)};
}

/* Finds the longest item, or the first member that has failed. */
static struct error *survey(struct comm *local, struct parley_label mine, int64_t *longest, int *failed)
{
    struct parley_label *labels = memory_zeroed(comm_size(local), sizeof *labels);
    struct buffer sent = buffer_of_bytes(&mine, sizeof mine);
    struct buffer each = buffer_of_bytes(labels, sizeof *labels);
    struct error *error = coll_allgather(local->coll, &sent, &each);
    for (int rank = comm_size(local) - 1; rank >= 0; rank--) {
        *longest = larger(*longest, labels[rank].stride);
        *failed = labels[rank].has_failed ? rank : *failed;
    }
    free(labels);
    return error;
}

struct error *parley_spread_failure(struct comm *local, int failed, const struct error *own)
{
    struct grievance grievance = own ? grievance_of(own) : (struct grievance){0};
    struct buffer data = buffer_of_bytes(&grievance, sizeof grievance);
    struct error *error = coll_bcast(local->coll, &data, failed);
    return error ? error : grievance_to_error(&grievance);
}

static struct error *gather(struct comm *local, struct error *failure, const void *item, int64_t bytes,
                            struct pile *pile)
{
    int64_t longest = 0;
    int failed = -1;
    struct error *error = survey(local, (struct parley_label){bytes, 1, failure != NULL}, &longest, &failed);
    if (!error && failed >= 0)
        error = parley_spread_failure(local, failed, failure);
    if (error)
        return error_first(failure, error);
    make_room(pile,
              (struct parley_label){.stride = round_up(longest, sizeof(int64_t)), .count = comm_size(local)});
    if (longest == 0)
        return NULL;
    char *padded = memcpy(memory_zeroed(pile->stride, 1), item, bytes);
    struct buffer sent = buffer_of_bytes(padded, pile->stride);
    struct buffer each = buffer_of_bytes(pile->items, pile->stride);
    error = coll_allgather(local->coll, &sent, &each);
    free(padded);
    return error;
}

static struct parley_label pile_up_failure(const struct error *error, struct pile *pile)
{
    struct parley_label label = {sizeof(struct grievance), 1, true};
    make_room(pile, label);
    *(struct grievance *)pile->items = grievance_of(error);
    return label;
}

static struct error *check_label(struct parley_label label)
{
    if (label.has_failed)
        return label.count == 1 && label.stride == sizeof(struct grievance) ? NULL : parley_damage();
    if (label.count < 1 || label.stride < 0 || label.stride % (int64_t)sizeof(int64_t) != 0)
        return parley_damage();
    if (label.stride > PARLEY_LARGEST_PILE / label.count)
        return error_new(MPI_ERR_OTHER, "the greetings of the other group's %d processes take over %s",
                         label.count, text_size(PARLEY_LARGEST_PILE).text);
    return NULL;
}

/* Returns the label of the remote pile. A failure to trade counts as the other group's. */
static struct parley_label trade(struct parley *parley, const struct error *failure, struct pile piles[PILES])
{
    struct pile *local = &piles[PILE_LOCAL];
    struct pile *remote = &piles[PILE_REMOTE];
    struct parley_label mine =
        failure ? pile_up_failure(failure, local) : (struct parley_label){local->stride, local->count, false};
    struct parley_label theirs = {0};
    struct error *error =
        parley->swap(parley, buffer_of_bytes(&mine, sizeof mine), buffer_of_bytes(&theirs, sizeof theirs));
    if (!error)
        error = check_label(theirs);
    if (!error) {
        make_room(remote, theirs);
        error = parley->swap(parley, buffer_of_pile(local), buffer_of_pile(remote));
    }
    if (error)
        theirs = pile_up_failure(error, remote);
    error_free(error);
    return theirs;
}

static struct error *pass_on(struct parley *parley, struct parley_label *label, struct pile *remote)
{
    struct buffer data = buffer_of_bytes(label, sizeof *label);
    struct error *error = coll_bcast(parley->local->coll, &data, parley->leader);
    if (error)
        return error;
    if (!parley_is_leader(parley))
        make_room(remote, *label);
    data = buffer_of_pile(remote);
    return label->stride > 0 ? coll_bcast(parley->local->coll, &data, parley->leader) : NULL;
}

struct error *parley_share(struct parley *parley, struct error *failure, const void *item, int64_t bytes,
                           struct pile piles[PILES])
{
    memset(piles, 0, PILES * sizeof *piles);
    struct error *error = gather(parley->local, failure, item, bytes, &piles[PILE_LOCAL]);
    struct parley_label theirs =
        parley_is_leader(parley) ? trade(parley, error, piles) : (struct parley_label){0};
    if (error)
        return error;
    error = pass_on(parley, &theirs, &piles[PILE_REMOTE]);
    if (parley_is_leader(parley)) {
        /* The other leader counts on another round, and hears of a death in this group then. */
        error_free(error);
        error = NULL;
    }
    return !error && theirs.has_failed ? grievance_to_error(pile_at(&piles[PILE_REMOTE], 0)) : error;
}

void parley_clear(struct pile piles[PILES])
{
    for (int i = 0; i < PILES; i++) {
        free(piles[i].items);
        piles[i] = (struct pile){0};
    }
}

struct error *parley_agree(struct parley *parley, struct error *failure)
{
    struct pile piles[PILES];
    struct error *error = parley_share(parley, failure, "", 0, piles);
    parley_clear(piles);
    return error;
}
