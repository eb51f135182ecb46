#include "doctor/history/removal.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/numbers.h"
#include "doctor/history/incident_file.h"
#include "doctor/history/node_set.h"

/* An empty file, last modified when pruning last began. */
#define STAMP ".pruned"

/* Gives the earlier of our time and the file server's, so that one wrong clock cannot empty the history. */
static bool renew_stamp(const struct folder *folder, time_t *now)
{
    int flags = O_WRONLY | O_CREAT | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC;
    int fd = openat(folder->fd, STAMP, flags, DEFFILEMODE);
    /* In a shared history it may be another user's. */
    if (fd < 0 && errno == EACCES && unlinkat(folder->fd, STAMP, 0) == 0)
        fd = openat(folder->fd, STAMP, flags, DEFFILEMODE);
    if (fd < 0)
        return false;
    struct stat status;
    bool is_renewed = futimens(fd, NULL) == 0 && fstat(fd, &status) == 0;
    if (is_renewed)
        *now = smaller(time(NULL), status.st_mtime);
    close(fd);
    return is_renewed;
}

static bool is_abandoned(const struct folder *folder, const char *name, time_t now)
{
    struct stat status;
    return fstatat(folder->fd, name, &status, 0) == 0 && status.st_mtime < now - DAY_SECONDS;
}

static bool is_spent(const struct folder *folder, const char *name, time_t now)
{
    struct incident_file file = incident_file_read(folder, name);
    time_t happened_at = file.incident.time;
    incident_clear(&file.incident);
    if (file.state == FILE_DAMAGED)
        return incident_has_aged(file.modified_at, now);
    return file.state == FILE_GOOD && !file.has_unknown_fields && incident_has_aged(happened_at, now);
}

static void sweep(struct folder *folder)
{
    time_t now = 0;
    if (!renew_stamp(folder, &now))
        return;
    for (const char *name = folder_next(folder); name; name = folder_next(folder)) {
        if ((folder_is_temporary(name) && is_abandoned(folder, name, now)) ||
            (folder_is_incident(name) && is_spent(folder, name, now)))
            unlinkat(folder->fd, name, 0);
    }
}

static bool was_pruned_lately(const struct folder *folder)
{
    struct stat status;
    return fstatat(folder->fd, STAMP, &status, 0) == 0 && llabs(time(NULL) - status.st_mtime) < DAY_SECONDS;
}

static void prune(bool only_daily)
{
    struct folder folder;
    error_free(folder_open(&folder));
    if (folder.entries && !(only_daily && was_pruned_lately(&folder)))
        sweep(&folder);
    folder_close(&folder);
}

void history_prune(void)
{
    prune(false);
}

void history_prune_daily(void)
{
    prune(true);
}

static struct error *forget_file(const struct folder *folder, const char *name, const struct node_set *nodes,
                                 int *removed)
{
    struct incident_file file = incident_file_read(folder, name);
    bool is_meant = file.state == FILE_GOOD && node_set_has(nodes, file.incident.node);
    bool did_count = !incident_has_aged(file.incident.time, time(NULL));
    incident_clear(&file.incident);
    if (!is_meant)
        return incident_file_refusal(&file, folder);
    if (unlinkat(folder->fd, name, 0) != 0 && errno != ENOENT)
        return error_os(MPI_ERR_IO, errno, "cannot remove %.400s/%s", folder->path, name);
    *removed += did_count;
    return NULL;
}

struct error *history_forget(const char *const names[], int count, int *removed)
{
    struct folder folder;
    struct error *error = folder_open(&folder);
    struct node_set nodes = node_set_make(names, count);
    for (const char *name = folder_next(&folder); name; name = folder_next(&folder)) {
        if (folder_is_incident(name))
            error = error_first(error, forget_file(&folder, name, &nodes, removed));
    }
    node_set_clear(&nodes);
    folder_close(&folder);
    return error;
}
