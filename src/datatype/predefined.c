#include "datatype/predefined.h"

#include <limits.h>

#include "base/numbers.h"
#include "datatype/op.h"

_Static_assert(sizeof(long) == 8 && sizeof(long double) == 16 && sizeof(wchar_t) == 4, "the sizes below");

static const struct unit basic_units[] = {
    {HANDLE_BYTE, "MPI_BYTE", FAMILY_BYTE, FORMAT_UINT8, 1, 1},
    {HANDLE_PACKED, "MPI_PACKED", FAMILY_OTHER, FORMAT_UINT8, 1, 1},

    /* C */
    {HANDLE_CHAR, "MPI_CHAR", FAMILY_INTEGER, CHAR_MIN < 0 ? FORMAT_INT8 : FORMAT_UINT8, 1, 1},
    {HANDLE_SIGNED_CHAR, "MPI_SIGNED_CHAR", FAMILY_INTEGER, FORMAT_INT8, 1, 1},
    {HANDLE_UNSIGNED_CHAR, "MPI_UNSIGNED_CHAR", FAMILY_INTEGER, FORMAT_UINT8, 1, 1},
    {HANDLE_SHORT, "MPI_SHORT", FAMILY_INTEGER, FORMAT_INT16, 2, 2},
    {HANDLE_UNSIGNED_SHORT, "MPI_UNSIGNED_SHORT", FAMILY_INTEGER, FORMAT_UINT16, 2, 2},
    {HANDLE_INT, "MPI_INT", FAMILY_INTEGER, FORMAT_INT32, 4, 4},
    {HANDLE_UNSIGNED, "MPI_UNSIGNED", FAMILY_INTEGER, FORMAT_UINT32, 4, 4},
    {HANDLE_LONG, "MPI_LONG", FAMILY_INTEGER, FORMAT_INT64, 8, 4},
    {HANDLE_UNSIGNED_LONG, "MPI_UNSIGNED_LONG", FAMILY_INTEGER, FORMAT_UINT64, 8, 4},
    {HANDLE_LONG_LONG_INT, "MPI_LONG_LONG_INT", FAMILY_INTEGER, FORMAT_INT64, 8, 8},
    {HANDLE_UNSIGNED_LONG_LONG, "MPI_UNSIGNED_LONG_LONG", FAMILY_INTEGER, FORMAT_UINT64, 8, 8},
    {HANDLE_INT8_T, "MPI_INT8_T", FAMILY_INTEGER, FORMAT_INT8, 1, 1},
    {HANDLE_UINT8_T, "MPI_UINT8_T", FAMILY_INTEGER, FORMAT_UINT8, 1, 1},
    {HANDLE_INT16_T, "MPI_INT16_T", FAMILY_INTEGER, FORMAT_INT16, 2, 2},
    {HANDLE_UINT16_T, "MPI_UINT16_T", FAMILY_INTEGER, FORMAT_UINT16, 2, 2},
    {HANDLE_INT32_T, "MPI_INT32_T", FAMILY_INTEGER, FORMAT_INT32, 4, 4},
    {HANDLE_UINT32_T, "MPI_UINT32_T", FAMILY_INTEGER, FORMAT_UINT32, 4, 4},
    {HANDLE_INT64_T, "MPI_INT64_T", FAMILY_INTEGER, FORMAT_INT64, 8, 8},
    {HANDLE_UINT64_T, "MPI_UINT64_T", FAMILY_INTEGER, FORMAT_UINT64, 8, 8},
    {HANDLE_AINT, "MPI_AINT", FAMILY_INTEGER, FORMAT_INT64, 8, 8},
    {HANDLE_COUNT, "MPI_COUNT", FAMILY_INTEGER, FORMAT_INT64, 8, 8},
    {HANDLE_OFFSET, "MPI_OFFSET", FAMILY_INTEGER, FORMAT_INT64, 8, 8},
    {HANDLE_WCHAR, "MPI_WCHAR", FAMILY_OTHER, FORMAT_UINT32, 4, 2},
    {HANDLE_C_BOOL, "MPI_C_BOOL", FAMILY_LOGICAL, FORMAT_UINT8, 1, 1},
    {HANDLE_FLOAT, "MPI_FLOAT", FAMILY_REAL, FORMAT_FLOAT, 4, 4},
    {HANDLE_DOUBLE, "MPI_DOUBLE", FAMILY_REAL, FORMAT_DOUBLE, 8, 8},
    {HANDLE_LONG_DOUBLE, "MPI_LONG_DOUBLE", FAMILY_REAL, FORMAT_LONG_DOUBLE, 16, 16},
    {HANDLE_C_FLOAT_COMPLEX, "MPI_C_COMPLEX", FAMILY_COMPLEX, FORMAT_FLOAT_COMPLEX, 8, 8},
    {HANDLE_C_DOUBLE_COMPLEX, "MPI_C_DOUBLE_COMPLEX", FAMILY_COMPLEX, FORMAT_DOUBLE_COMPLEX, 16, 16},
    {HANDLE_C_LONG_DOUBLE_COMPLEX, "MPI_C_LONG_DOUBLE_COMPLEX", FAMILY_COMPLEX, FORMAT_LONG_DOUBLE_COMPLEX,
     32, 32},

    /* C++ */
    {HANDLE_CXX_BOOL, "MPI_CXX_BOOL", FAMILY_LOGICAL, FORMAT_UINT8, 1, 1},
    {HANDLE_CXX_FLOAT_COMPLEX, "MPI_CXX_FLOAT_COMPLEX", FAMILY_COMPLEX, FORMAT_FLOAT_COMPLEX, 8, 8},
    {HANDLE_CXX_DOUBLE_COMPLEX, "MPI_CXX_DOUBLE_COMPLEX", FAMILY_COMPLEX, FORMAT_DOUBLE_COMPLEX, 16, 16},
    {HANDLE_CXX_LONG_DOUBLE_COMPLEX, "MPI_CXX_LONG_DOUBLE_COMPLEX", FAMILY_COMPLEX,
     FORMAT_LONG_DOUBLE_COMPLEX, 32, 32},

    /* Fortran */
    {HANDLE_CHARACTER, "MPI_CHARACTER", FAMILY_INTEGER, FORMAT_UINT8, 1, 1},
    {HANDLE_INTEGER, "MPI_INTEGER", FAMILY_INTEGER, FORMAT_INT32, 4, 4},
    {HANDLE_LOGICAL, "MPI_LOGICAL", FAMILY_LOGICAL, FORMAT_INT32, 4, 4},
    {HANDLE_REAL, "MPI_REAL", FAMILY_REAL, FORMAT_FLOAT, 4, 4},
    {HANDLE_DOUBLE_PRECISION, "MPI_DOUBLE_PRECISION", FAMILY_REAL, FORMAT_DOUBLE, 8, 8},
    {HANDLE_COMPLEX, "MPI_COMPLEX", FAMILY_COMPLEX, FORMAT_FLOAT_COMPLEX, 8, 8},
    {HANDLE_DOUBLE_COMPLEX, "MPI_DOUBLE_COMPLEX", FAMILY_COMPLEX, FORMAT_DOUBLE_COMPLEX, 16, 16},
    {HANDLE_INTEGER1, "MPI_INTEGER1", FAMILY_INTEGER, FORMAT_INT8, 1, 1},
    {HANDLE_INTEGER2, "MPI_INTEGER2", FAMILY_INTEGER, FORMAT_INT16, 2, 2},
    {HANDLE_INTEGER4, "MPI_INTEGER4", FAMILY_INTEGER, FORMAT_INT32, 4, 4},
    {HANDLE_INTEGER8, "MPI_INTEGER8", FAMILY_INTEGER, FORMAT_INT64, 8, 8},
    {HANDLE_INTEGER16, "MPI_INTEGER16", FAMILY_INTEGER, FORMAT_INT128, 16, 16},
    {HANDLE_LOGICAL1, "MPI_LOGICAL1", FAMILY_LOGICAL, FORMAT_INT8, 1, 1},
    {HANDLE_LOGICAL2, "MPI_LOGICAL2", FAMILY_LOGICAL, FORMAT_INT16, 2, 2},
    {HANDLE_LOGICAL4, "MPI_LOGICAL4", FAMILY_LOGICAL, FORMAT_INT32, 4, 4},
    {HANDLE_LOGICAL8, "MPI_LOGICAL8", FAMILY_LOGICAL, FORMAT_INT64, 8, 8},
    {HANDLE_LOGICAL16, "MPI_LOGICAL16", FAMILY_LOGICAL, FORMAT_INT128, 16, 16},
    {HANDLE_REAL2, "MPI_REAL2", FAMILY_REAL, FORMAT_HALF, 2, 2},
    {HANDLE_REAL4, "MPI_REAL4", FAMILY_REAL, FORMAT_FLOAT, 4, 4},
    {HANDLE_REAL8, "MPI_REAL8", FAMILY_REAL, FORMAT_DOUBLE, 8, 8},
    {HANDLE_REAL16, "MPI_REAL16", FAMILY_REAL, FORMAT_QUAD, 16, 16},
    {HANDLE_COMPLEX4, "MPI_COMPLEX4", FAMILY_COMPLEX, FORMAT_HALF_COMPLEX, 4, 4},
    {HANDLE_COMPLEX8, "MPI_COMPLEX8", FAMILY_COMPLEX, FORMAT_FLOAT_COMPLEX, 8, 8},
    {HANDLE_COMPLEX16, "MPI_COMPLEX16", FAMILY_COMPLEX, FORMAT_DOUBLE_COMPLEX, 16, 16},
    {HANDLE_COMPLEX32, "MPI_COMPLEX32", FAMILY_COMPLEX, FORMAT_QUAD_COMPLEX, 32, 32},

    /* MPICH's own */
    {HANDLE_LB, "MPI_LB", FAMILY_OTHER, FORMAT_NONE, 0, 0},
    {HANDLE_UB, "MPI_UB", FAMILY_OTHER, FORMAT_NONE, 0, 0},
    {HANDLE_MPIX_C_FLOAT16, "MPIX_C_FLOAT16", FAMILY_REAL, FORMAT_HALF, 2, 2},
    {HANDLE_MPIX_BFLOAT16, "MPIX_BFLOAT16", FAMILY_REAL, FORMAT_BFLOAT, 2, 2},
};

static const struct pair {
    struct unit unit;
    uint16_t value, index;
} pairs[] = {
    {{HANDLE_FLOAT_INT, "MPI_FLOAT_INT", FAMILY_PAIR, FORMAT_FLOAT_INT32, 8, 8}, HANDLE_FLOAT, HANDLE_INT},
    {{HANDLE_DOUBLE_INT, "MPI_DOUBLE_INT", FAMILY_PAIR, FORMAT_DOUBLE_INT32, 12, 12},
     HANDLE_DOUBLE,
     HANDLE_INT},
    {{HANDLE_LONG_INT, "MPI_LONG_INT", FAMILY_PAIR, FORMAT_INT64_INT32, 12, 8}, HANDLE_LONG, HANDLE_INT},
    {{HANDLE_2INT, "MPI_2INT", FAMILY_PAIR, FORMAT_INT32_INT32, 8, 8}, HANDLE_INT, HANDLE_INT},
    {{HANDLE_SHORT_INT, "MPI_SHORT_INT", FAMILY_PAIR, FORMAT_INT16_INT32, 6, 6}, HANDLE_SHORT, HANDLE_INT},
    {{HANDLE_LONG_DOUBLE_INT, "MPI_LONG_DOUBLE_INT", FAMILY_PAIR, FORMAT_LONG_DOUBLE_INT32, 20, 20},
     HANDLE_LONG_DOUBLE,
     HANDLE_INT},
    {{HANDLE_2REAL, "MPI_2REAL", FAMILY_PAIR, FORMAT_FLOAT_FLOAT, 8, 8}, HANDLE_REAL, HANDLE_REAL},
    {{HANDLE_2DOUBLE_PRECISION, "MPI_2DOUBLE_PRECISION", FAMILY_PAIR, FORMAT_DOUBLE_DOUBLE, 16, 16},
     HANDLE_DOUBLE_PRECISION,
     HANDLE_DOUBLE_PRECISION},
    {{HANDLE_2INTEGER, "MPI_2INTEGER", FAMILY_PAIR, FORMAT_INT32_INT32, 8, 8},
     HANDLE_INTEGER,
     HANDLE_INTEGER},
};

static struct datatype basic_types[COUNT_OF(basic_units)];
static struct datatype pair_types[COUNT_OF(pairs)];
static struct member pair_members[COUNT_OF(pairs)][2];

struct datatype *const datatype_byte = &basic_types[0];

static void define_basic(struct datatype *type, const struct unit *unit)
{
    *type = (struct datatype){
        .size = unit->size,
        .extent = unit->size,
        .true_extent = unit->size,
        .is_committed = true,
        .is_dense = true,
        .has_lb_marker = unit->handle == HANDLE_LB,
        .has_ub_marker = unit->handle == HANDLE_UB,
        .alignment = unit->family == FAMILY_COMPLEX ? unit->size / 2 : unit->size,
        .layout = {.size = unit->size},
        .unit = unit,
        .elements = unit->size > 0,
        .external_size = unit->external_size,
    };
    object_predefine(&type->object, OBJECT_DATATYPE, unit->handle);
}

/* A pair is laid out as a C structure of its two members. */
static void define_pair(struct datatype *type, const struct pair *pair, struct member members[2])
{
    struct datatype *value = predefined_type(pair->value);
    struct datatype *index = predefined_type(pair->index);
    members[0] = (struct member){value, 1};
    members[1] = (struct member){index, 1};
    struct layout fields[] = {value->layout, index->layout};
    fields[1].offset = round_up(value->size, index->alignment);

    define_basic(type, &pair->unit);
    type->alignment = larger(value->alignment, index->alignment);
    type->true_extent = fields[1].offset + index->size;
    type->extent = round_up(type->true_extent, type->alignment);
    type->is_dense = type->extent == type->size;
    type->layout = layout_join(fields, 2);
    type->elements = 2;
    type->member_count = 2;
    type->members = members;
}

void datatype_setup(void)
{
    if (datatype_byte->is_committed)
        return;
    for (size_t i = 0; i < COUNT_OF(basic_units); i++)
        define_basic(&basic_types[i], &basic_units[i]);
    for (size_t i = 0; i < COUNT_OF(pairs); i++)
        define_pair(&pair_types[i], &pairs[i], pair_members[i]);
    op_setup();
}

struct datatype *predefined_pair(const struct datatype *value, const struct datatype *index)
{
    for (size_t i = 0; i < COUNT_OF(pairs); i++)
        if (pair_members[i][0].type == value && pair_members[i][1].type == index)
            return &pair_types[i];
    return NULL;
}
