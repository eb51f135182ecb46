/* store.h - the values of exchange.h, kept in one of PMI's stores of short strings. */
#pragma once

#include "base/error.h"

enum {
    STORE_KEY_BYTES = 64,
    STORE_TEXT_BYTES = 1024, /* the most that is ever put under one key, with its terminator */
};

struct store {
    int rank;
    int text_bytes; /* the launcher's limit, with the terminator: from 4 to STORE_TEXT_BYTES */
    struct error *(*put)(const char *key, const char *text);
    /* `owner` is the rank that put the text, which stays valid until the next call. */
    struct error *(*get)(int owner, const char *key, const char **text);
};

struct error *store_put(const struct store *store, const char *name, const void *value, int bytes);
struct error *store_get(const struct store *store, int rank, const char *name, void *value, int *bytes);
