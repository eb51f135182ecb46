/* sections.h - the buffers of mpi_f08, which may be array sections with gaps. */
#pragma once

#include "fortran/library.h"

enum { MOST_DIMENSIONS = 15 };

/* How gfortran, from version 8 on, passes an array of assumed rank. */
struct descriptor {
    void *base;
    size_t offset;
    size_t element_bytes;
    int version;
    signed char rank, type;
    short attribute;
    ptrdiff_t span; /* the bytes in a stride of 1 */
    struct {
        ptrdiff_t stride, lower, upper;
    } dimensions[];
};

/* What to give the C function. Without gaps, that is the array's address and the caller's count and type. */
struct section {
    void *address;
    MPI_Count count;
    MPI_Datatype type;
    const char *refusal; /* why the section cannot be used, or NULL */

    enum { SECTION_IN_PLACE, SECTION_COPIED, SECTION_DESCRIBED, SECTION_STAGED } manner;
    const struct descriptor *array; /* of a copy; a staged section owns it */
    size_t copy_bytes;
    bool is_written;
};

/* For a call that is done with the buffer when it returns: a copy without gaps. */
struct section section_copied(const struct descriptor *array, bool is_written);

/* For one that keeps the buffer: a datatype that steps over the gaps. */
struct section section_described(const struct descriptor *array, MPI_Count count, MPI_Datatype type);

/* For one that gives a request: a copy that the request takes over (staging.h). */
struct section section_staged(const struct descriptor *array, bool is_written);
struct section section_described_or_staged(const struct descriptor *array, MPI_Count count, MPI_Datatype type,
                                           bool is_written);
void section_copy_in(struct section *section);
void section_copy_changes_out(struct section *section);

/* For any other that keeps the buffer. Gaps are refused. */
struct section section_as_it_is(const struct descriptor *array);

void section_finish(struct section *section);

static inline void section_release(struct section *section)
{
    if (section->manner != SECTION_IN_PLACE)
        section_finish(section);
}
