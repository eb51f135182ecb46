/* clean.h - turns a log's bytes into the plain text that scan.h describes, a block at a time. */
#pragma once

#include <stddef.h>
#include <stdint.h>

struct log_cleaner {
    uint64_t moves[256]; /* by byte: the state that follows each state, packed */
    char shown[256];     /* by byte: what is written if it is kept */
    unsigned state;
};

void log_cleaner_init(struct log_cleaner *cleaner);

/* Adds what is kept of `bytes` to text[0..length), which has room for `count` more, and returns the new
 * length. That may be less than the old one: a line break removes the blanks before it. */
size_t log_clean(struct log_cleaner *cleaner, const unsigned char *bytes, size_t count, char *text,
                 size_t length);
