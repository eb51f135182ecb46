/* keystore.h - values by name. A zeroed store is empty. */
#pragma once

#include <stddef.h>

struct keystore {
    void *pairs; /* a search tree */
};

struct value {
    size_t length;
    char *bytes; /* followed by a terminator */
};

/* Copies both. A later value replaces an earlier one. */
void keystore_put(struct keystore *store, const char *key, const void *bytes, size_t length);

/* NULL for an unknown key. Valid until the store is changed. */
const struct value *keystore_get(const struct keystore *store, const char *key);

void keystore_clear(struct keystore *store);
