#include "mpi/attribute/keyval.h"

#include <limits.h>
#include <stdlib.h>

#include "base/memory.h"
#include "boot/boot.h"
#include "mpi/errors/added.h"

static const uint32_t PREDEFINED[] = {MPI_TAG_UB, MPI_IO,           MPI_HOST,          MPI_WTIME_IS_GLOBAL,
                                      MPI_APPNUM, MPI_LASTUSEDCODE, MPI_UNIVERSE_SIZE, MPIX_FT};

void keyval_setup(void)
{
    static struct keyval keys[COUNT_OF(PREDEFINED)];
    for (size_t i = 0; i < COUNT_OF(PREDEFINED); i++) {
        object_predefine(&keys[i].object, OBJECT_KEYVAL, PREDEFINED[i]);
        keys[i].owner_kind = OBJECT_COMM;
    }
}

int keyval_predefined_value(const struct keyval *key)
{
    switch (key->object.handle) {
    case MPI_TAG_UB:
        return INT_MAX;
    case MPI_IO:
        return MPI_ANY_SOURCE;
    case MPI_HOST:
        return MPI_PROC_NULL;
    case MPI_WTIME_IS_GLOBAL:
        return job.neighbours.size == job.size;
    case MPI_APPNUM:
        return job.appnum;
    case MPI_LASTUSEDCODE:
        return added_last();
    case MPIX_FT:
        return job.board->survives;
    default: /* MPI_UNIVERSE_SIZE */
        return job.universe_size;
    }
}

static void destroy(struct object *object)
{
    free(CONTAINER_OF(object, struct keyval, object));
}

void keyval_create(const struct keyval_callbacks *callbacks, struct keyval **key, void *extra_state,
                   enum object_kind owner_kind)
{
    *key = memory_alloc(sizeof **key);
    **key = (struct keyval){.owner_kind = owner_kind, .callbacks = *callbacks, .extra_state = extra_state};
    object_init(&(*key)->object, OBJECT_KEYVAL, destroy);
}

static const char *plural_of(enum object_kind kind)
{
    if (kind == OBJECT_WIN)
        return "windows";
    return kind == OBJECT_COMM ? "communicators" : "datatypes";
}

struct error *keyval_check_kind(const struct keyval *key, enum object_kind owner_kind)
{
    if (key->owner_kind == owner_kind)
        return NULL;
    return error_new(MPI_ERR_KEYVAL, "the attribute key is for %s, not for %s", plural_of(key->owner_kind),
                     plural_of(owner_kind));
}

struct error *keyval_check_writable(const struct keyval *key, enum object_kind owner_kind)
{
    if (object_is_predefined(&key->object))
        return error_new(MPI_ERR_KEYVAL, "a predefined attribute can only be read");
    return keyval_check_kind(key, owner_kind);
}

struct error *keyval_free(struct keyval **key, enum object_kind owner_kind)
{
    struct keyval *freed = *key;
    struct error *error = keyval_check_writable(freed, owner_kind);
    if (error)
        return error;
    *key = NULL;

    /* Programs free a key that is still in use a second time, from its delete callback. */
    if (!freed->is_freed) {
        freed->is_freed = true;
        object_release(&freed->object);
    }
    return NULL;
}
