/* overlap.h - whether the elements of an array share bytes, as those of a send buffer may. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "datatype/datatype.h"

/* The elements' size in all must fit in 63 bits. Only elements that interleave, as a matrix's columns do,
 * take time and memory: as much as a copy of the array would. */
struct error *overlap_find(struct datatype *type, int64_t count, bool *is_found);
