#include "mpi/datatype/type.h"

#include <stdio.h>

#include "mpi/datatype/description.h"

/* The constructor has done all the work. */
void type_commit(struct datatype *type)
{
    type->is_committed = true;
}

struct error *type_free(struct datatype **freed)
{
    struct datatype *type = *freed;
    struct description *description = description_of(type);
    if (type_is_predefined(type))
        return error_new(MPI_ERR_TYPE, "the datatype is predefined, and cannot be freed");
    if (description->handles == 0)
        return error_new(MPI_ERR_TYPE, "the datatype has been freed already");
    if (description->handles == 1) {
        struct error *error = attributes_clear(&type->object, &description->attributes);
        if (error)
            return error;
    }
    description->handles--;
    object_release(&type->object);
    *freed = NULL;
    return NULL;
}

void type_size(const struct datatype *type, int64_t *size)
{
    *size = type->size;
}

void type_get_extent(const struct datatype *type, int64_t *lb, int64_t *extent)
{
    *lb = type->lb;
    *extent = type->extent;
}

void type_get_true_extent(const struct datatype *type, int64_t *lb, int64_t *extent)
{
    *lb = type->true_lb;
    *extent = type->true_extent;
}

void type_extent(const struct datatype *type, int64_t *extent)
{
    *extent = type->extent;
}

void type_lb(const struct datatype *type, int64_t *lb)
{
    *lb = type->lb;
}

void type_ub(const struct datatype *type, int64_t *ub)
{
    *ub = type->lb + type->extent;
}

void type_set_name(struct datatype *type, const char *name)
{
    snprintf(description_of(type)->name, MPI_MAX_OBJECT_NAME, "%s", name);
}

void type_get_name(struct datatype *type, char *name, int *length)
{
    const char *given = type ? description_of(type)->name : "MPI_DATATYPE_NULL";
    *length = snprintf(name, MPI_MAX_OBJECT_NAME, "%s", given);
}

struct attributes **type_attributes(struct datatype *type)
{
    return &description_of(type)->attributes;
}

struct error *type_set_attr(struct datatype *type, struct keyval *key, void *value)
{
    return attribute_set(&type->object, type_attributes(type), key, value);
}

struct error *type_get_attr(struct datatype *type, struct keyval *key, void **value, bool *found)
{
    return attribute_get(&type->object, type_attributes(type), key, value, found);
}

struct error *type_delete_attr(struct datatype *type, struct keyval *key)
{
    return attribute_delete(&type->object, type_attributes(type), key);
}

void address_of(const void *location, int64_t *address)
{
    *address = (intptr_t)location;
}

int64_t address_add(int64_t base, int64_t displacement)
{
    return (int64_t)((uint64_t)base + (uint64_t)displacement);
}

int64_t address_difference(int64_t address, int64_t base)
{
    return (int64_t)((uint64_t)address - (uint64_t)base);
}
