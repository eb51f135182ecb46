/* extent.h - large stretches of the node's memfd, which any rank of the node can map.
 *
 * They follow the transport's segment in the file, so they cost no descriptor. A place is an offset in that
 * file: it means the same to every rank of the node, and is never 0.
 *
 * Death: what a dead rank held stays readable, and allocated, until the job ends.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/numbers.h"

/* Of an extent's place, and of its address in every rank. */
enum { EXTENT_ALIGNMENT = 2 * MIB };

struct extent {
    char *start;
    int64_t bytes;
    int64_t place;
};

/* Zeroed memory, whose pages cost nothing until they are touched. False if the system refuses it. */
bool extent_take(int64_t bytes, int64_t alignment, struct extent *extent);
void extent_return(const struct extent *extent);

/* The address here of memory that any rank of the node has taken, or NULL if there are no addresses left.
 * It stays valid, and needs no release. */
char *extent_view(int64_t place, int64_t bytes);

/* The inverse, or 0 for memory that extent_view() did not give. */
int64_t extent_place_of_view(const void *start, int64_t bytes);
