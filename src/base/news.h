/* news.h - what every rank of a job must hear, whoever else has died.
 *
 * An item goes up to the launcher and from there to every agent, so it reaches all survivors or none. The
 * agent appends it to a file that its ranks hold, counts it on the board and rings their bells. Ranks read
 * at their own pace. An item may come twice, and nodes may differ in the order.
 */
#pragma once

#include <stdint.h>

enum news_kind {
    /* `count` processes from `process` on have stopped for good. Only in a job that survives. */
    NEWS_DEATH,
    /* Of the communicator that has `context`, and `process` as its lowest first member. */
    NEWS_REVOCATION,
    /* From a rank: it is in MPI_Finalize. To the ranks: so is every other, or dead. Only in a job that
     * survives. */
    NEWS_PARTING,
};

struct news {
    enum news_kind kind;
    int process;
    int64_t count;
    uint64_t context;
};
