#include "mpi/recovery/tally.h"

void tally_merge(struct tally *tally, const struct tally *other)
{
    for (int side = 0; side < SIDES; side++)
        tally->flags[side] = other->flags[side] & (tally->has_contributors ? tally->flags[side] : ~0);
    if (other->context > tally->context)
        tally->context = other->context;
    member_set_unite(&tally->failed, &other->failed);
    if (tally->has_contributors)
        member_set_intersect(&tally->acknowledged, &other->acknowledged);
    else
        member_set_unite(&tally->acknowledged, &other->acknowledged);
    tally->has_contributors = true;
}

void tally_clear(struct tally *tally)
{
    member_set_clear(&tally->failed);
    member_set_clear(&tally->acknowledged);
    *tally = (struct tally){0};
}
