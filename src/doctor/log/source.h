/* source.h - the bytes of a log, from a file or standard input, gzipped or not. */
#pragma once

#include <stddef.h>
#include <zlib.h>

#include "base/error.h"

/* Far more than zlib's own buffer, so that zlib inflates straight into `block`. */
enum { LOG_BLOCK = 65536 };

struct log_source {
    gzFile file;
    const char *name;
    const char *damage; /* why an archive ended early, or NULL */
    size_t length;      /* of `block`; 0 at the end */
    unsigned char block[LOG_BLOCK];
};

/* "-" is standard input. `path` must outlast the source. */
struct error *log_source_open(struct log_source *source, const char *path);
struct error *log_source_read(struct log_source *source);
void log_source_close(struct log_source *source);
