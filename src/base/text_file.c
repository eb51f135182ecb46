#include "base/text_file.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

#include "base/memory.h"
#include "base/numbers.h"

enum { LARGEST_FILE = 64 * MIB };

static const char BYTE_ORDER_MARK[] = "\xef\xbb\xbf";

static struct error *read_stream(FILE *stream, const char *kind, struct text_file *file)
{
    size_t length = 0;
    for (size_t room = 4 * KIB; !feof(stream); room = smaller(2 * (int64_t)room, LARGEST_FILE + 1)) {
        file->text = memory_resize(file->text, room + 1, 1);
        length += fread(file->text + length, 1, room - length, stream);
        file->text[length] = '\0';
        if (ferror(stream))
            return error_os(MPI_ERR_ARG, errno, "cannot read the %s %.300s", kind, file->path);
        if (strlen(file->text) < length)
            return error_cure(
                error_new(MPI_ERR_ARG, "%.300s is not a %s: it holds NUL bytes", file->path, kind),
                "save it as plain text, in ASCII or UTF-8");
        if (length > LARGEST_FILE)
            return error_new(MPI_ERR_ARG, "%.300s is not a %s: it has over %d MiB", file->path, kind,
                             LARGEST_FILE / MIB);
    }
    file->unread = file->text;
    return NULL;
}

struct error *text_file_read(const char *path, const char *kind, struct text_file *file)
{
    *file = (struct text_file){.path = path};
    FILE *stream = fopen(path, "re");
    if (!stream)
        return error_os(MPI_ERR_ARG, errno, "cannot read the %s %.300s", kind, path);
    struct error *error = read_stream(stream, kind, file);
    fclose(stream);
    return error;
}

char *text_file_next_line(struct text_file *file)
{
    char *line = file->unread;
    if (*line == '\0')
        return NULL;
    char *end = line + strcspn(line, "\r\n");
    file->unread = end + (*end == '\r');
    file->unread += *file->unread == '\n';
    *end = '\0';
    file->line_number++;
    /* Files that were joined have a mark in the middle too. */
    return strncmp(line, BYTE_ORDER_MARK, strlen(BYTE_ORDER_MARK)) == 0 ? line + strlen(BYTE_ORDER_MARK)
                                                                        : line;
}

struct error *text_file_locate(const struct text_file *file, struct error *error)
{
    return error_within(error, "%.300s, line %d", file->path, file->line_number);
}
