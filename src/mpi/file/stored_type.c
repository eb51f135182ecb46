/* A type is made once more by the calls that made it, from basic types of their stored sizes. So what counts
 * in extents is scaled and what counts in bytes is not, as the standard asks. Stored values need no
 * alignment. */
#include <inttypes.h>
#include <stdlib.h>

#include "base/memory.h"
#include "datatype/predefined.h"
#include "mpi/datatype/constructors.h"
#include "mpi/datatype/description.h"
#include "mpi/file/datarep.h"

static struct error *measure(const struct datarep *datarep, struct datatype *basic, int64_t *bytes)
{
    *bytes = basic->external_size;
    if (datarep->kind == DATAREP_EXTERNAL32)
        return NULL;
    const struct datarep_callbacks *callbacks = &datarep->callbacks;
    if (callbacks->measure(callbacks->extent, basic, bytes, callbacks->state) != MPI_SUCCESS)
        return error_new(MPI_ERR_CONVERSION, "the data representation's extent function failed for %s",
                         basic->unit->name);
    if (*bytes <= 0)
        return error_new(MPI_ERR_CONVERSION,
                         "the data representation's extent function gave %" PRId64 " for %s", *bytes,
                         basic->unit->name);
    return NULL;
}

static struct error *remake_basic(const struct datarep *datarep, struct datatype *basic,
                                  struct datatype **stored)
{
    int64_t bytes = 0;
    struct error *error = measure(datarep, basic, &bytes);
    if (error)
        return error;
    struct typemap map = typemap_of(datatype_byte, bytes);
    error = datatype_new(&map, NULL, 0, stored);
    if (!error) {
        (*stored)->elements = 1;
        (*stored)->depth = 0;
    }
    return error;
}

static struct error *remake_pair(struct datatype *const *members, struct datatype **stored)
{
    return type_struct(2, (int64_t[]){1, 1}, (int64_t[]){0, members[0]->size}, members, stored, true);
}

static struct error *remake_derived(const struct origin *origin, struct datatype *const *members,
                                    struct datatype **stored)
{
    enum { MOST_ARGUMENTS = 8 };
    const int64_t *given[MOST_ARGUMENTS];
    for (int i = 0; i < MOST_ARGUMENTS; i++)
        given[i] = i < origin->argument_count ? origin->arguments[i].values : &DEFAULT_BLOCK_SIZE;

    switch (origin->combiner) {
    case MPI_COMBINER_CONTIGUOUS:
        return type_contiguous(*given[0], *members, stored, true);
    case MPI_COMBINER_VECTOR:
        return type_vector(*given[0], *given[1], *given[2], *members, stored, true);
    case MPI_COMBINER_HVECTOR:
        return type_hvector(*given[0], *given[1], *given[2], *members, stored, true);
    case MPI_COMBINER_INDEXED:
        return type_indexed(*given[0], given[1], given[2], *members, stored, true);
    case MPI_COMBINER_HINDEXED:
        return type_hindexed(*given[0], given[1], given[2], *members, stored, true);
    case MPI_COMBINER_INDEXED_BLOCK:
        return type_indexed_block(*given[0], *given[1], given[2], *members, stored, true);
    case MPI_COMBINER_HINDEXED_BLOCK:
        return type_hindexed_block(*given[0], *given[1], given[2], *members, stored, true);
    case MPI_COMBINER_STRUCT:
        return type_struct(*given[0], given[1], given[2], members, stored, true);
    case MPI_COMBINER_RESIZED:
        return type_resized(*members, *given[0], *given[1], stored, true);
    case MPI_COMBINER_SUBARRAY:
        return type_subarray(*given[0], given[1], given[2], given[3], (int)*given[4], *members, stored, true);
    case MPI_COMBINER_DARRAY:
        return type_darray(*given[0], *given[1], *given[2], given[3], given[4], given[5], given[6],
                           (int)*given[7], *members, stored, true);
    default: /* a duplicate */
        *stored = *members;
        object_retain(&(*stored)->object);
        return NULL;
    }
}

/* Recurses as deep as the type is nested. */
struct error *datarep_stored_type(const struct datarep *datarep, struct datatype *type,
                                  struct datatype **stored)
{
    if (datarep->kind == DATAREP_NATIVE || (type->member_count == 0 && type->size == 0)) {
        object_retain(&type->object);
        *stored = type;
        return NULL;
    }
    if (type->member_count == 0)
        return remake_basic(datarep, type, stored);

    struct datatype **members = memory_zeroed(type->member_count, sizeof(struct datatype *));
    struct error *error = NULL;
    for (int64_t i = 0; i < type->member_count && !error; i++) {
        if (i > 0 && type->members[i].type == type->members[i - 1].type) {
            members[i] = members[i - 1];
            object_retain(&members[i]->object);
        } else {
            error = datarep_stored_type(datarep, type->members[i].type, &members[i]);
        }
    }
    bool is_pair = type_is_predefined(type) && type->member_count == 2;
    if (!error)
        error = is_pair ? remake_pair(members, stored)
                        : remake_derived(&description_of(type)->origin, members, stored);
    for (int64_t i = 0; i < type->member_count && members[i]; i++)
        object_release(&members[i]->object);
    free(members);
    return error;
}
