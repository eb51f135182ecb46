#include "launch/output_lock.h"

#include <errno.h>
#include <fcntl.h>
#include <stdatomic.h>
#include <sys/mman.h>

static atomic_int file = -1;

struct error *output_lock_share(int *fd)
{
    if (file < 0)
        file = memfd_create("keel-output", MFD_CLOEXEC);
    *fd = file;
    return *fd < 0 ? error_os(MPI_ERR_SPAWN, errno, "cannot make a lock for the jobs' output") : NULL;
}

void output_lock_adopt(int fd)
{
    file = fd;
}

static void set_lock(short type)
{
    if (file >= 0)
        fcntl(file, F_SETLKW, &(struct flock){.l_type = type});
}

void output_lock_take(void)
{
    set_lock(F_WRLCK);
}

void output_lock_release(void)
{
    set_lock(F_UNLCK);
}
