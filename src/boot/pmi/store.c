#include "boot/pmi/store.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/numbers.h"
#include "boot/service.h"

/* A value is cut into pieces. Each is one of these letters, and then its bytes in hexadecimal. */
enum { MORE_FOLLOWS = 'm', LAST_PIECE = 'z' };

static void name_piece(char key[STORE_KEY_BYTES], int rank, const char *name, int piece)
{
    snprintf(key, STORE_KEY_BYTES, "keel-%d-%s-%d", rank, name, piece);
}

struct error *store_put(const struct store *store, const char *name, const void *value, int bytes)
{
    const unsigned char *next = value;
    for (int piece = 0;; piece++) {
        int count = (int)smaller(bytes, (store->text_bytes - 2) / 2);
        bytes -= count;
        char text[STORE_TEXT_BYTES] = {bytes > 0 ? MORE_FOLLOWS : LAST_PIECE};
        for (int i = 0; i < count; i++)
            snprintf(&text[1 + 2 * i], sizeof "ff", "%02x", *next++);

        char key[STORE_KEY_BYTES];
        name_piece(key, store->rank, name, piece);
        struct error *error = store->put(key, text);
        if (error || bytes == 0)
            return error;
    }
}

static bool is_piece(const char *text)
{
    if (text[0] != MORE_FOLLOWS && text[0] != LAST_PIECE)
        return false;
    size_t digits = strspn(text + 1, "0123456789abcdef");
    return text[1 + digits] == '\0' && digits % 2 == 0 && (digits > 0 || text[0] == LAST_PIECE);
}

struct error *store_get(const struct store *store, int rank, const char *name, void *value, int *bytes)
{
    unsigned char *out = value;
    int room = *bytes;
    *bytes = 0;
    for (int piece = 0;; piece++) {
        char key[STORE_KEY_BYTES];
        name_piece(key, rank, name, piece);
        const char *text = NULL;
        struct error *error = store->get(rank, key, &text);
        if (error)
            return error;
        if (!is_piece(text))
            return service_failure("the launcher has damaged the value '%s' of rank %d", name, rank);

        int count = (int)strlen(text + 1) / 2;
        if (count > room - *bytes)
            return service_failure("the value '%s' of rank %d is longer than %d bytes", name, rank, room);
        for (const char *digits = text + 1; count > 0; digits += 2, count--)
            out[(*bytes)++] = strtol((char[]){digits[0], digits[1], '\0'}, NULL, 16);
        if (text[0] == LAST_PIECE)
            return NULL;
    }
}
