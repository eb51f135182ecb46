#include "launch/chronicle.h"

#include <search.h>
#include <string.h>

#include "base/clock.h"
#include "base/memory.h"

enum { ACCOUNTS_PER_SECOND = 32 };

_Static_assert(sizeof(struct news) == 2 * sizeof(int) + 2 * sizeof(int64_t), "items are compared as bytes");

static int compare_items(const void *a, const void *b)
{
    return memcmp(a, b, sizeof(struct news));
}

bool chronicle_add(const struct news *news)
{
    static void *known; /* a search tree */
    if (tfind(news, &known, compare_items))
        return false;
    struct news *copy = memory_alloc(sizeof *copy);
    *copy = *news;
    memory_required(tsearch(copy, &known, compare_items));
    return true;
}

bool chronicle_admits_account(void)
{
    static int64_t second;
    static int admitted;
    int64_t now = clock_now() / SECOND;
    admitted = now == second ? admitted + 1 : 1;
    second = now;
    return admitted <= ACCOUNTS_PER_SECOND;
}
