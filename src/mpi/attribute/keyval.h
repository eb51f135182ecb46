/* keyval.h - the keys of attributes.
 *
 * Lifetime: a key that the program has freed keeps its handle until its last attribute is deleted.
 */
#pragma once

#include <stdbool.h>

#include "base/error.h"
#include "base/object.h"

struct keyval;

/* A function of the program's, and the binding's way of calling it. With no `invoke`, nothing is copied. */
struct copy_callback {
    void (*function)(void);
    int (*invoke)(struct keyval *key, struct object *owner, void *value, void **copy, bool *is_inherited);
};

/* Likewise. With no `invoke`, a value is just forgotten. */
struct delete_callback {
    void (*function)(void);
    int (*invoke)(struct keyval *key, struct object *owner, void *value);
};

struct keyval {
    struct object object;
    enum object_kind owner_kind;
    struct copy_callback on_copy;
    struct delete_callback on_delete;
    void *extra_state;
    bool is_freed;
};

/* Makes the keys of the predefined attributes known. Part of MPI_Init. */
void keyval_setup(void);

/* The value of a predefined attribute, in the standard ABI. Every communicator has them all. */
int keyval_predefined_value(const struct keyval *key);

void keyval_create(const struct copy_callback *on_copy, const struct delete_callback *on_delete,
                   struct keyval **key, void *extra_state, enum object_kind owner_kind);

/* Sets `key` to NULL. */
struct error *keyval_free(struct keyval **key, enum object_kind owner_kind);

/* Whether the key serves objects of this kind and, for the second, whether the program may change it. */
struct error *keyval_check_kind(const struct keyval *key, enum object_kind owner_kind);
struct error *keyval_check_writable(const struct keyval *key, enum object_kind owner_kind);
