/* description.h - what the program can ask of a datatype besides its type map: name, attributes and origin.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "datatype/typemap.h"
#include "mpi/attribute/attribute.h"

/* What a constructor's argument is, which decides where MPI_Type_get_contents puts it. */
enum role {
    ROLE_INTEGER,
    ROLE_COUNT,   /* an integer, or a large count */
    ROLE_ADDRESS, /* an address, or a large count */
    /* Integers whose values depend on the ABI. */
    ROLE_ORDER,
    ROLE_DISTRIBUTION,
    ROLE_BLOCK_SIZE,
};

/* One number or one array. */
struct argument {
    enum role role;
    int64_t count;
    const int64_t *values;
};

/* The call that made a type. The datatypes that it was given are the type's members. */
struct origin {
    int combiner;
    bool is_large; /* it was the _c form */
    int argument_count;
    const struct argument *arguments;
};

struct description {
    struct origin origin;
    int64_t handles; /* copies that the program has yet to free */
    struct attributes *attributes;
    struct {
        int64_t number, position;
    } next_piece; /* where pieces_list() last stopped */
    char name[MPI_MAX_OBJECT_NAME];
};

/* A predefined type gets one on first need. */
struct description *description_of(struct datatype *type);

/* As datatype_new(), keeping a copy of the origin. The program owns the one reference. */
struct error *type_new(const struct origin *origin, struct typemap *map, struct member *members,
                       int64_t member_count, struct datatype **type);

/* The same, for a map that is made of copies of one type. */
struct error *type_derive(const struct origin *origin, struct typemap *map, struct datatype *old,
                          struct datatype **type);

/* Gives the program one more handle, which it has to free unless the type is predefined. Returns the type. */
struct datatype *type_lend(struct datatype *type);

/* Whether it is named, or from MPI_Type_create_f90_...: such types are never freed. */
static inline bool type_is_predefined(const struct datatype *type)
{
    return type->depth == 0;
}
