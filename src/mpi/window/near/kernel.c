#include "mpi/window/near/kernel.h"

#include <errno.h>
#include <sys/uio.h>
#include <unistd.h>

#include "base/memory.h"
#include "base/numbers.h"
#include "base/settings.h"
#include "boot/boot.h"
#include "datatype/cursor.h"
#include "transport/shm/kernel_copy.h"

enum { RUNS_PER_CALL = 256, BYTES_PER_CALL = GIB };

/* Reading and writing need the same permission, but a filter of system calls may tell them apart. */
static bool may_write(void)
{
    char byte = 0;
    struct iovec place = {&byte, 1};
    return process_vm_writev(getpid(), &place, 1, &place, 1, 0) == 1;
}

int kernel_find(int process)
{
    static int *pids; /* by neighbour: 0 until it is tried, and -1 if that failed */
    if (settings.large_copy == LARGE_COPY_PIPELINE)
        return 0;
    if (!pids)
        pids = memory_zeroed(job.neighbours.size, sizeof *pids);
    int neighbour = ranks_find(&job.neighbours, process);
    if (pids[neighbour] == 0)
        pids[neighbour] = may_write() ? kernel_copy_find(neighbour) : -1;
    return (int)larger(pids[neighbour], 0);
}

int kernel_move(enum kernel_direction direction, int pid, const struct buffer *remote, int64_t offset,
                char *packed, int64_t bytes)
{
    struct cursor cursor;
    cursor_init(&cursor, remote->type, remote->count, offset);
    for (int64_t done = 0; done < bytes;) {
        struct iovec runs[RUNS_PER_CALL];
        int count = 0;
        int64_t length = 0;
        for (int64_t limit = smaller(bytes - done, BYTES_PER_CALL);
             length < limit && count < RUNS_PER_CALL;) {
            struct run run = cursor_next_run(&cursor, limit - length);
            runs[count++] = (struct iovec){(void *)((uintptr_t)remote->base + run.offset), run.length};
            length += run.length;
        }
        struct iovec local = {packed + done, length};
        ssize_t copied = direction == KERNEL_READ ? process_vm_readv(pid, &local, 1, runs, count, 0)
                                                  : process_vm_writev(pid, &local, 1, runs, count, 0);
        if (copied != length)
            return copied < 0 ? errno : EFAULT;
        done += length;
    }
    return 0;
}
