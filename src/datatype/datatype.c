/* Derived datatypes: their bounds, their signatures and their end. */
#include "datatype/datatype.h"

#include <stdlib.h>

#include "base/memory.h"
#include "base/numbers.h"
#include "datatype/typemap.h"

static void destroy(struct object *object)
{
    struct datatype *type = CONTAINER_OF(object, struct datatype, object);
    layout_release(type->layout);
    for (int64_t i = 0; i < type->member_count; i++)
        object_release(&type->members[i].type->object);
    free(type->members);
    free(type->description);
    free(type);
}

/* No figure here exceeds the type's size, which is known to fit. */
static void sum_up_members(struct datatype *type)
{
    for (int64_t i = 0; i < type->member_count; i++) {
        const struct datatype *inner = type->members[i].type;
        int64_t count = type->members[i].count;
        if (count == 0 || inner->size == 0)
            continue;
        if (type->elements == 0)
            type->unit = inner->unit;
        else if (type->unit != inner->unit)
            type->unit = NULL;
        type->alignment = larger(type->alignment, inner->alignment);
        type->elements += count * inner->elements;
        type->external_size += count * inner->external_size;
    }
}

/* A bound is its marker. Without one it is that of the elements, each with its own padding, and only a
 * struct adds more. This is MPICH's rule, by which existing programs have laid out their buffers; the
 * standard's drops the elements' padding, and pads anew in every constructor. */
static bool set_bounds(struct datatype *type, const struct typemap *map)
{
    int64_t padded_ub = 0;
    if (map->layout.size > 0) {
        padded_ub = map->padded_ub;
        type->true_lb = map->true_lb;
        type->true_extent = map->true_ub - map->true_lb;
    }
    __int128 lb = map->has_lb ? map->lb : type->true_lb;
    __int128 extent = (map->has_ub ? map->ub : padded_ub) - lb;
    if (map->is_struct && !map->has_ub)
        extent = (extent + type->alignment - 1) & -type->alignment;

    type->lb = (int64_t)lb;
    type->extent = (int64_t)extent;
    type->has_lb_marker = map->has_lb;
    type->has_ub_marker = map->has_ub;
    return type->extent == extent && lb + extent <= INT64_MAX;
}

static struct error *overflow_error(void)
{
    struct error *error = error_new(MPI_ERR_VALUE_TOO_LARGE,
                                    "the new datatype's size, a bound or an extent is beyond 2^63 - 1 bytes");
    error_cause(error, "count-overflow");
    return error_cure(error, "look for a count, stride or displacement that was never set or has wrapped");
}

static struct error *complete(struct datatype *type, const struct typemap *map)
{
    if (map->overflowed)
        return overflow_error();
    if (type->depth > DATATYPE_DEPTH_LIMIT) {
        struct error *error =
            error_new(MPI_ERR_TYPE, "the new datatype would be nested %d constructors deep; the limit is %d",
                      type->depth, DATATYPE_DEPTH_LIMIT);
        return error_cure(error, "list the parts in one MPI_Type_create_struct, not one at a time");
    }
    sum_up_members(type);
    if (!set_bounds(type, map))
        return overflow_error();
    type->is_dense = type->size == 0 || (!type->layout.pattern && type->extent == type->size);
    return NULL;
}

struct error *datatype_new(struct typemap *map, struct member *members, int64_t member_count,
                           struct datatype **type)
{
    struct datatype *made = memory_alloc(sizeof *made);
    *made = (struct datatype){
        .size = map->layout.size,
        .alignment = 1,
        .depth = 1,
        .layout = map->layout,
        .member_count = member_count,
        .members = members,
    };
    object_init(&made->object, OBJECT_DATATYPE, destroy);
    for (int64_t i = 0; i < member_count; i++) {
        object_retain(&members[i].type->object);
        made->depth = larger(made->depth, members[i].type->depth + 1);
    }
    struct error *error = complete(made, map);
    if (error)
        destroy(&made->object);
    else
        *type = made;
    return error;
}

struct span datatype_span(const struct datatype *type, int64_t count)
{
    if (count == 0 || type->size == 0)
        return (struct span){0, 0};
    __int128 last = (__int128)(count - 1) * type->extent;
    __int128 first = type->true_lb + (last < 0 ? last : 0);
    __int128 bytes = type->true_extent + (last < 0 ? -last : last);
    if (bytes > INT64_MAX || first < INT64_MIN)
        return (struct span){0, INT64_MAX};
    return (struct span){(int64_t)first, (int64_t)bytes};
}

/* A length along a signature, in two currencies. */
enum measure { IN_BYTES, IN_ELEMENTS };

static int64_t length_of(const struct datatype *type, enum measure measure)
{
    return measure == IN_BYTES ? type->size : type->elements;
}

/* Walks `length` along a stream of `type`. Returns -1 on ending inside a basic element, and on overflow. */
static int64_t convert(const struct datatype *type, int64_t length, enum measure from, enum measure to)
{
    if (type->size == 0)
        return 0;
    __int128 result = 0;
    for (;;) {
        result += (__int128)(length / length_of(type, from)) * length_of(type, to);
        length %= length_of(type, from);
        if (length == 0)
            return result > INT64_MAX ? -1 : (int64_t)result;
        if (type->member_count == 0)
            return -1;
        const struct member *member = type->members;
        for (; length >= member->count * length_of(member->type, from); member++) {
            length -= member->count * length_of(member->type, from);
            result += member->count * length_of(member->type, to);
        }
        type = member->type;
    }
}

int64_t datatype_elements_in(const struct datatype *type, int64_t bytes)
{
    return convert(type, bytes, IN_BYTES, IN_ELEMENTS);
}

int64_t datatype_bytes_of(const struct datatype *type, int64_t elements)
{
    return convert(type, elements, IN_ELEMENTS, IN_BYTES);
}
