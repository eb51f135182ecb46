/* text_file.h - reading a file that a person wrote, line by line. */
#pragma once

#include "base/error.h"

struct text_file {
    const char *path;
    char *text; /* the lines lie in it; the caller frees it, after an error too */
    char *unread;
    int line_number; /* of the line last returned */
};

/* `kind` is for messages, such as "host file". */
struct error *text_file_read(const char *path, const char *kind, struct text_file *file);

/* The next line, less its ending and any byte-order mark, or NULL. The caller may change it. */
char *text_file_next_line(struct text_file *file);

/* Puts the path and the line's number before the message of an error, which may be NULL. */
struct error *text_file_locate(const struct text_file *file, struct error *error);
