/* A call into a dead file system may never return, so a thread makes it, and is left behind if need be. */
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/memory.h"
#include "examiner/examiner.h"

enum { PATIENCE_SECONDS = 4 };

struct attempt {
    char path[PATH_MAX];
    int error;
};

static void *write_file(void *context)
{
    struct attempt *attempt = context;
    int fd = mkostemp(attempt->path, O_CLOEXEC);
    if (fd < 0) {
        attempt->error = errno;
        return NULL;
    }
    unlink(attempt->path);
    static const char block[4096];
    if (write(fd, block, sizeof block) < 0)
        attempt->error = errno;
    if (close(fd) != 0) /* where NFS tells of a failed write */
        attempt->error = errno;
    return NULL;
}

int directory_try(const char *directory)
{
    struct attempt *attempt = memory_zeroed(1, sizeof *attempt);
    int length = snprintf(attempt->path, sizeof attempt->path, "%s/.keel-check-XXXXXX", directory);
    pthread_t thread;
    int error = length < PATH_MAX ? pthread_create(&thread, NULL, write_file, attempt) : ENAMETOOLONG;
    if (!error) {
        struct timespec deadline;
        clock_gettime(CLOCK_REALTIME, &deadline);
        deadline.tv_sec += PATIENCE_SECONDS;
        if (pthread_timedjoin_np(thread, NULL, &deadline) != 0)
            return ETIMEDOUT; /* the thread keeps the attempt */
        error = attempt->error;
    }
    free(attempt);
    return error;
}
