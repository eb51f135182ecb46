#include "launch/agent/fence.h"

#include <errno.h>
#include <fcntl.h>

#include "launch/agent/values.h"

static struct {
    int entered;
    bool has_gate;
    int gate[2]; /* a pipe */
} fence;

int fence_gate(void)
{
    if (!fence.has_gate && pipe2(fence.gate, O_CLOEXEC) != 0)
        error_die(error_os(MPI_ERR_OTHER, errno, "cannot open a pipe for the ranks to wait on"));
    fence.has_gate = true;
    return fence.gate[0];
}

static void open_gate(void)
{
    if (write(fence.gate[1], "", 1) != 1)
        error_die(error_os(MPI_ERR_OTHER, errno, "cannot let the ranks through a fence"));
    close(fence.gate[0]);
    close(fence.gate[1]);
    fence.has_gate = false;
}

static void on_passed(void)
{
    if (fence.has_gate)
        open_gate();
    fence.entered = 0;
    for (struct local_rank *rank = this_node.ranks; rank < this_node.ranks + this_node.rank_count; rank++) {
        rank->is_in_fence = false;
        if (rank->is_dead)
            fence_enter(rank);
    }
}

void fence_enter(struct local_rank *rank)
{
    if (rank->is_in_fence)
        return;
    rank->is_in_fence = true;
    if (++fence.entered == this_node.rank_count)
        values_fence(on_passed);
}
