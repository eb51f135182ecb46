#include "transport/shm/kernel_copy.h"

#include <sys/prctl.h>
#include <sys/uio.h>

#include "base/clock.h"
#include "boot/boot.h"
#include "transport/shm/segment.h"

static uint64_t identity;

void kernel_copy_allow(void)
{
    /* Where Yama restricts tracing, this admits the launcher and its descendants. Init's would be everybody.
     */
    if (job.launcher_pid > 1)
        prctl(PR_SET_PTRACER, job.launcher_pid, 0, 0, 0);
    identity = (uint64_t)clock_now() << 20 ^ job.local_rank;
    struct inbox *inbox = segment_inbox(job.local_rank);
    inbox->identity = identity;
    inbox->identity_address = (uintptr_t)&identity;
}

/* A rank in a container of its own knows itself by an id that means another process here, or none. */
int kernel_copy_find(int neighbour)
{
    const struct inbox *inbox = segment_inbox(neighbour);
    int pid = job.board->slots[neighbour].pid;
    uint64_t seen = 0;
    bool is_readable = kernel_copy_read(pid, &seen, inbox->identity_address, sizeof seen);
    return is_readable && seen == inbox->identity ? pid : -1;
}

bool kernel_copy_read(int pid, void *to, uint64_t address, int64_t bytes)
{
    /* One call copies less than 2 GiB. */
    for (int64_t done = 0; done < bytes;) {
        struct iovec local = {(char *)to + done, bytes - done};
        struct iovec remote = {(void *)(address + done), bytes - done};
        ssize_t copied = process_vm_readv(pid, &local, 1, &remote, 1, 0);
        if (copied <= 0)
            return false;
        done += copied;
    }
    return true;
}
