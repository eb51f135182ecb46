#include "doctor/history/incident_file.h"

#include <errno.h>
#include <fcntl.h>
#include <jansson.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/memory.h"
#include "base/numbers.h"
#include "base/shortage.h"
#include "base/text.h"
#include "doctor/history/node_name.h"
#include "doctor/report.h"

enum { FORMAT_VERSION = 1, LONGEST_FILE = 64 * KIB, LONGEST_TEXT = 1000 };

static json_t *bounded_text(const char *text)
{
    char start[LONGEST_TEXT + 1];
    snprintf(start, sizeof start, "%s", text ? text : "");
    return start[0] ? report_json_text(start) : json_string("");
}

char *incident_file_text(const struct incident *incident)
{
    json_t *object = json_object();
    json_object_set_new(object, "version", json_integer(FORMAT_VERSION));
    json_object_set_new(object, "node", json_string(incident->node));
    json_object_set_new(object, "time", json_integer(incident->time));
    json_object_set_new(object, "cause", bounded_text(incident->cause));
    json_object_set_new(object, "detail", bounded_text(incident->detail));
    json_object_set_new(object, "source", bounded_text(incident->source));
    json_object_set_new(object, "identity", json_string(incident->identity));
    char *text = json_dumps(object, JSON_INDENT(2));
    memory_required(text);
    json_decref(object);
    return text;
}

PRINTF_LIKE(3) static void reject(struct incident_file *file, enum file_state state, const char *format, ...)
{
    file->state = state;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(file->problem, sizeof file->problem, format, arguments);
    va_end(arguments);
}

static char *printable_copy(const char *text)
{
    char *copy = memory_string(text);
    text_make_printable(copy);
    return copy;
}

static void take_fields(struct incident_file *file, json_t *object)
{
    static const char *const known[] = {"version", "node", "time", "cause", "identity", "detail", "source"};
    struct incident found = {.detail = "", .source = ""};
    json_int_t seconds = 0;
    json_error_t error;
    if (json_unpack_ex(object, &error, 0, "{s:s, s:I, s:s, s:s, s?s, s?s}", "node", &found.node, "time",
                       &seconds, "cause", &found.cause, "identity", &found.identity, "detail", &found.detail,
                       "source", &found.source) != 0) {
        reject(file, FILE_DAMAGED, "it is damaged (%s)", error.text);
        return;
    }
    if (!node_name_is_valid(found.node)) {
        reject(file, FILE_DAMAGED, "it is damaged (its node is not a host name)");
        return;
    }
    /* An incident from a clock that ran ahead must age too. */
    bool is_from_future = seconds > file->modified_at + DAY_SECONDS;
    file->incident = (struct incident){.node = memory_string(found.node),
                                       .cause = printable_copy(found.cause),
                                       .detail = printable_copy(found.detail),
                                       .source = printable_copy(found.source),
                                       .identity = printable_copy(found.identity),
                                       .time = is_from_future ? file->modified_at : seconds};
    for (size_t i = 0; i < COUNT_OF(known); i++)
        json_object_del(object, known[i]);
    file->has_unknown_fields = json_object_size(object) > 0;
}

static void parse(struct incident_file *file, const char *bytes, size_t length)
{
    json_error_t error;
    json_t *object = json_loadb(bytes, length, 0, &error);
    json_int_t version = json_integer_value(json_object_get(object, "version"));
    if (!object)
        reject(file, FILE_DAMAGED, "it is damaged (line %d: %s)", error.line, error.text);
    else if (version > FORMAT_VERSION)
        reject(file, FILE_FOREIGN, "it has version %lld, which takes a later Keel", version);
    else if (version < FORMAT_VERSION)
        reject(file, FILE_DAMAGED, "it is damaged (it has no version)");
    else
        take_fields(file, object);
    json_decref(object);
}

static void reject_unread(struct incident_file *file, int reason)
{
    bool is_gone = reason == ENOENT || reason == ESTALE;
    reject(file, is_gone ? FILE_GONE : FILE_FOREIGN, "it cannot be read (%s)", strerror(reason));
    if (shortage_of(reason))
        *file = (struct incident_file){.state = FILE_REFUSED, .reason = reason};
}

struct error *incident_file_refusal(const struct incident_file *file, const struct folder *folder)
{
    if (file->state != FILE_REFUSED)
        return NULL;
    return error_os(MPI_ERR_IO, file->reason, "cannot read the history in %.500s", folder->path);
}

static void read_open_file(struct incident_file *file, int fd)
{
    struct stat status;
    char bytes[LONGEST_FILE + 1];
    ssize_t length = fstat(fd, &status) == 0 ? pread(fd, bytes, sizeof bytes, 0) : -1;
    if (length < 0) {
        reject_unread(file, errno);
    } else if (length > LONGEST_FILE) {
        reject(file, FILE_FOREIGN, "it has over %s", text_size(LONGEST_FILE).text);
    } else {
        file->modified_at = status.st_mtime;
        parse(file, bytes, length);
    }
}

struct incident_file incident_file_read(const struct folder *folder, const char *name)
{
    struct incident_file file = {.state = FILE_GOOD};
    int fd = openat(folder->fd, name, O_RDONLY | O_NONBLOCK | O_CLOEXEC); /* a named pipe must not stall us */
    if (fd < 0) {
        reject_unread(&file, errno);
        return file;
    }
    read_open_file(&file, fd);
    close(fd);
    return file;
}

void incident_clear(struct incident *incident)
{
    free((char *)incident->node);
    free((char *)incident->cause);
    free((char *)incident->detail);
    free((char *)incident->source);
    free((char *)incident->identity);
    *incident = (struct incident){0};
}
