/* datatype.h - what the layers above need to know of a datatype. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/object.h"

struct datatype {
    struct object object;
    int64_t size; /* bytes of data in one element */
    int64_t lb, extent;
    int64_t true_lb, true_extent;
    bool is_committed;
    bool is_dense; /* any number of elements is one run of bytes, in order, from true_lb on */
};

/* Makes the predefined datatypes and operations known under their handles. */
void datatype_setup(void);

/* MPI_BYTE, for the library's own messages. */
extern struct datatype *const datatype_byte;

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
