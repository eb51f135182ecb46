#include "launch/agent/values.h"

#include <libelf.h>

#include "launch/agent/node.h"

static struct keystore own;

int values_home_of(const char *key)
{
    return (int)(elf_gnu_hash(key) % this_node.plan.nodes.node_count);
}

void values_put(int home, const char *key, const void *bytes, size_t length)
{
    keystore_put(&own, key, bytes, length);
}

void values_get(int home, const char *key, void (*on_value)(const struct value *value, void *context),
                void *context)
{
    on_value(keystore_get(&own, key), context);
}

void values_fence(void (*on_passed)(void))
{
    on_passed();
}
