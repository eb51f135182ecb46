/* Shared windows under a limit on addresses.
 *
 * Run: -n 2
 */
#include <sys/resource.h>
#include <unistd.h>

#include "support/check.h"

enum { MIB = 1 << 20 };

static MPI_Comm node;

static rlim_t addresses_in_use(void)
{
    char pages[32];
    FILE *sizes = fopen("/proc/self/statm", "r");
    CHECK(fgets(pages, sizeof pages, sizes));
    fclose(sizes);
    return strtoull(pages, NULL, 10) * getpagesize();
}

static void use_shared_window(MPI_Aint bytes)
{
    MPI_Win win;
    char *mine, *first;
    MPI_Win_allocate_shared(bytes, 1, MPI_INFO_NULL, node, &mine, &win);
    mine[bytes - 1] = (char)(rank_in(node) + 1);
    MPI_Win_fence(0, win);
    MPI_Win_shared_query(win, 0, &(MPI_Aint){0}, &(int){0}, &first);
    CHECK_EQUAL(first[bytes * size_of(node) - 1], size_of(node));
    MPI_Win_free(&win);
}

int main(void)
{
    MPI_Init(NULL, NULL);
    MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node);
    void *untouched;
    MPI_Alloc_mem(1024L * MIB, MPI_INFO_NULL, &untouched);
    MPI_Barrier(node);
    struct rlimit before;
    getrlimit(RLIMIT_AS, &before);
    setrlimit(RLIMIT_AS, &(struct rlimit){addresses_in_use() + 512L * MIB, before.rlim_max});

    /* It needs no addresses for the neighbours' other memory. */
    use_shared_window(4);
    /* Nor does each of a growing series leave a mapping behind. */
    for (MPI_Aint bytes = 17L * MIB; bytes < 32L * MIB; bytes += MIB)
        use_shared_window(bytes);

    setrlimit(RLIMIT_AS, &before);
    MPI_Free_mem(untouched);
    MPI_Comm_free(&node);
    return MPI_Finalize();
}
