#include "mpi/datatype/description.h"

#include <string.h>

#include "base/memory.h"
#include "datatype/predefined.h"

/* The arguments, and then their values, follow the description in its allocation. */
static struct description *describe(const struct origin *origin)
{
    size_t bytes = sizeof(struct description) + origin->argument_count * sizeof(struct argument);
    for (int i = 0; i < origin->argument_count; i++)
        bytes += origin->arguments[i].count * sizeof(int64_t);
    struct description *description = memory_alloc(bytes);
    struct argument *arguments = (struct argument *)(description + 1);
    int64_t *values = (int64_t *)(arguments + origin->argument_count);

    *description = (struct description){.origin = *origin, .handles = 1};
    description->origin.arguments = arguments;
    for (int i = 0; i < origin->argument_count; i++) {
        const struct argument *given = &origin->arguments[i];
        arguments[i] = (struct argument){given->role, given->count, values};
        for (int64_t j = 0; j < given->count; j++)
            *values++ = given->values[j];
    }
    return description;
}

struct description *description_of(struct datatype *type)
{
    if (!type->description) {
        type->description = describe(&(struct origin){.combiner = MPI_COMBINER_NAMED});
        memcpy(type->description->name, type->unit->name, sizeof type->unit->name);
    }
    return type->description;
}

struct error *type_new(const struct origin *origin, struct typemap *map, struct member *members,
                       int64_t member_count, struct datatype **type)
{
    struct error *error = datatype_new(map, members, member_count, type);
    if (!error)
        (*type)->description = describe(origin);
    return error;
}

struct error *type_derive(const struct origin *origin, struct typemap *map, struct datatype *old,
                          struct datatype **type)
{
    struct member *member = memory_alloc(sizeof *member);
    *member = (struct member){old, old->size > 0 ? map->layout.size / old->size : 0};
    return type_new(origin, map, member, 1, type);
}

struct datatype *type_lend(struct datatype *type)
{
    if (!type_is_predefined(type)) {
        type->description->handles++;
        object_retain(&type->object);
    }
    return type;
}
