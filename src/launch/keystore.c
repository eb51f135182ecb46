#include "launch/keystore.h"

#include <search.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"

struct pair {
    char *key;
    struct value value;
};

static int compare_keys(const void *a, const void *b)
{
    return strcmp(((const struct pair *)a)->key, ((const struct pair *)b)->key);
}

static struct pair *find(const struct keystore *store, const char *key)
{
    struct pair **found = tfind(&(struct pair){.key = (char *)key}, &store->pairs, compare_keys);
    return found ? *found : NULL;
}

void keystore_put(struct keystore *store, const char *key, const void *bytes, size_t length)
{
    struct pair *pair = find(store, key);
    if (!pair) {
        pair = memory_zeroed(1, sizeof *pair);
        pair->key = memory_string(key);
        memory_required(tsearch(pair, &store->pairs, compare_keys));
    }
    free(pair->value.bytes);
    pair->value = (struct value){length, memory_zeroed(length + 1, 1)};
    if (length > 0)
        memcpy(pair->value.bytes, bytes, length);
}

const struct value *keystore_get(const struct keystore *store, const char *key)
{
    const struct pair *pair = find(store, key);
    return pair ? &pair->value : NULL;
}

static void free_pair(void *item)
{
    struct pair *pair = item;
    free(pair->key);
    free(pair->value.bytes);
    free(pair);
}

void keystore_clear(struct keystore *store)
{
    tdestroy(store->pairs, free_pair);
    store->pairs = NULL;
}
