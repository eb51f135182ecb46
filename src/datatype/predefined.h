/* predefined.h - the datatypes that have names in MPI. Fortran's have gfortran's default sizes. */
#pragma once

#include <stdint.h>

#include "datatype/datatype.h"
#include "datatype/formats.h"

/* What a value means, which decides the operations that apply to it. */
enum family {
    FAMILY_OTHER,
    FAMILY_BYTE,
    FAMILY_LOGICAL,
    FAMILY_INTEGER,
    FAMILY_REAL,
    FAMILY_COMPLEX,
    FAMILY_PAIR,
};

/* A predefined type as a kind of value. It holds no pointer, so the loader has nothing to relocate. */
struct unit {
    uint16_t handle;
    char name[28];
    uint8_t family;        /* an enum family */
    uint8_t format;        /* an enum format */
    uint8_t size;          /* of data */
    uint8_t external_size; /* in the external32 representation */
};

/* `handle` is HANDLE_INT or the like. */
static inline struct datatype *predefined_type(uint32_t handle)
{
    return object_find(handle, OBJECT_DATATYPE);
}

/* The pair type made of these two, or NULL. */
struct datatype *predefined_pair(const struct datatype *value, const struct datatype *index);
