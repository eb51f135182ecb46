#include "mpi/attribute/attribute.h"

#include <search.h>
#include <stdlib.h>

#include "base/list.h"
#include "base/memory.h"
#include "mpi/attribute/keyval.h"
#include "mpi/attribute/turns.h"
#include "mpi/errors/errcode.h"

struct attribute {
    struct list link;
    struct keyval *key; /* a reference */
    void *value;
    bool is_integer; /* it was set from Fortran, and C sees its address */
    bool is_leaving; /* its delete callback is running, and nobody else may remove it */
};

struct attributes {
    struct list in_order; /* of being set; never empty */
    void *index;          /* a tsearch() tree, by key */
    size_t count;
};

static int by_key(const void *left, const void *right)
{
    uintptr_t a = (uintptr_t)((const struct attribute *)left)->key;
    uintptr_t b = (uintptr_t)((const struct attribute *)right)->key;
    return (a > b) - (a < b);
}

static struct attribute *find(const struct attributes *attributes, struct keyval *key)
{
    struct attribute wanted = {.key = key};
    struct attribute **node = attributes ? tfind(&wanted, &attributes->index, by_key) : NULL;
    return node ? *node : NULL;
}

static void add(struct attributes **attributes, struct keyval *key, void *value, bool is_integer)
{
    if (!*attributes) {
        *attributes = memory_zeroed(1, sizeof **attributes);
        list_init(&(*attributes)->in_order);
    }
    struct attribute *attribute = memory_alloc(sizeof *attribute);
    *attribute = (struct attribute){.key = key, .value = value, .is_integer = is_integer};
    object_retain(&key->object);
    list_append(&(*attributes)->in_order, &attribute->link);
    memory_required(tsearch(attribute, &(*attributes)->index, by_key));
    (*attributes)->count++;
}

static void forget(struct attributes **attributes, struct attribute *attribute)
{
    tdelete(attribute, &(*attributes)->index, by_key);
    list_remove(&attribute->link);
    object_release(&attribute->key->object);
    free(attribute);
    if (--(*attributes)->count == 0) {
        free(*attributes);
        *attributes = NULL;
    }
}

static struct attribute *newest(const struct attributes *attributes)
{
    return CONTAINER_OF(attributes->in_order.prev, struct attribute, link);
}

static void *seen_by_c(struct attribute *attribute)
{
    return attribute->is_integer ? &attribute->value : attribute->value;
}

static void *seen_by_callbacks(struct attribute *attribute)
{
    return attribute->key->callbacks.takes_integers ? attribute->value : seen_by_c(attribute);
}

static struct error *announce_deletion(struct object *owner, struct attribute *attribute)
{
    struct keyval *key = attribute->key;
    if (!key->callbacks.invoke_delete || attribute->is_leaving)
        return NULL;
    attribute->is_leaving = true;
    struct turn *turn = turn_begin(owner, key);
    int code = key->callbacks.invoke_delete(key, owner, seen_by_callbacks(attribute));
    turn_end(turn);
    attribute->is_leaving = false;
    return errcode_from_callback(code, "attribute delete function");
}

static struct error *set(struct object *owner, struct attributes **attributes, struct keyval *key,
                         void *value, bool is_integer)
{
    struct error *error = keyval_check_writable(key, owner->kind);
    if (error)
        return error;
    turn_await(owner, key);
    struct attribute *attribute = find(*attributes, key);
    if (!attribute) {
        add(attributes, key, value, is_integer);
        return NULL;
    }
    error = announce_deletion(owner, attribute);
    if (error)
        return error;
    attribute->value = value;
    attribute->is_integer = is_integer;
    list_remove(&attribute->link);
    list_append(&(*attributes)->in_order, &attribute->link);
    return NULL;
}

struct error *attribute_set(struct object *owner, struct attributes **attributes, struct keyval *key,
                            void *value)
{
    return set(owner, attributes, key, value, false);
}

struct error *attribute_set_integer(struct object *owner, struct attributes **attributes, struct keyval *key,
                                    intptr_t value)
{
    return set(owner, attributes, key, (void *)value, true);
}

struct error *attribute_get(struct object *owner, struct attributes **attributes, struct keyval *key,
                            void **value, bool *found)
{
    struct attribute *attribute = find(*attributes, key);
    *found = attribute != NULL;
    if (attribute)
        *value = seen_by_c(attribute);
    return keyval_check_kind(key, owner->kind);
}

struct error *attribute_get_integer(struct object *owner, struct attributes **attributes, struct keyval *key,
                                    intptr_t *value, bool *found)
{
    const struct attribute *attribute = find(*attributes, key);
    *found = attribute != NULL;
    if (attribute)
        *value = (intptr_t)attribute->value;
    return keyval_check_kind(key, owner->kind);
}

struct error *attribute_delete(struct object *owner, struct attributes **attributes, struct keyval *key)
{
    struct error *error = keyval_check_writable(key, owner->kind);
    turn_await(owner, key);
    struct attribute *attribute = find(*attributes, key);
    if (error || !attribute || attribute->is_leaving)
        return error;
    error = announce_deletion(owner, attribute);
    if (!error)
        forget(attributes, attribute);
    return error;
}

struct error *attributes_clear(struct object *owner, struct attributes **attributes)
{
    turn_await(owner, NULL);
    while (*attributes) {
        struct attribute *attribute = newest(*attributes);
        if (attribute->is_leaving)
            return error_new(MPI_ERR_OTHER, "an attribute's delete function frees the object that it is on");
        struct error *error = announce_deletion(owner, attribute);
        if (error)
            return error;
        forget(attributes, attribute);
    }
    return NULL;
}

static struct error *pass_on(struct object *owner, struct attribute *attribute, struct attributes **inherited)
{
    struct keyval *key = attribute->key;
    if (!key->callbacks.invoke_copy)
        return NULL;
    struct attribute original = *attribute; /* the callback may delete it */
    void *value = seen_by_callbacks(attribute);
    void *copy = NULL;
    int is_inherited = 0;
    struct turn *turn = turn_begin(owner, key);
    int code = key->callbacks.invoke_copy(key, owner, value, &copy, &is_inherited);
    turn_end(turn);
    if (code == MPI_SUCCESS && is_inherited && copy == value)
        add(inherited, key, original.value, original.is_integer);
    else if (code == MPI_SUCCESS && is_inherited)
        add(inherited, key, copy, original.is_integer && key->callbacks.takes_integers);
    return errcode_from_callback(code, "attribute copy function");
}

/* References to the keys, which stay put while callbacks change the attributes. */
static struct keyval **hold_keys(const struct attributes *attributes)
{
    struct keyval **keys = memory_zeroed(attributes->count, sizeof *keys);
    const struct list *link = attributes->in_order.next;
    for (size_t i = 0; i < attributes->count; i++, link = link->next) {
        keys[i] = CONTAINER_OF(link, struct attribute, link)->key;
        object_retain(&keys[i]->object);
    }
    return keys;
}

struct error *attributes_copy(struct object *owner, struct attributes **attributes, struct object *heir,
                              struct attributes **inherited)
{
    if (!*attributes)
        return NULL;
    size_t count = (*attributes)->count;
    struct keyval **keys = hold_keys(*attributes);
    struct error *error = NULL;
    for (size_t i = 0; i < count; i++) {
        turn_await(owner, keys[i]);
        struct attribute *attribute = find(*attributes, keys[i]);
        if (attribute && !error)
            error = pass_on(owner, attribute, inherited);
        object_release(&keys[i]->object);
    }
    free(keys);

    while (error && *inherited) {
        struct attribute *attribute = newest(*inherited);
        error = error_first(error, announce_deletion(heir, attribute));
        forget(inherited, attribute);
    }
    return error;
}
