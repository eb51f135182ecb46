#include "mpi/file/disk.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <linux/magic.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "base/lock.h"
#include "base/text.h"

enum { PATH_BYTES_SHOWN = 200 };

const char *disk_path_in(const char *name)
{
    static const char prefixes[][12] = {
        "ufs:", "nfs:", "xfs:", "lustre:", "gpfs:", "panfs:", "pvfs2:", "beegfs:", "daos:", "ime:"};
    for (size_t i = 0; i < COUNT_OF(prefixes); i++)
        if (strncasecmp(name, prefixes[i], strlen(prefixes[i])) == 0)
            return name + strlen(prefixes[i]);
    return name;
}

static int class_of(int number)
{
    switch (number) {
    case ENOENT:
        return MPI_ERR_NO_SUCH_FILE;
    case EEXIST:
        return MPI_ERR_FILE_EXISTS;
    case EACCES:
    case EPERM:
        return MPI_ERR_ACCESS;
    case EROFS:
        return MPI_ERR_READ_ONLY;
    case ENOSPC:
        return MPI_ERR_NO_SPACE;
    case EDQUOT:
        return MPI_ERR_QUOTA;
    case EBUSY:
    case ETXTBSY:
        return MPI_ERR_FILE_IN_USE;
    case ENAMETOOLONG:
    case ENOTDIR:
    case EISDIR:
    case ELOOP:
        return MPI_ERR_BAD_FILE;
    default:
        return MPI_ERR_IO;
    }
}

/* Errors on files are returned by default, and a program that never looks would leave a short file in
 * silence. */
static void warn_once(const struct error *error)
{
    static bool has_warned;
    if (!has_warned)
        error_print(error);
    has_warned = true;
}

/* The format completes "cannot ...", and the path follows it. */
static COLD PRINTF_LIKE(3) struct error *failure(const char *path, int number, const char *format, ...)
{
    char attempt[96];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(attempt, sizeof attempt, format, arguments);
    va_end(arguments);
    struct error *error =
        error_os(class_of(number), number, "cannot %s \"%.*s\"", attempt, PATH_BYTES_SHOWN, path);
    text_make_printable(error->message);
    if (number == ENOSPC || number == EDQUOT)
        warn_once(error);
    if (number == EFBIG)
        error_cure(error_cause(error, "file-size-limit"), "raise `ulimit -f`, or write several files");
    return error;
}

static int step_out(struct disk *disk)
{
    disk->calls_under_way++;
    return lock_suspend();
}

/* Returns the errno value of a system call that gave `result`, or 0. */
static int step_in(struct disk *disk, int depth, int64_t result)
{
    int number = result < 0 ? errno : 0;
    lock_resume(depth);
    disk->calls_under_way--;
    return number;
}

struct error *disk_open(struct disk *disk, int flags, int permissions)
{
    int depth = step_out(disk);
    disk->fd = (int)TEMP_FAILURE_RETRY(open(disk->path, flags | O_CLOEXEC, permissions));
    int number = step_in(disk, depth, disk->fd);
    struct stat status;
    if (number == 0 && fstat(disk->fd, &status) == 0 && S_ISDIR(status.st_mode))
        number = EISDIR;
    return number ? failure(disk->path, number, "%s", flags & O_CREAT ? "create" : "open") : NULL;
}

/* A network file system may only now find that the data does not fit. */
struct error *disk_close(struct disk *disk)
{
    if (disk->fd < 0)
        return NULL;
    int depth = step_out(disk);
    int number = step_in(disk, depth, close(disk->fd));
    disk->fd = -1;
    return number ? failure(disk->path, number, "finish writing") : NULL;
}

struct error *disk_delete(const char *path)
{
    return unlink(path) == 0 ? NULL : failure(path, errno, "delete");
}

/* NFS keeps its clients' caches coherent only under locks, and a client may write back more of a cached page
 * than was changed. Direct I/O avoids the cache, and on NFS it needs no alignment. */
struct error *disk_share_between_nodes(struct disk *disk)
{
    struct statfs system;
    if (fstatfs(disk->fd, &system) != 0)
        return failure(disk->path, errno, "identify the file system of");
    if (system.f_type == NFS_SUPER_MAGIC && fcntl(disk->fd, F_SETFL, O_DIRECT) != 0)
        return failure(disk->path, errno, "bypass the NFS cache for");
    return NULL;
}

struct error *disk_write(struct disk *disk, int64_t offset, const void *data, int64_t bytes)
{
    for (int64_t done = 0; done < bytes;) {
        int depth = step_out(disk);
        ssize_t written = pwrite(disk->fd, (const char *)data + done, bytes - done, offset + done);
        int number = step_in(disk, depth, written);
        disk->is_dirty = true;
        if (written > 0)
            done += written;
        else if (number != EINTR)
            return failure(disk->path, number ?: EIO, "write %s at byte %" PRId64 " of",
                           text_size(bytes - done).text, offset + done);
    }
    return NULL;
}

struct error *disk_read(struct disk *disk, int64_t offset, void *data, int64_t bytes, int64_t *got)
{
    for (*got = 0; *got < bytes;) {
        int depth = step_out(disk);
        ssize_t length = pread(disk->fd, (char *)data + *got, bytes - *got, offset + *got);
        int number = step_in(disk, depth, length);
        if (length == 0)
            break;
        if (length > 0)
            *got += length;
        else if (number != EINTR)
            return failure(disk->path, number, "read %s at byte %" PRId64 " of", text_size(bytes - *got).text,
                           offset + *got);
    }
    return NULL;
}

/* Unlike fstat(), this also measures a block device. */
struct error *disk_get_size(struct disk *disk, int64_t *size)
{
    *size = lseek(disk->fd, 0, SEEK_END);
    return *size >= 0 ? NULL : failure(disk->path, errno, "find the size of");
}

struct error *disk_set_size(struct disk *disk, int64_t size)
{
    int depth = step_out(disk);
    int number = step_in(disk, depth, TEMP_FAILURE_RETRY(ftruncate(disk->fd, size)));
    disk->is_dirty = true;
    return number ? failure(disk->path, number, "set a size of %" PRId64 " bytes for", size) : NULL;
}

static int reserve_between(int fd, int64_t first, int64_t end)
{
    int number = first < end ? EINTR : 0;
    while (number == EINTR)
        number = posix_fallocate(fd, first, end - first);
    return number;
}

struct error *disk_reserve(struct disk *disk, int64_t size)
{
    int depth = step_out(disk);
    int number = reserve_between(disk->fd, 0, size);
    /* Where the file system cannot reserve, libc looks for holes by reading, which a write-only file forbids.
     */
    if (number == EBADF)
        number = reserve_between(disk->fd, lseek(disk->fd, 0, SEEK_END), size);
    step_in(disk, depth, 0);
    disk->is_dirty = true;
    return number ? failure(disk->path, number, "reserve %s for", text_size(size).text) : NULL;
}

struct error *disk_sync(struct disk *disk)
{
    if (!disk->is_dirty)
        return NULL;
    disk->is_dirty = false;
    int depth = step_out(disk);
    int number = step_in(disk, depth, TEMP_FAILURE_RETRY(fdatasync(disk->fd)));
    bool has_no_storage = number == EINVAL; /* such as /dev/null */
    if (number == 0 || has_no_storage)
        return NULL;
    disk->is_dirty = true;
    return failure(disk->path, number, "store what was written to");
}
