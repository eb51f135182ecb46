#include "fortran/sections.h"

#include <stdlib.h>
#include <string.h>

#include "fortran/sentinels.h"

enum { TYPE_UNKNOWN = 10 }; /* gfortran's BT_VOID */

static const char MISFIT[] = "the array section has gaps, and the datatype does not fit its elements";

/* For class(*), gfortran gives the size of a pointer, and the true one only as the span. */
static size_t element_bytes(const struct descriptor *array)
{
    return array->type == TYPE_UNKNOWN ? (size_t)array->span : array->element_bytes;
}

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
    ptrdiff_t step = (ptrdiff_t)element_bytes(array);
    for (int i = 0; i < array->rank; i++) {
        if (extent_of(array, i) <= 0)
            return false;
        is_irregular |= extent_of(array, i) > 1 && step_of(array, i) != step;
        step *= extent_of(array, i);
    }
    return is_irregular && array->base && element_bytes(array) > 0;
}

static ptrdiff_t element_count(const struct descriptor *array)
{
    ptrdiff_t count = 1;
    for (int i = 0; i < array->rank; i++)
        count *= extent_of(array, i);
    return count;
}

static size_t dense_bytes(const struct descriptor *array)
{
    return element_count(array) * element_bytes(array);
}

/* A stretch without gaps, and where it is in the copy. */
struct run {
    char *sparse, *dense;
    size_t bytes;
};

typedef void run_action(const struct section *section, struct run run);

/* Goes through the slice at `sparse` that spans the first `rank` dimensions. Returns the end of its copy. */
static char *walk_slice(const struct section *section, int rank, char *sparse, char *dense,
                        run_action *action)
{
    const struct descriptor *array = section->array;
    size_t bytes = element_bytes(array);
    if (rank == 1 && step_of(array, 0) == (ptrdiff_t)bytes) {
        bytes *= extent_of(array, 0);
    } else if (rank > 0) {
        for (ptrdiff_t i = 0; i < extent_of(array, rank - 1); i++)
            dense = walk_slice(section, rank - 1, sparse + i * step_of(array, rank - 1), dense, action);
        return dense;
    }
    action(section, (struct run){sparse, dense, bytes});
    return dense + bytes;
}

static void walk(const struct section *section, run_action *action)
{
    walk_slice(section, section->array->rank, section->array->base, section->address, action);
}

static void gather(const struct section *section, struct run run)
{
    memcpy(run.dense, run.sparse, run.bytes);
}

/* While a call or its request runs, the program or another request may change elements that it does not
 * write, such as those beyond the count. So a second copy follows the first, to tell afterwards which bytes
 * it has changed. */

void section_copy_in(struct section *section)
{
    walk(section, gather);
    if (section->is_written)
        memcpy((char *)section->address + section->copy_bytes, section->address, section->copy_bytes);
}

static void scatter_changes(const struct section *section, struct run run)
{
    const char *before = run.dense + section->copy_bytes;
    for (size_t i = 0; i < run.bytes; i++) {
        if (run.dense[i] != before[i])
            run.sparse[i] = run.dense[i];
    }
}

void section_copy_changes_out(struct section *section)
{
    if (section->is_written)
        walk(section, scatter_changes);
}

struct section section_copied(const struct descriptor *array, bool is_written)
{
    if (!has_gaps(array))
        return (struct section){.address = sentinel_address(array->base)};
    struct section section = {
        .manner = SECTION_COPIED, .array = array, .copy_bytes = dense_bytes(array), .is_written = is_written};
    section.address = allocate(is_written ? 2 : 1, section.copy_bytes);
    section_copy_in(&section);
    return section;
}

struct section section_staged(const struct descriptor *array, bool is_written)
{
    struct section section = section_copied(array, is_written);
    if (section.manner == SECTION_IN_PLACE)
        return section;
    size_t descriptor_bytes = sizeof *array + array->rank * sizeof array->dimensions[0];
    section.array = memcpy(allocate(1, descriptor_bytes), array, descriptor_bytes);
    section.manner = SECTION_STAGED;
    return section;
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

/* One that does not, such as a resized column, addresses other elements as though there were no gaps. */
static bool stays_within_extent(MPI_Datatype type, MPI_Aint extent)
{
    MPI_Aint first = 0;
    MPI_Aint span = 0;
    PMPI_Type_get_true_extent(type, &first, &span);
    return first >= 0 && first + span <= extent;
}

struct section section_described(const struct descriptor *array, MPI_Count count, MPI_Datatype type)
{
    struct section section = {.address = sentinel_address(array->base), .count = count, .type = type};
    MPI_Aint lb = 0;
    MPI_Aint extent = 0;
    if (!has_gaps(array) || count <= 0 || type == MPI_DATATYPE_NULL ||
        PMPI_Type_get_extent(type, &lb, &extent) != MPI_SUCCESS)
        return section;

    MPI_Count per_element = extent > 0 ? (MPI_Aint)element_bytes(array) / extent : 0;
    if (per_element == 0 || per_element * extent != (MPI_Aint)element_bytes(array) ||
        count % per_element != 0 || !stays_within_extent(type, extent)) {
        section.refusal = MISFIT;
    } else if (count / per_element > element_count(array)) {
        section.refusal = "the array section has fewer elements than the count";
    } else {
        MPI_Datatype element = MPI_DATATYPE_NULL;
        PMPI_Type_contiguous_c(per_element, type, &element);
        section.type = leading_elements(array, count / per_element, element);
        section.count = 1;
        section.manner = SECTION_DESCRIBED;
        PMPI_Type_free(&element);
    }
    return section;
}

struct section section_described_or_staged(const struct descriptor *array, MPI_Count count, MPI_Datatype type,
                                           bool is_written)
{
    struct section section = section_described(array, count, type);
    if (section.refusal == MISFIT) {
        section = section_staged(array, is_written);
        section.count = count;
        section.type = type;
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
    if (section->manner == SECTION_DESCRIBED) {
        PMPI_Type_free(&section->type);
        return;
    }
    if (section->manner == SECTION_STAGED)
        free((void *)section->array);
    else
        section_copy_changes_out(section);
    free(section->address);
}
