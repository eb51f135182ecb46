/* contents.h - telling the program how a datatype was made. */
#pragma once

#include "mpi/datatype/description.h"

/* Refuses a type that a _c constructor made, as the standard asks. */
struct error *type_get_envelope(struct datatype *type, int64_t *integers, int64_t *addresses,
                                int64_t *datatypes, int *combiner);
void type_get_large_envelope(struct datatype *type, int64_t *integers, int64_t *addresses,
                             int64_t *large_counts, int64_t *datatypes, int *combiner);

/* The arrays that a constructor's arguments are sorted into. */
enum shelf { SHELF_INTEGERS, SHELF_ADDRESSES, SHELF_LARGE_COUNTS, SHELF_DATATYPES, SHELF_COUNT };

/* The program's arrays. */
struct contents {
    bool is_large;
    int64_t room[SHELF_COUNT];
    int *integers;
    int64_t *addresses, *large_counts;
    int (*integer_out)(enum role role, int64_t value); /* gives a value in the program's ABI */
};

/* Fills in the numbers. The datatypes are the first type_ingredient_count() members, for the binding to hand
 * out; the program now owns a reference to each that is not predefined. */
struct error *type_get_contents(struct datatype *type, const struct contents *contents);

static inline int64_t type_ingredient_count(const struct datatype *type)
{
    return type_is_predefined(type) ? 0 : type->member_count;
}
