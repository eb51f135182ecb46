#include "coll/algorithms/shares.h"

#include "base/memory.h"

struct shares shares_from(const struct blocks *blocks, int members)
{
    if (blocks_are_regular(blocks))
        return (struct shares){.each = blocks->first.count};
    int64_t *starts = memory_alloc(((size_t)members + 1) * sizeof *starts);
    starts[0] = 0;
    for (int member = 0; member < members; member++)
        starts[member + 1] = starts[member] + blocks->counts[member];
    return (struct shares){.starts = starts};
}

int shares_owner(const struct shares *shares, int members, int64_t element)
{
    int low = 0;
    int high = members - 1;
    while (low < high) {
        int middle = low + (high - low + 1) / 2;
        if (shares_start(shares, middle) <= element)
            low = middle;
        else
            high = middle - 1;
    }
    return low;
}
