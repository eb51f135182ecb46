/* typemap.h - a type map under construction: its layout, and its bounds.
 *
 * Every constructor is a few of the steps below. A step whose result does not fit in 64 bits marks the map as
 * overflowed and drops its data; the mark is passed on, and datatype_new() reports it.
 *
 * Owns: a map holds its layout until it is added to a list, given to datatype_new() or discarded.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "datatype/datatype.h"
#include "datatype/layout.h"

/* A zeroed one is empty. */
struct typemap {
    struct layout layout;
    int64_t true_lb, true_ub; /* if there is data */
    int64_t padded_ub;        /* if there is data and no upper marker: where the highest element ends */
    int64_t lb, ub;           /* the lowest and the highest marker, if there is one */
    bool has_lb, has_ub;
    bool is_struct; /* so that its extent is padded to its alignment */
    bool overflowed;
};

/* `count` elements of a type, as in a buffer. */
struct typemap typemap_of(const struct datatype *type, int64_t count);

struct typemap typemap_copy(const struct typemap *map);
void typemap_discard(struct typemap *map);

/* Distances are given as a number of units of `unit` bytes, so that the product is checked too. */
void typemap_repeat(struct typemap *map, int64_t count, int64_t stride, int64_t unit);
void typemap_shift(struct typemap *map, int64_t distance, int64_t unit);

/* Replaces all markers. */
void typemap_resize(struct typemap *map, int64_t lb, int64_t extent, int64_t unit);

/* Maps that follow one another. */
struct typemap_list {
    struct typemap whole;
    struct layout *items;
    int64_t count;
};

struct typemap_list typemap_list_new(int64_t capacity);
void typemap_list_add(struct typemap_list *list, struct typemap map);
struct typemap typemap_list_finish(struct typemap_list *list);
