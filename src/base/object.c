#include "base/object.h"

#include <string.h>

#include "base/error.h"
#include "base/memory.h"

static struct object *first_slots[HANDLE_FIRST_DYNAMIC];
struct object_table object_table = {.slots = first_slots, .size = HANDLE_FIRST_DYNAMIC};

/* A stack of the handles not in use, with room for all of them. */
static uint32_t *spare_handles;
static uint32_t spare_count;

static COLD void grow_table(void)
{
    uint32_t old_size = object_table.size;
    uint32_t size = 2 * old_size;
    if (size > HANDLE_LIMIT) {
        struct error *error = error_new(MPI_ERR_NO_MEM, "the program holds %u MPI objects at once", old_size);
        error_cause(error, "request-pool-exhausted");
        error_die(error_cure(error, "complete or free every request, datatype and communicator"));
    }
    if (object_table.slots == first_slots)
        object_table.slots = memcpy(memory_alloc(sizeof first_slots), first_slots, sizeof first_slots);
    object_table.slots = memory_resize(object_table.slots, size, sizeof(struct object *));
    object_table.size = size;
    spare_handles = memory_resize(spare_handles, size, sizeof *spare_handles);
    for (uint32_t handle = size - 1; handle >= old_size; handle--) {
        object_table.slots[handle] = NULL;
        spare_handles[spare_count++] = handle;
    }
}

void object_predefine(struct object *object, enum object_kind kind, uint32_t handle)
{
    *object = (struct object){.kind = kind, .handle = handle, .references = INT64_MAX / 2};
    object_table.slots[handle] = object;
}

uint32_t object_publish(struct object *object)
{
    if (likely(object->handle))
        return object->handle;
    if (spare_count == 0)
        grow_table();
    object->handle = spare_handles[--spare_count];
    object_table.slots[object->handle] = object;
    return object->handle;
}

void object_unpublish(struct object *object)
{
    if (object->handle) {
        object_table.slots[object->handle] = NULL;
        spare_handles[spare_count++] = object->handle;
        object->handle = 0;
    }
}

NOINLINE FLATTEN void object_destroy(struct object *object)
{
    object_unpublish(object);
    object->destroy(object);
}
