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
