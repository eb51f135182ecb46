/* object.h - what every MPI object begins with, and the table from handles to objects.
 *
 * A handle is an index into one table for all kinds. A predefined object sits at its value in the standard
 * ABI (HANDLE_COMM_WORLD, HANDLE_INT, ...), where null handles find nothing. A binding dresses the index up
 * as its ABI wants, and a handle of the wrong kind is caught without being followed. So is a stale one, until
 * its index is used again.
 *
 * Threads: under the library's lock.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/compiler.h"

enum object_kind {
    OBJECT_UNUSED,
    OBJECT_COMM,
    OBJECT_GROUP,
    OBJECT_DATATYPE,
    OBJECT_OP,
    OBJECT_INFO,
    OBJECT_ERRHANDLER,
    OBJECT_KEYVAL,
    OBJECT_REQUEST,
    OBJECT_MESSAGE,
    OBJECT_WIN,
    OBJECT_FILE,
    OBJECT_SESSION,
    OBJECT_FAILED_COMM, /* has a handle, but is not open: good for its error handler, and for freeing */
};

enum {
    HANDLE_FIRST_DYNAMIC = 4096, /* the standard ABI keeps lower values for predefined objects */
    HANDLE_LIMIT = 1 << 26,      /* what fits in one of MPICH's handles */
};

struct object {
    enum object_kind kind;
    uint32_t handle; /* 0 until object_publish() */
    int64_t references;
    void (*destroy)(struct object *object); /* called when the last reference goes */
};

struct object_table {
    struct object **slots;
    uint32_t size;
};

extern struct object_table object_table;

/* Starts an object with one reference and no handle. */
static inline void object_init(struct object *object, enum object_kind kind, void (*destroy)(struct object *))
{
    *object = (struct object){.kind = kind, .references = 1, .destroy = destroy};
}

/* Starts an object that is never destroyed, under its fixed handle. */
void object_predefine(struct object *object, enum object_kind kind, uint32_t handle);

/* The object's handle, which it gets on first need and keeps until it is destroyed. */
uint32_t object_publish(struct object *object);

/* Makes the handle stale before the last reference goes. */
void object_unpublish(struct object *object);

/* The object of that kind behind a handle, or NULL. */
static inline void *object_find(uint64_t handle, enum object_kind kind)
{
    if (unlikely(handle >= object_table.size))
        return NULL;
    struct object *object = object_table.slots[handle];
    return likely(object && object->kind == kind) ? object : NULL;
}

static inline bool object_is_predefined(const struct object *object)
{
    return object->handle != 0 && object->handle < HANDLE_FIRST_DYNAMIC;
}

static inline void object_retain(struct object *object)
{
    object->references++;
}

/* Takes back the handle and calls `destroy`. For object_release(). */
void object_destroy(struct object *object);

static inline void object_release(struct object *object)
{
    if (unlikely(--object->references == 0))
        object_destroy(object);
}
