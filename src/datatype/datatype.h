/* datatype.h - what the layers above need to know of a datatype. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/error.h"
#include "base/object.h"
#include "datatype/layout.h"

/* How many constructors may be applied one to the result of another. It bounds all recursion over a type. */
enum { DATATYPE_DEPTH_LIMIT = 1024 };

/* A stretch of a type's signature: `count` elements of another type. */
struct member {
    struct datatype *type;
    int64_t count;
};

struct datatype {
    struct object object;
    int64_t size; /* bytes of data in one element */
    int64_t lb, extent;
    int64_t true_lb, true_extent;
    bool is_committed;
    bool is_dense; /* any number of elements is one run of bytes, in order, from true_lb on */

    /* The rest is for the datatype layer and the datatype chapter. */
    bool has_lb_marker, has_ub_marker;
    uint8_t alignment;
    uint16_t depth; /* 0 for a predefined type */
    struct layout layout;
    const struct unit *unit; /* the one kind of predefined value that the type holds, or NULL */
    int64_t elements;        /* basic ones */
    int64_t external_size;   /* in the external32 representation */
    int64_t member_count;    /* 0 for a basic type */
    struct member *members;
    struct description *description; /* the chapter's record of name, attributes and origin; one allocation */
};

/* Makes the predefined datatypes and operations known under their handles. */
void datatype_setup(void);

/* MPI_BYTE, for the library's own messages. */
extern struct datatype *const datatype_byte;

/* Makes an uncommitted type with one reference. It takes over the map and the allocated array of members,
 * even if it fails, and retains the members' types. */
struct typemap;
struct error *datatype_new(struct typemap *map, struct member *members, int64_t member_count,
                           struct datatype **type);

/* The memory that holds some elements: `bytes` from base + first on. For a temporary of that shape, allocate
 * `bytes` and use the address minus `first` as its base. */
struct span {
    int64_t first, bytes;
};

/* `bytes` is INT64_MAX if the true figure is more. */
struct span datatype_span(const struct datatype *type, int64_t count);

/* How many basic elements the first `bytes` of a stream of this type hold; -1 if they end inside one. */
int64_t datatype_elements_in(const struct datatype *type, int64_t bytes);

/* The inverse: how many bytes the first `elements` basic elements take; -1 if that overflows. */
int64_t datatype_bytes_of(const struct datatype *type, int64_t elements);
