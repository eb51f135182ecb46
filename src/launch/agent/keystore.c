#include "launch/agent/keystore.h"

#include <errno.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"

struct pair {
    const char *key;
    char *value;
};

static void *pairs; /* a search tree */

static int compare_keys(const void *a, const void *b)
{
    return strcmp(((const struct pair *)a)->key, ((const struct pair *)b)->key);
}

static struct pair *find(const char *key)
{
    struct pair **found = tfind(&(struct pair){.key = key}, &pairs, compare_keys);
    return found ? *found : NULL;
}

void keystore_put(const char *key, const char *value)
{
    struct pair *pair = find(key);
    if (!pair) {
        pair = memory_zeroed(1, sizeof *pair);
        pair->key = memory_string(key);
        if (!tsearch(pair, &pairs, compare_keys))
            error_die(error_os(MPI_ERR_NO_MEM, ENOMEM, "cannot store a PMI key"));
    }
    free(pair->value);
    pair->value = memory_string(value);
}

const char *keystore_get(const char *key)
{
    const struct pair *pair = find(key);
    return pair ? pair->value : NULL;
}
