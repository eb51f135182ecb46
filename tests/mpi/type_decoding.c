/* A datatype tells how it was made, and keeps its name and attributes.
 *
 * Run: -n 1
 */
#include <string.h>

#include "support/check.h"

enum { ROOM = 20 };

struct numbers {
    int count;
    MPI_Count values[ROOM];
};

/* Every datatype in a call is MPI_INT. */
struct call {
    int combiner;
    struct numbers integers, addresses, large_counts;
    int datatypes;
};

static void check_plain_decoding(MPI_Datatype type, const struct call *call)
{
    int counts[3], combiner, integers[ROOM];
    MPI_Aint addresses[ROOM];
    MPI_Datatype types[ROOM];
    int wanted = call->large_counts.count > 0 ? MPI_ERR_TYPE : MPI_SUCCESS;
    CHECK_CLASS(MPI_Type_get_envelope(type, &counts[0], &counts[1], &counts[2], &combiner), wanted);
    CHECK_CLASS(MPI_Type_get_contents(type, ROOM, ROOM, ROOM, integers, addresses, types), wanted);
    if (wanted != MPI_SUCCESS)
        return;
    CHECK_EQUAL(combiner, call->combiner);
    CHECK_EQUAL(counts[0], call->integers.count);
    CHECK_EQUAL(counts[1], call->addresses.count);
    CHECK_EQUAL(counts[2], call->datatypes);
    for (int i = 0; i < counts[0]; i++)
        CHECK_EQUAL(integers[i], call->integers.values[i]);
    for (int i = 0; i < counts[1]; i++)
        CHECK_EQUAL(addresses[i], call->addresses.values[i]);
    for (int i = 0; i < counts[2]; i++)
        CHECK(types[i] == MPI_INT);
}

static void check_decoding(MPI_Datatype type, struct call call)
{
    check_plain_decoding(type, &call);
    int combiner, integers[ROOM];
    MPI_Aint addresses[ROOM];
    MPI_Count counts[4], large_counts[ROOM];
    MPI_Datatype types[ROOM];
    MPI_Type_get_envelope_c(type, &counts[0], &counts[1], &counts[2], &counts[3], &combiner);
    CHECK_EQUAL(combiner, call.combiner);
    CHECK_EQUAL(counts[0], call.integers.count);
    CHECK_EQUAL(counts[1], call.addresses.count);
    CHECK_EQUAL(counts[2], call.large_counts.count);
    CHECK_EQUAL(counts[3], call.datatypes);
    MPI_Type_get_contents_c(type, counts[0], counts[1], counts[2], counts[3], integers, addresses,
                            large_counts, types);
    for (int i = 0; i < counts[0]; i++)
        CHECK_EQUAL(integers[i], call.integers.values[i]);
    for (int i = 0; i < counts[1]; i++)
        CHECK_EQUAL(addresses[i], call.addresses.values[i]);
    for (int i = 0; i < counts[2]; i++)
        CHECK_EQUAL(large_counts[i], call.large_counts.values[i]);
    for (int i = 0; i < counts[3]; i++)
        CHECK(types[i] == MPI_INT);
}

static void check_and_free(MPI_Datatype type, struct call call)
{
    check_decoding(type, call);
    CHECK_CLASS(MPI_Type_free(&type), MPI_SUCCESS);
}

static const struct numbers NONE = {0};
static const int DEFAULT = MPI_DISTRIBUTE_DFLT_DARG, BLOCK = MPI_DISTRIBUTE_BLOCK,
                 CYCLIC = MPI_DISTRIBUTE_CYCLIC;

static void plain_constructors_give_back_their_arguments(void)
{
    MPI_Datatype type;
    MPI_Type_dup(MPI_INT, &type);
    check_and_free(type, (struct call){MPI_COMBINER_DUP, NONE, NONE, NONE, 1});
    MPI_Type_contiguous(7, MPI_INT, &type);
    check_and_free(type, (struct call){MPI_COMBINER_CONTIGUOUS, {1, {7}}, NONE, NONE, 1});
    MPI_Type_vector(2, 3, -4, MPI_INT, &type);
    check_and_free(type, (struct call){MPI_COMBINER_VECTOR, {3, {2, 3, -4}}, NONE, NONE, 1});
    MPI_Type_create_hvector(2, 3, 40, MPI_INT, &type);
    check_and_free(type, (struct call){MPI_COMBINER_HVECTOR, {2, {2, 3}}, {1, {40}}, NONE, 1});
    MPI_Type_indexed(2, (int[]){0, 3}, (int[]){5, 6}, MPI_INT, &type);
    check_and_free(type, (struct call){MPI_COMBINER_INDEXED, {5, {2, 0, 3, 5, 6}}, NONE, NONE, 1});
    MPI_Type_create_hindexed(2, (int[]){1, 3}, (MPI_Aint[]){4, 8}, MPI_INT, &type);
    check_and_free(type, (struct call){MPI_COMBINER_HINDEXED, {3, {2, 1, 3}}, {2, {4, 8}}, NONE, 1});
    MPI_Type_create_indexed_block(2, 3, (int[]){9, 1}, MPI_INT, &type);
    check_and_free(type, (struct call){MPI_COMBINER_INDEXED_BLOCK, {4, {2, 3, 9, 1}}, NONE, NONE, 1});
    MPI_Type_create_hindexed_block(2, 3, (MPI_Aint[]){90, 1}, MPI_INT, &type);
    check_and_free(type, (struct call){MPI_COMBINER_HINDEXED_BLOCK, {2, {2, 3}}, {2, {90, 1}}, NONE, 1});
    MPI_Type_create_struct(2, (int[]){1, 0}, (MPI_Aint[]){4, 8}, (MPI_Datatype[]){MPI_INT, MPI_INT}, &type);
    check_and_free(type, (struct call){MPI_COMBINER_STRUCT, {3, {2, 1, 0}}, {2, {4, 8}}, NONE, 2});
    MPI_Type_create_resized(MPI_INT, -3, 11, &type);
    check_and_free(type, (struct call){MPI_COMBINER_RESIZED, NONE, {2, {-3, 11}}, NONE, 1});

    MPI_Type_create_subarray(2, (int[]){8, 9}, (int[]){3, 4}, (int[]){1, 5}, MPI_ORDER_C, MPI_INT, &type);
    struct numbers subarray = {8, {2, 8, 9, 3, 4, 1, 5, MPI_ORDER_C}};
    check_and_free(type, (struct call){MPI_COMBINER_SUBARRAY, subarray, NONE, NONE, 1});
    MPI_Type_create_darray(6, 5, 2, (int[]){80, 90}, (int[]){BLOCK, CYCLIC}, (int[]){DEFAULT, 19},
                           (int[]){2, 3}, MPI_ORDER_FORTRAN, MPI_INT, &type);
    struct numbers darray = {12, {6, 5, 2, 80, 90, BLOCK, CYCLIC, DEFAULT, 19, 2, 3, MPI_ORDER_FORTRAN}};
    check_and_free(type, (struct call){MPI_COMBINER_DARRAY, darray, NONE, NONE, 1});
}

static void large_constructors_give_back_large_counts(void)
{
    const MPI_Count big = 1LL << 33;
    MPI_Datatype type;
    MPI_Type_contiguous_c(big, MPI_INT, &type);
    check_and_free(type, (struct call){MPI_COMBINER_CONTIGUOUS, NONE, NONE, {1, {big}}, 1});
    MPI_Type_vector_c(big, 3, -4, MPI_INT, &type);
    check_and_free(type, (struct call){MPI_COMBINER_VECTOR, NONE, NONE, {3, {big, 3, -4}}, 1});
    MPI_Type_create_hvector_c(2, 3, big, MPI_INT, &type);
    check_and_free(type, (struct call){MPI_COMBINER_HVECTOR, NONE, NONE, {3, {2, 3, big}}, 1});
    MPI_Type_indexed_c(1, &big, (MPI_Count[]){5}, MPI_INT, &type);
    check_and_free(type, (struct call){MPI_COMBINER_INDEXED, NONE, NONE, {3, {1, big, 5}}, 1});
    MPI_Type_create_hindexed_c(1, &big, (MPI_Count[]){5}, MPI_INT, &type);
    check_and_free(type, (struct call){MPI_COMBINER_HINDEXED, NONE, NONE, {3, {1, big, 5}}, 1});
    MPI_Type_create_indexed_block_c(1, 3, &big, MPI_INT, &type);
    check_and_free(type, (struct call){MPI_COMBINER_INDEXED_BLOCK, NONE, NONE, {3, {1, 3, big}}, 1});
    MPI_Type_create_hindexed_block_c(1, 3, &big, MPI_INT, &type);
    check_and_free(type, (struct call){MPI_COMBINER_HINDEXED_BLOCK, NONE, NONE, {3, {1, 3, big}}, 1});
    MPI_Type_create_struct_c(1, &big, (MPI_Count[]){4}, (MPI_Datatype[]){MPI_INT}, &type);
    check_and_free(type, (struct call){MPI_COMBINER_STRUCT, NONE, NONE, {3, {1, big, 4}}, 1});
    MPI_Type_create_resized_c(MPI_INT, -3, big, &type);
    check_and_free(type, (struct call){MPI_COMBINER_RESIZED, NONE, NONE, {2, {-3, big}}, 1});

    MPI_Type_create_subarray_c(1, &big, (MPI_Count[]){3}, (MPI_Count[]){5}, MPI_ORDER_C, MPI_INT, &type);
    check_and_free(type,
                   (struct call){MPI_COMBINER_SUBARRAY, {2, {1, MPI_ORDER_C}}, NONE, {3, {big, 3, 5}}, 1});
    MPI_Type_create_darray_c(6, 5, 1, &big, &CYCLIC, (int[]){7}, (int[]){6}, MPI_ORDER_C, MPI_INT, &type);
    struct numbers darray = {7, {6, 5, 1, CYCLIC, 7, 6, MPI_ORDER_C}};
    check_and_free(type, (struct call){MPI_COMBINER_DARRAY, darray, NONE, {1, {big}}, 1});
}

static void fortran_kinds_are_predefined_and_remember_what_was_asked(void)
{
    MPI_Datatype type, again;
    MPI_Type_create_f90_integer(5, &type);
    check_decoding(type, (struct call){MPI_COMBINER_F90_INTEGER, {1, {5}}, NONE, NONE, 0});
    MPI_Type_create_f90_complex(3, 5, &type);
    check_decoding(type, (struct call){MPI_COMBINER_F90_COMPLEX, {2, {3, 5}}, NONE, NONE, 0});
    MPI_Type_create_f90_real(MPI_UNDEFINED, 40, &type);
    check_decoding(type, (struct call){MPI_COMBINER_F90_REAL, {2, {MPI_UNDEFINED, 40}}, NONE, NONE, 0});
    MPI_Type_create_f90_real(MPI_UNDEFINED, 40, &again);
    CHECK(again == type);
    CHECK_CLASS(MPI_Type_free(&type), MPI_ERR_TYPE);
    CHECK_CLASS(MPI_Type_create_f90_real(34, 1, &type), MPI_ERR_ARG);
    CHECK_CLASS(MPI_Type_create_f90_integer(39, &type), MPI_ERR_ARG);
}

static void types_are_found_by_size_and_by_members(void)
{
    MPI_Datatype type;
    MPI_Type_match_size(MPI_TYPECLASS_REAL, 8, &type);
    CHECK(type == MPI_REAL8);
    MPI_Type_match_size(MPI_TYPECLASS_INTEGER, 2, &type);
    CHECK(type == MPI_INTEGER2);
    MPI_Type_match_size(MPI_TYPECLASS_COMPLEX, 32, &type);
    CHECK(type == MPI_COMPLEX32);
    CHECK_CLASS(MPI_Type_match_size(MPI_TYPECLASS_REAL, 3, &type), MPI_ERR_ARG);
    CHECK_CLASS(MPI_Type_get_value_index(MPI_BYTE, MPI_DOUBLE, &type), MPI_SUCCESS);
    CHECK(type == MPI_DATATYPE_NULL);
}

static void decoding_refuses_named_types_and_short_arrays(void)
{
    int integers[3], combiner;
    MPI_Datatype type, inner;
    MPI_Type_get_envelope(MPI_DOUBLE_INT, &integers[0], &integers[1], &integers[2], &combiner);
    CHECK(combiner == MPI_COMBINER_NAMED && integers[0] == 0 && integers[1] == 0 && integers[2] == 0);
    CHECK_CLASS(MPI_Type_get_contents(MPI_DOUBLE_INT, 3, 0, 1, integers, NULL, &inner), MPI_ERR_TYPE);
    MPI_Type_vector(1, 2, 3, MPI_INT, &type);
    CHECK_CLASS(MPI_Type_get_contents(type, 2, 0, 1, integers, NULL, &inner), MPI_ERR_ARG);
    MPI_Type_free(&type);
}

static void a_freed_ingredient_can_be_decoded_and_freed_again(void)
{
    MPI_Datatype inner, outer;
    MPI_Type_contiguous(7, MPI_INT, &inner);
    MPI_Type_dup(inner, &outer);
    MPI_Datatype stale = inner;
    MPI_Type_free(&inner);
    CHECK(inner == MPI_DATATYPE_NULL);
    CHECK_CLASS(MPI_Type_free(&stale), MPI_ERR_TYPE);
    MPI_Type_get_contents(outer, 0, 0, 1, NULL, NULL, &inner);
    MPI_Type_free(&outer);
    check_and_free(inner, (struct call){MPI_COMBINER_CONTIGUOUS, {1, {7}}, NONE, NONE, 1});
}

static void check_name(MPI_Datatype type, const char *wanted)
{
    char name[MPI_MAX_OBJECT_NAME];
    int length;
    MPI_Type_get_name(type, name, &length);
    CHECK(strcmp(name, wanted) == 0);
    CHECK_EQUAL(length, strlen(wanted));
}

static void names_are_kept_and_cut_but_not_inherited(void)
{
    check_name(MPI_CXX_LONG_DOUBLE_COMPLEX, "MPI_CXX_LONG_DOUBLE_COMPLEX");
    check_name(MPI_DATATYPE_NULL, "MPI_DATATYPE_NULL");
    MPI_Type_set_name(MPI_2INT, "twins");
    check_name(MPI_2INT, "twins");
    MPI_Datatype type;
    MPI_Type_dup(MPI_2INT, &type);
    check_name(type, "");
    char name[2 * MPI_MAX_OBJECT_NAME] = {0};
    memset(name, 'x', sizeof name - 1);
    MPI_Type_set_name(type, name);
    name[MPI_MAX_OBJECT_NAME - 1] = '\0';
    check_name(type, name);
    MPI_Type_free(&type);
}

static int count_deletion(MPI_Datatype type, int key, void *deletions, void *state)
{
    (void)type, (void)key, (void)state;
    ++*(int *)deletions;
    return MPI_SUCCESS;
}

static void attributes_follow_a_duplicate_and_go_with_the_last_handle(void)
{
    int key, found, deletions = 0;
    MPI_Type_create_keyval(MPI_TYPE_DUP_FN, count_deletion, &key, NULL);
    MPI_Datatype type, copy, decoded;
    MPI_Type_contiguous(2, MPI_INT, &type);
    MPI_Type_set_attr(type, key, &deletions);
    MPI_Type_dup(type, &copy);
    void *value = NULL;
    MPI_Type_get_attr(copy, key, &value, &found);
    CHECK(found && value == &deletions);

    MPI_Type_get_contents(copy, 0, 0, 1, NULL, NULL, &decoded);
    MPI_Type_free(&decoded);
    CHECK_EQUAL(deletions, 0);
    MPI_Type_free(&type);
    CHECK_EQUAL(deletions, 1);
    MPI_Type_delete_attr(copy, key);
    MPI_Type_get_attr(copy, key, &value, &found);
    CHECK(!found && deletions == 2);
    MPI_Type_free(&copy);
    MPI_Type_free_keyval(&key);
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN);
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    plain_constructors_give_back_their_arguments();
    large_constructors_give_back_large_counts();
    fortran_kinds_are_predefined_and_remember_what_was_asked();
    types_are_found_by_size_and_by_members();
    decoding_refuses_named_types_and_short_arrays();
    a_freed_ingredient_can_be_decoded_and_freed_again();
    names_are_kept_and_cut_but_not_inherited();
    attributes_follow_a_duplicate_and_go_with_the_last_handle();
    MPI_Finalize();
    return 0;
}
