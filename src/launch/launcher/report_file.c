#include "launch/launcher/report_file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/memory.h"
#include "launch/format.h"

static int file = -1;
static const char *file_path;

struct error *report_file_open(const char *path)
{
    /* Appending, since the file may be /dev/stdout, where the job's output comes first. */
    file = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_APPEND | O_CLOEXEC, 0666);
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
