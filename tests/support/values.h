/* values.h - 64-bit values in memory, laid out by one of several datatypes, with guard words all around. */
#pragma once

#include <stdint.h>
#include <string.h>

#include "support/check.h"

/* An element of LAYOUT_PAIRS holds two values, so it suits even numbers only. */
enum layout_kind { LAYOUT_DENSE, LAYOUT_SPACED, LAYOUT_BACKWARD, LAYOUT_PAIRS, LAYOUT_KINDS };

struct layout {
    MPI_Datatype type;
    int values_per_element;
    int first, stride; /* where the values are, in words from the base */
};

static struct layout layouts[LAYOUT_KINDS];

static inline struct layout layout_make(int values_per_element, int first, int stride)
{
    int places[] = {first, first + stride};
    MPI_Datatype placed = MPI_DATATYPE_NULL;
    struct layout layout = {MPI_DATATYPE_NULL, values_per_element, first, stride};
    MPI_Type_create_indexed_block(values_per_element, 1, places, MPI_UINT64_T, &placed);
    MPI_Type_create_resized(placed, 0, (MPI_Aint)sizeof(uint64_t) * values_per_element * stride,
                            &layout.type);
    MPI_Type_commit(&layout.type);
    MPI_Type_free(&placed);
    return layout;
}

static inline void layouts_setup(void)
{
    layouts[LAYOUT_DENSE] = (struct layout){MPI_UINT64_T, 1, 0, 1};
    layouts[LAYOUT_SPACED] = layout_make(1, 1, 2);
    layouts[LAYOUT_BACKWARD] = layout_make(1, 0, -1);
    layouts[LAYOUT_PAIRS] = layout_make(2, -1, 3);
}

static inline uint64_t *layout_at(const struct layout *layout, void *base, long index)
{
    return (uint64_t *)base + layout->first + index * layout->stride;
}

static inline void *allocate_zeroed(size_t bytes)
{
    void *memory = calloc(1, bytes);
    if (!memory)
        abort();
    return memory;
}

/* Memory for a call, and a copy that shows how it should look afterwards. */
struct values {
    const struct layout *layout;
    long words;
    uint64_t *memory, *expected;
    void *base;
};

static inline struct values values_make(const struct layout *layout, long count)
{
    enum { GUARD_WORDS = 4, GUARD_BYTE = 0xa5 };
    struct values values = {.layout = layout, .words = count * abs(layout->stride) + 2 * GUARD_WORDS};
    values.memory = allocate_zeroed(2 * values.words * sizeof(uint64_t));
    memset(values.memory, GUARD_BYTE, 2 * values.words * sizeof(uint64_t));
    values.expected = values.memory + values.words;
    values.base = values.memory + (layout->stride > 0 ? GUARD_WORDS : values.words - GUARD_WORDS);
    return values;
}

static inline void values_expect(const struct values *values, long index, uint64_t value)
{
    layout_at(values->layout, values->base, index)[values->words] = value;
}

/* Unless something else is expected later, the value is expected to stay. */
static inline void values_set(const struct values *values, long index, uint64_t value)
{
    *layout_at(values->layout, values->base, index) = value;
    values_expect(values, index, value);
}

/* Frees the memory. */
static inline bool values_are_as_expected(struct values *values)
{
    bool are_equal = memcmp(values->memory, values->expected, values->words * sizeof(uint64_t)) == 0;
    free(values->memory);
    return are_equal;
}
