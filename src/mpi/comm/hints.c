/* hints.c - the info hints of a communicator. The standard's assertions are kept and reported back; matching
 * is as fast without them, so nothing else reads them. */
#include "mpi/comm/comm.h"
#include "mpi/info/info.h"

static const char *const ASSERTIONS[] = {
    "mpi_assert_no_any_tag",
    "mpi_assert_no_any_source",
    "mpi_assert_exact_length",
    "mpi_assert_allow_overtaking",
    "mpi_assert_strict_persistent_collective_ordering",
};

void comm_set_info(struct comm *comm, struct info *info)
{
    for (size_t i = 0; i < COUNT_OF(ASSERTIONS); i++) {
        unsigned bit = 1U << i;
        if (info_flag(info, ASSERTIONS[i], comm->assertions & bit))
            comm->assertions |= bit;
        else
            comm->assertions &= ~bit;
    }
}

void comm_get_info(struct comm *comm, struct info **info)
{
    info_create(info);
    for (size_t i = 0; i < COUNT_OF(ASSERTIONS); i++)
        info_put(*info, ASSERTIONS[i], comm->assertions & (1U << i) ? "true" : "false");
    info_put_memory_kinds(*info);
}
