#include "fortran/sections.h"

#include <stdlib.h>
#include <string.h>

#include "fortran/sentinels.h"

static ptrdiff_t extent_of(const struct descriptor *array, int dimension)
{
    return array->dimensions[dimension].upper - array->dimensions[dimension].lower + 1;
}

static ptrdiff_t step_of(const struct descriptor *array, int dimension)
{
    return array->dimensions[dimension].stride * array->span;
}

/* An array of assumed size, which has no gaps, shows a negative extent. So may an empty one. */
static bool has_gaps(const struct descriptor *array)
{
    bool is_irregular = false;
    ptrdiff_t step = (ptrdiff_t)array->element_bytes;
    for (int i = 0; i < array->rank; i++) {
        if (extent_of(array, i) <= 0)
            return false;
        is_irregular |= extent_of(array, i) > 1 && step_of(array, i) != step;
        step *= extent_of(array, i);
    }
    return is_irregular && array->base && array->element_bytes > 0;
}

static ptrdiff_t element_count(const struct descriptor *array)
{
    ptrdiff_t count = 1;
    for (int i = 0; i < array->rank; i++)
        count *= extent_of(array, i);
    return count;
}

/* Copies the slice at `sparse` that spans the first `rank` dimensions. Returns the end of its dense copy. */
static char *copy_slice(const struct descriptor *array, int rank, char *sparse, char *dense, bool is_back)
{
    size_t bytes = array->element_bytes;
    if (rank == 1 && step_of(array, 0) == (ptrdiff_t)bytes) {
        bytes *= extent_of(array, 0);
    } else if (rank > 0) {
        for (ptrdiff_t i = 0; i < extent_of(array, rank - 1); i++)
            dense = copy_slice(array, rank - 1, sparse + i * step_of(array, rank - 1), dense, is_back);
        return dense;
    }
    memcpy(is_back ? sparse : dense, is_back ? dense : sparse, bytes);
    return dense + bytes;
}

struct section section_copied(const struct descriptor *array, bool is_written)
{
    if (!has_gaps(array))
        return (struct section){.address = sentinel_address(array->base)};
    char *copy = allocate(element_count(array), array->element_bytes);
    copy_slice(array, array->rank, array->base, copy, false);
    return (struct section){.address = copy, .array = array, .is_copy = true, .is_written = is_written};
}

/* The first `count` elements: some whole slices of the highest rank, then some of the next lower, and so on.
 */
static MPI_Datatype leading_elements(const struct descriptor *array, MPI_Count count, MPI_Datatype element)
{
    MPI_Datatype slices[MOST_DIMENSIONS] = {element}; /* by rank */
    MPI_Count sizes[MOST_DIMENSIONS] = {1};
    for (int i = 1; i < array->rank; i++) {
        PMPI_Type_create_hvector_c(extent_of(array, i - 1), 1, step_of(array, i - 1), slices[i - 1],
                                   &slices[i]);
        sizes[i] = sizes[i - 1] * extent_of(array, i - 1);
    }

    MPI_Datatype parts[MOST_DIMENSIONS];
    MPI_Aint starts[MOST_DIMENSIONS + 1] = {0};
    int ones[MOST_DIMENSIONS];
    for (int part = 0; part < array->rank; part++) {
        int rank = array->rank - 1 - part;
        PMPI_Type_create_hvector_c(count / sizes[rank], 1, step_of(array, rank), slices[rank], &parts[part]);
        starts[part + 1] = starts[part] + count / sizes[rank] * step_of(array, rank);
        ones[part] = 1;
        count %= sizes[rank];
    }

    MPI_Datatype whole = MPI_DATATYPE_NULL;
    PMPI_Type_create_struct(array->rank, ones, starts, parts, &whole);
    PMPI_Type_commit(&whole);
    for (int i = 0; i < array->rank; i++) {
        PMPI_Type_free(&parts[i]);
        if (i > 0)
            PMPI_Type_free(&slices[i]);
    }
    return whole;
}

struct section section_described(const struct descriptor *array, MPI_Count count, MPI_Datatype type)
{
    struct section section = {.address = sentinel_address(array->base), .count = count, .type = type};
    MPI_Aint lb = 0;
    MPI_Aint extent = 0;
    if (!has_gaps(array) || count <= 0 || type == MPI_DATATYPE_NULL ||
        PMPI_Type_get_extent(type, &lb, &extent) != MPI_SUCCESS)
        return section;

    MPI_Count per_element = extent > 0 ? (MPI_Aint)array->element_bytes / extent : 0;
    if (per_element == 0 || per_element * extent != (MPI_Aint)array->element_bytes ||
        count % per_element != 0) {
        section.refusal = "the array section has gaps, and the datatype does not fit its elements";
    } else if (count / per_element > element_count(array)) {
        section.refusal = "the array section has fewer elements than the count";
    } else {
        MPI_Datatype element = MPI_DATATYPE_NULL;
        PMPI_Type_contiguous_c(per_element, type, &element);
        section.type = leading_elements(array, count / per_element, element);
        section.count = 1;
        section.array = array;
        PMPI_Type_free(&element);
    }
    return section;
}

struct section section_as_it_is(const struct descriptor *array)
{
    const char *refusal = has_gaps(array) ? "this call cannot keep an array section that has gaps" : NULL;
    return (struct section){.address = sentinel_address(array->base), .refusal = refusal};
}

void section_finish(struct section *section)
{
    if (!section->is_copy) {
        PMPI_Type_free(&section->type);
        return;
    }
    if (section->is_written)
        copy_slice(section->array, section->array->rank, section->array->base, section->address, true);
    free(section->address);
}
