#include "launch/launcher/report_file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/memory.h"
#include "launch/format.h"

static int file = -1;
static const char *file_path;

/* A path such as /dev/stdout may lead to the job's log, which must be neither emptied nor overwritten. */
static int open_emptied(const char *path)
{
    struct stat named;
    struct stat stream;
    for (int fd = STDOUT_FILENO; fd <= STDERR_FILENO; fd++) {
        if (stat(path, &named) == 0 && fstat(fd, &stream) == 0 && named.st_dev == stream.st_dev &&
            named.st_ino == stream.st_ino)
            return fcntl(fd, F_DUPFD_CLOEXEC, 0);
    }
    return open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
}

struct error *report_file_open(const char *path)
{
    file = open_emptied(path);
    file_path = path;
    if (file >= 0)
        return NULL;
    return error_cure(error_os(MPI_ERR_ARG, errno, "cannot write the report to '%.400s'", path),
                      "give --report a file in a directory that exists and that you may write to");
}

int report_file_write(const struct report *report, int status)
{
    if (file < 0)
        return status;
    json_t *object = report_json(report);
    json_object_set_new(object, "status", json_integer(status));
    char *text = json_dumps(object, 0);
    memory_required(text);
    bool is_written = dprintf(file, "%s\n", text) >= 0 && close(file) == 0;
    if (!is_written)
        format_line("keel: cannot write the report to '%.400s': %s", file_path, strerror(errno));
    free(text);
    json_decref(object);
    file = -1;
    return is_written || status != 0 ? status : 1;
}
