#include "coll/kept_tags.h"

#include "coll/execution.h"
#include "coll/tag.h"

/* Linear, which few programs ever get to pay. */
static bool is_kept_here(const struct kept_tags *kept, int tag)
{
    for (struct list *at = kept->executions.next; at != &kept->executions; at = at->next)
        if ((CONTAINER_OF(at, struct execution, among_kept)->tag & ~TAG_INTER) == tag)
            return true;
    return false;
}

/* An intercommunicator's reduction tells of the other group only, so that takes two. */
static struct error *learn_if_any(struct coll *coll, uint8_t *flag)
{
    int steps = coll_local(coll) == coll ? 1 : 2;
    struct error *error = NULL;
    for (int step = 0; step < steps && !error; step++) {
        uint8_t heard = 0;
        struct reduction reduction = {flag, &heard, 1, buffer_of_bytes(flag, 1).type,
                                      object_find(HANDLE_BOR, OBJECT_OP)};
        error = coll_call(coll, &(struct call){CALL_ALLREDUCE, .reduction = &reduction}, NULL);
        *flag |= heard;
    }
    return error;
}

struct error *kept_tags_choose(struct kept_tags *kept, struct coll *coll, enum call_kind kind,
                               uint64_t *sequence, int *tag)
{
    if (kept->first_repeat == 0)
        kept->first_repeat = *sequence + TAG_SEQUENCES;
    for (int tries = 0; tries < TAG_SEQUENCES; tries++) {
        uint64_t number = (*sequence)++;
        *tag = tag_make(kind, (uint32_t)number) | TAG_PERSISTENT;
        if (number < kept->first_repeat)
            return NULL;
        uint8_t is_kept = is_kept_here(kept, *tag);
        struct error *error = learn_if_any(coll, &is_kept);
        if (error || !is_kept)
            return error;
    }
    return error_cure(error_new(MPI_ERR_OTHER, "the communicator has %d persistent collectives of this kind",
                                TAG_SEQUENCES),
                      "free some of them with MPI_Request_free");
}
