#include "doctor/history/folder.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/hash.h"
#include "base/random_name.h"
#include "base/state_folder.h"

#define TEMPORARY_PREFIX ".new-"

enum { DIGEST_DIGITS = 16, TEMPORARY_DIGITS = 32 };

static struct error *open_place(struct folder *folder, bool is_for_writing)
{
    *folder = (struct folder){.fd = -1};
    struct state_folder place;
    struct error *error = state_folder_locate("incidents", "the history of nodes", &place);
    if (error)
        return error;
    folder->path = place.path;
    int reason = is_for_writing ? state_folder_make(&place, ACCESSPERMS) : 0;
    if (reason == 0) {
        folder->entries = opendir(folder->path);
        reason = errno;
    }
    if (folder->entries)
        folder->fd = dirfd(folder->entries);
    if (folder->entries || (reason == ENOENT && !is_for_writing))
        return NULL;
    error = error_os(MPI_ERR_IO, reason, "cannot %s %.500s", is_for_writing ? "make" : "read", folder->path);
    folder_close(folder);
    return error_cure(error, "set KEEL_STATE_DIR to a directory of your own");
}

struct error *folder_open(struct folder *folder)
{
    return open_place(folder, false);
}

struct error *folder_make(struct folder *folder)
{
    return open_place(folder, true);
}

void folder_close(struct folder *folder)
{
    if (folder->entries)
        closedir(folder->entries);
    free(folder->path);
    *folder = (struct folder){.fd = -1};
}

const char *folder_next(struct folder *folder)
{
    const struct dirent *entry = folder->entries ? readdir(folder->entries) : NULL;
    return entry ? entry->d_name : NULL;
}

/* Returns an errno value. NFS may tell of a full disk as late as close(). */
static int write_file(int folder_fd, const char *name, const char *text)
{
    struct rlimit limit;
    if (getrlimit(RLIMIT_FSIZE, &limit) == 0 && limit.rlim_cur <= strlen(text))
        return EFBIG; /* to try would raise SIGXFSZ */
    int fd = openat(folder_fd, name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, DEFFILEMODE);
    if (fd < 0)
        return errno;
    int reason = dprintf(fd, "%s\n", text) < 0 || fsync(fd) != 0 ? errno : 0;
    return close(fd) != 0 ? errno : reason;
}

/* Returns an errno value. */
static int move_into_place(int folder_fd, const char *temporary, const char *name)
{
    if (renameat(folder_fd, temporary, folder_fd, name) == 0)
        return 0;
    int reason = errno;
    /* NFS repeats a request whose answer was lost, and the repeat finds its work done. */
    return reason == ENOENT && faccessat(folder_fd, name, F_OK, 0) == 0 ? 0 : reason;
}

struct error *folder_put(const struct folder *folder, const char *name, const char *text)
{
    /* Random, since process ids repeat across hosts, and host names across containers. */
    char temporary[sizeof TEMPORARY_PREFIX + TEMPORARY_DIGITS] = TEMPORARY_PREFIX;
    random_name_fill(temporary + strlen(TEMPORARY_PREFIX), TEMPORARY_DIGITS);
    int reason = write_file(folder->fd, temporary, text);
    if (reason == 0)
        reason = move_into_place(folder->fd, temporary, name);
    if (reason == 0)
        return NULL;
    unlinkat(folder->fd, temporary, 0);
    return error_cure(error_os(MPI_ERR_IO, reason, "cannot write in %.500s", folder->path),
                      "set KEEL_STATE_DIR to a directory with room, in which you may write");
}

/* It is part of the format. */
uint64_t folder_digest(const char *text)
{
    return hash_of_text(text);
}

struct file_name folder_name_incident(uint64_t node_digest, uint64_t identity_digest)
{
    struct file_name name;
    snprintf(name.text, sizeof name.text, "%016" PRIx64 "-%016" PRIx64 ".json", node_digest, identity_digest);
    return name;
}

bool folder_read_node_digest(const char *name, uint64_t *node_digest)
{
    char *end = NULL;
    *node_digest = strtoull(name, &end, 16);
    return end == name + DIGEST_DIGITS && *end == '-';
}

bool folder_is_incident(const char *name)
{
    const char *extension = strrchr(name, '.');
    return name[0] != '.' && extension && strcmp(extension, ".json") == 0;
}

bool folder_is_temporary(const char *name)
{
    return strncmp(name, TEMPORARY_PREFIX, strlen(TEMPORARY_PREFIX)) == 0;
}
