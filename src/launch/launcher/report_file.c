#include "launch/launcher/report_file.h"

#include <elf.h>
#include <errno.h>
#include <fcntl.h>
#include <stddef.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <unistd.h>

#include "base/memory.h"
#include "base/numbers.h"
#include "launch/format.h"

static int file = -1;
static const char *file_path;
static pid_t owner;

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

/* By its first bytes, since some file systems call every file executable. */
static bool is_program(const char *path)
{
    struct stat named;
    if (stat(path, &named) != 0 || !S_ISREG(named.st_mode))
        return false;
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return false;
    char start[SELFMAG];
    bool is_whole = read(fd, start, sizeof start) == sizeof start;
    close(fd);
    return is_whole && (memcmp(start, ELFMAG, SELFMAG) == 0 || memcmp(start, "#!", 2) == 0);
}

static void *take_from_reserve(size_t bytes)
{
    static max_align_t reserve[1024];
    static size_t used;
    size_t first = used;
    used += bytes / sizeof *reserve + 1;
    return used <= COUNT_OF(reserve) ? &reserve[first] : NULL;
}

static void leave_in_reserve(void *memory)
{
}

/* For a launcher that cannot go on, and may have no memory left. */
static void write_last_error(const struct error *error)
{
    if (file < 0 || getpid() != owner)
        return;
    json_set_alloc_funcs(take_from_reserve, leave_in_reserve);
    json_t *object = json_pack("{s:s, s:s, s:n, s:n, s:s, s:s?, s:[], s:i}", "cause",
                               error->cause[0] ? error->cause : "launch-failed", "certainty", "certain",
                               "node", "rank", "summary", error->message, "cure",
                               error->cure[0] ? error->cure : NULL, "evidence", "status", 1);
    char *text = json_dumps(object, 0);
    if (!text || writev(file, (struct iovec[]){{text, strlen(text)}, {"\n", 1}}, 2) < 0)
        format_line("keel: cannot write the report to '%.400s'", file_path);
}

struct error *report_file_open(const char *path)
{
    if (is_program(path))
        return error_cure(error_new(MPI_ERR_ARG, "the report would overwrite the program '%.400s'", path),
                          "put the name of a file for the report after --report");
    owner = getpid();
    error_on_death(write_last_error);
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
