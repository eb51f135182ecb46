/* attribute.h - values that the program caches on an object, under keys of its own.
 *
 * One mechanism serves every kind of object. The object, `owner` below, holds a `struct attributes *` that
 * starts as NULL, and calls attributes_copy() when it is duplicated and attributes_clear() when it is freed.
 *
 * Callbacks: they may call MPI, and change the very attributes that they were called for.
 */
#pragma once

#include <stdbool.h>

#include "base/error.h"
#include "base/object.h"

struct attributes;
struct keyval;

/* A key that was made for another kind of object is an error, and so is changing a predefined attribute.
 * When a delete callback fails, the attribute keeps its value. */
struct error *attribute_set(struct object *owner, struct attributes **attributes, struct keyval *key,
                            void *value);
struct error *attribute_get(struct object *owner, struct attributes **attributes, struct keyval *key,
                            void **value, bool *found);
struct error *attribute_delete(struct object *owner, struct attributes **attributes, struct keyval *key);

/* For Fortran. C gets such a value by its address, and Fortran gets C's pointer as a number. */
struct error *attribute_set_integer(struct object *owner, struct attributes **attributes, struct keyval *key,
                                    intptr_t value);
struct error *attribute_get_integer(struct object *owner, struct attributes **attributes, struct keyval *key,
                                    intptr_t *value, bool *found);

/* Gives `heir` the attributes that the keys' copy callbacks pass on. On failure it is left with none. */
struct error *attributes_copy(struct object *owner, struct attributes **attributes, struct object *heir,
                              struct attributes **inherited);

/* Deletes them all, the last set first. It stops at a callback that fails, and the rest stay. */
struct error *attributes_clear(struct object *owner, struct attributes **attributes);
