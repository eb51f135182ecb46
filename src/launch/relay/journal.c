#include "launch/relay/journal.h"

#include <stdlib.h>
#include <string.h>

#include "base/memory.h"

struct journal_entry *journal_add(struct journal *journal, enum frame_kind kind, const void *body,
                                  size_t length)
{
    struct journal_entry *entry = memory_alloc(sizeof *entry + length);
    *entry = (struct journal_entry){.kind = kind, .length = length};
    if (length > 0)
        memcpy(entry->body, body, length);
    if (journal->count++ == 0)
        journal->first = entry;
    else
        journal->last->next = entry;
    journal->last = entry;
    return entry;
}

void journal_drop_first(struct journal *journal)
{
    struct journal_entry *entry = journal->first;
    journal->first = entry->next;
    journal->count--;
    free(entry);
}

void journal_drop_matches(struct journal *journal, enum frame_kind kind, const void *start, size_t length)
{
    for (struct journal_entry **place = &journal->first; *place;) {
        struct journal_entry *entry = *place;
        if (entry->kind == kind && entry->length >= length && memcmp(entry->body, start, length) == 0) {
            *place = entry->next;
            journal->count--;
            free(entry);
        } else {
            journal->last = entry;
            place = &entry->next;
        }
    }
}

const struct journal_entry *journal_after(const struct journal *journal, int64_t skipped)
{
    const struct journal_entry *entry = journal->first;
    for (; entry && skipped > 0; skipped--)
        entry = entry->next;
    return entry;
}
