/* journal.h - frames that have been sent, kept in order in case the relay that took them is lost. */
#pragma once

#include <stddef.h>

#include "launch/protocol.h"

struct journal_entry {
    struct journal_entry *next;
    enum frame_kind kind;
    size_t length;
    char body[];
};

/* A zeroed one is empty. */
struct journal {
    struct journal_entry *first, *last;
    int64_t count;
};

struct journal_entry *journal_add(struct journal *journal, enum frame_kind kind, const void *body,
                                  size_t length);
void journal_drop_first(struct journal *journal);

/* Drops the entries of that kind whose bodies begin with these bytes. */
void journal_drop_matches(struct journal *journal, enum frame_kind kind, const void *start, size_t length);

/* The entry that has `skipped` before it, or NULL. */
const struct journal_entry *journal_after(const struct journal *journal, int64_t skipped);
