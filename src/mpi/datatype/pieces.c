#include "mpi/datatype/pieces.h"

#include "datatype/cursor.h"
#include "mpi/datatype/description.h"

void pieces_count(const struct datatype *type, int64_t most_bytes, int64_t *count, int64_t *bytes)
{
    *count = *bytes = 0;
    if (type->size == 0)
        return;
    struct cursor cursor;
    cursor_init(&cursor, type, 1, 0);
    while (*bytes < type->size) {
        struct run run = cursor_next_run(&cursor, type->size - *bytes);
        if (most_bytes >= 0 && *bytes + run.length > most_bytes)
            return;
        *bytes += run.length;
        ++*count;
    }
}

void pieces_list(struct datatype *type, int64_t first, struct iovec *pieces, int64_t room, int64_t *count)
{
    *count = 0;
    if (type->size == 0)
        return;
    /* A long list is asked for page by page, and runs cannot be found by their number. */
    struct description *description = description_of(type);
    bool goes_on = description->next_piece.number <= first && description->next_piece.position < type->size;
    int64_t number = goes_on ? description->next_piece.number : 0;
    struct cursor cursor;
    cursor_init(&cursor, type, 1, goes_on ? description->next_piece.position : 0);
    for (; cursor.position < type->size && *count < room; number++) {
        struct run run = cursor_next_run(&cursor, type->size - cursor.position);
        if (number >= first)
            pieces[(*count)++] = (struct iovec){(void *)run.offset, run.length};
    }
    description->next_piece.number = number;
    description->next_piece.position = cursor.position;
}
