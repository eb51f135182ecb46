/* keyval.h - the keys of attributes.
 *
 * Lifetime: a key that the program has freed keeps its handle until its last attribute is deleted.
 */
#pragma once

#include <stdbool.h>

#include "base/error.h"
#include "base/object.h"

struct keyval;

/* The program's two functions, and the binding's way of calling each. With no `invoke_copy` nothing is
 * inherited, and with no `invoke_delete` a value is just forgotten. */
struct keyval_callbacks {
    void (*copy_function)(void);
    void (*delete_function)(void);
    int (*invoke_copy)(struct keyval *key, struct object *owner, void *value, void **copy, int *is_inherited);
    int (*invoke_delete)(struct keyval *key, struct object *owner, void *value);
    void (*copy_proxy)(void), (*delete_proxy)(void); /* another language's ways of calling them, or NULL */
    bool takes_integers;                             /* and not their addresses */
};

struct keyval {
    struct object object;
    enum object_kind owner_kind;
    struct keyval_callbacks callbacks;
    void *extra_state;
    bool is_freed;
    int shown_value; /* of a predefined attribute: where the binding has the program read it */
};

/* Makes the keys of the predefined attributes known. Part of MPI_Init. */
void keyval_setup(void);

/* The value of a predefined attribute, in the standard ABI. Every communicator has them all. */
int keyval_predefined_value(const struct keyval *key);

void keyval_create(const struct keyval_callbacks *callbacks, struct keyval **key, void *extra_state,
                   enum object_kind owner_kind);

/* Sets `key` to NULL. */
struct error *keyval_free(struct keyval **key, enum object_kind owner_kind);

/* Whether the key serves objects of this kind and, for the second, whether the program may change it. */
struct error *keyval_check_kind(const struct keyval *key, enum object_kind owner_kind);
struct error *keyval_check_writable(const struct keyval *key, enum object_kind owner_kind);
