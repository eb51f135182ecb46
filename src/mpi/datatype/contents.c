#include "mpi/datatype/contents.h"

#include <inttypes.h>

#include "datatype/predefined.h"

static enum shelf shelf_of(enum role role, bool is_large)
{
    if (is_large && (role == ROLE_COUNT || role == ROLE_ADDRESS))
        return SHELF_LARGE_COUNTS;
    return role == ROLE_ADDRESS ? SHELF_ADDRESSES : SHELF_INTEGERS;
}

struct envelope_counts {
    int64_t on[SHELF_COUNT];
};

static struct envelope_counts count_arguments(struct datatype *type)
{
    const struct origin *origin = &description_of(type)->origin;
    struct envelope_counts counts = {.on[SHELF_DATATYPES] = type_ingredient_count(type)};
    for (int i = 0; i < origin->argument_count; i++)
        counts.on[shelf_of(origin->arguments[i].role, origin->is_large)] += origin->arguments[i].count;
    return counts;
}

static struct error *needs_large_form(void)
{
    struct error *error =
        error_new(MPI_ERR_TYPE, "the datatype was made with large counts, by a _c constructor");
    return error_cure(error, "decode it with MPI_Type_get_envelope_c and MPI_Type_get_contents_c");
}

void type_get_large_envelope(struct datatype *type, int64_t *integers, int64_t *addresses,
                             int64_t *large_counts, int64_t *datatypes, int *combiner)
{
    struct envelope_counts counts = count_arguments(type);
    *integers = counts.on[SHELF_INTEGERS];
    *addresses = counts.on[SHELF_ADDRESSES];
    *large_counts = counts.on[SHELF_LARGE_COUNTS];
    *datatypes = counts.on[SHELF_DATATYPES];
    *combiner = description_of(type)->origin.combiner;
}

struct error *type_get_envelope(struct datatype *type, int64_t *integers, int64_t *addresses,
                                int64_t *datatypes, int *combiner)
{
    int64_t large_counts;
    type_get_large_envelope(type, integers, addresses, &large_counts, datatypes, combiner);
    return large_counts > 0 ? needs_large_form() : NULL;
}

static struct error *check_request(struct datatype *type, const struct contents *contents)
{
    static const char names[SHELF_COUNT][16] = {"integers", "addresses", "large counts", "datatypes"};
    const struct origin *origin = &description_of(type)->origin;
    if (origin->combiner == MPI_COMBINER_NAMED)
        return error_new(MPI_ERR_TYPE, "%s is predefined, and has no contents", type->unit->name);
    if (origin->is_large && !contents->is_large)
        return needs_large_form();
    struct envelope_counts counts = count_arguments(type);
    for (enum shelf shelf = 0; shelf < SHELF_COUNT; shelf++)
        if (counts.on[shelf] > contents->room[shelf])
            return error_new(MPI_ERR_ARG,
                             "the datatype was made from %" PRId64 " %s; there is room for %" PRId64,
                             counts.on[shelf], names[shelf], contents->room[shelf]);
    return NULL;
}

struct error *type_get_contents(struct datatype *type, const struct contents *contents)
{
    struct error *error = check_request(type, contents);
    if (error)
        return error;
    const struct origin *origin = &type->description->origin;
    struct contents next = *contents;
    for (int i = 0; i < origin->argument_count; i++) {
        const struct argument *argument = &origin->arguments[i];
        enum shelf shelf = shelf_of(argument->role, origin->is_large);
        for (int64_t j = 0; j < argument->count; j++) {
            if (shelf == SHELF_INTEGERS)
                *next.integers++ = contents->integer_out(argument->role, argument->values[j]);
            else if (shelf == SHELF_ADDRESSES)
                *next.addresses++ = argument->values[j];
            else
                *next.large_counts++ = argument->values[j];
        }
    }
    for (int64_t i = 0; i < type_ingredient_count(type); i++)
        type_lend(type->members[i].type);
    return NULL;
}
