/* Predefined types that are chosen by precision, range or size. The kinds are gfortran's. */
#include "mpi/datatype/constructors.h"

#include <float.h>
#include <search.h>
#include <string.h>

#include "base/memory.h"
#include "datatype/predefined.h"
#include "mpi/datatype/description.h"

static const struct {
    int range;
    uint16_t handle;
} integer_kinds[] = {
    {2, HANDLE_INTEGER1},  {4, HANDLE_INTEGER2},   {9, HANDLE_INTEGER4},
    {18, HANDLE_INTEGER8}, {38, HANDLE_INTEGER16},
};

static const struct {
    int precision, range;
    uint16_t real, complex;
} real_kinds[] = {
    {6, 37, HANDLE_REAL4, HANDLE_COMPLEX8},
    {15, 307, HANDLE_REAL8, HANDLE_COMPLEX16},
    {LDBL_DIG, 4931, HANDLE_LONG_DOUBLE, HANDLE_C_LONG_DOUBLE_COMPLEX},
    {33, 4931, HANDLE_REAL16, HANDLE_COMPLEX32},
};

/* Asking twice gives the same type, so a program that asks in a loop uses no more memory. */
struct known_kind {
    int64_t key[3]; /* combiner, precision, range */
    struct datatype *type;
};

static void *known_kinds;

static int compare_kinds(const void *a, const void *b)
{
    const struct known_kind *first = a;
    return memcmp(first->key, ((const struct known_kind *)b)->key, sizeof first->key);
}

static struct error *find_or_make(int combiner, int64_t precision, int64_t range, uint32_t handle,
                                  struct datatype **type)
{
    struct known_kind kind = {.key = {combiner, precision, range}};
    struct known_kind **found = tfind(&kind, &known_kinds, compare_kinds);
    if (found) {
        *type = (*found)->type;
        return NULL;
    }
    struct argument arguments[] = {
        {ROLE_INTEGER, combiner != MPI_COMBINER_F90_INTEGER, &precision},
        {ROLE_INTEGER, 1, &range},
    };
    struct origin origin = {combiner, false, COUNT_OF(arguments), arguments};
    struct typemap map = typemap_of(predefined_type(handle), 1);
    struct error *error = type_derive(&origin, &map, predefined_type(handle), &kind.type);
    if (error)
        return error;
    kind.type->is_committed = true;
    kind.type->depth = 0;
    struct known_kind *kept = memory_alloc(sizeof *kept);
    *kept = kind;
    memory_required(tsearch(kept, &known_kinds, compare_kinds));
    *type = kind.type;
    return NULL;
}

struct error *type_f90_integer(int range, struct datatype **type)
{
    for (size_t i = 0; i < COUNT_OF(integer_kinds); i++)
        if (range <= integer_kinds[i].range)
            return find_or_make(MPI_COMBINER_F90_INTEGER, 0, range, integer_kinds[i].handle, type);
    return error_new(MPI_ERR_ARG, "no integer kind has a range of %d digits; the most is 38", range);
}

/* MPI_UNDEFINED is negative, so any kind satisfies it. */
static struct error *floating_kind(int combiner, int precision, int range, struct datatype **type)
{
    if (precision == MPI_UNDEFINED && range == MPI_UNDEFINED)
        return error_new(MPI_ERR_ARG, "precision and range are both MPI_UNDEFINED; one must be given");
    for (size_t i = 0; i < COUNT_OF(real_kinds); i++) {
        uint32_t handle = combiner == MPI_COMBINER_F90_REAL ? real_kinds[i].real : real_kinds[i].complex;
        if (precision <= real_kinds[i].precision && range <= real_kinds[i].range)
            return find_or_make(combiner, precision, range, handle, type);
    }
    return error_new(MPI_ERR_ARG, "no real kind has precision %d and range %d; the most are 33 and 4931",
                     precision, range);
}

struct error *type_f90_real(int precision, int range, struct datatype **type)
{
    return floating_kind(MPI_COMBINER_F90_REAL, precision, range, type);
}

struct error *type_f90_complex(int precision, int range, struct datatype **type)
{
    return floating_kind(MPI_COMBINER_F90_COMPLEX, precision, range, type);
}

static const struct {
    int type_class;
    char name[8];
    uint16_t handles[5];
} classes[] = {
    {MPI_TYPECLASS_INTEGER,
     "integer",
     {HANDLE_INTEGER1, HANDLE_INTEGER2, HANDLE_INTEGER4, HANDLE_INTEGER8, HANDLE_INTEGER16}},
    {MPIX_TYPECLASS_LOGICAL,
     "logical",
     {HANDLE_LOGICAL1, HANDLE_LOGICAL2, HANDLE_LOGICAL4, HANDLE_LOGICAL8, HANDLE_LOGICAL16}},
    {MPI_TYPECLASS_REAL, "real", {HANDLE_REAL2, HANDLE_REAL4, HANDLE_REAL8, HANDLE_REAL16}},
    {MPI_TYPECLASS_COMPLEX,
     "complex",
     {HANDLE_COMPLEX4, HANDLE_COMPLEX8, HANDLE_COMPLEX16, HANDLE_COMPLEX32}},
};

struct error *type_match_size(int type_class, int size, struct datatype **type)
{
    for (size_t i = 0; i < COUNT_OF(classes); i++) {
        if (classes[i].type_class != type_class)
            continue;
        for (size_t j = 0; j < COUNT_OF(classes[i].handles); j++) {
            struct datatype *candidate = predefined_type(classes[i].handles[j]);
            if (candidate && candidate->size == size) {
                *type = candidate;
                return NULL;
            }
        }
        return error_new(MPI_ERR_ARG, "there is no %s type of %d bytes", classes[i].name, size);
    }
    return error_new(MPI_ERR_ARG, "the class is no MPI_TYPECLASS_ constant");
}

void type_get_value_index(struct datatype *value, struct datatype *index, struct datatype **pair)
{
    *pair = predefined_pair(value, index);
}
