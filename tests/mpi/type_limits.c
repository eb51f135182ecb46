/* Datatypes at the edges: huge, deep, overflowing, ill-formed, at absolute addresses, and from MPI-1.
 *
 * Run: -n 1
 */
#include <malloc.h>
#include <string.h>

#include "support/check.h"

enum { DEPTH_LIMIT = 1024 };

static void check_extent(MPI_Datatype type, MPI_Count lb, MPI_Count extent)
{
    MPI_Count bounds[2];
    MPI_Type_get_extent_x(type, &bounds[0], &bounds[1]);
    CHECK_EQUAL(bounds[0], lb);
    CHECK_EQUAL(bounds[1], extent);
}

static size_t heap_in_use(void)
{
    struct mallinfo2 heap = mallinfo2();
    return heap.uordblks + heap.hblkhd;
}

/* Each level holds the one below twice, so that writing the map out would take 2^55 entries. */
static void memory_follows_the_arguments_and_not_the_elements(void)
{
    MPI_Datatype type;
    MPI_Type_dup(MPI_CHAR, &type);
    size_t before = heap_in_use();
    for (int level = 0; level < 55; level++) {
        MPI_Datatype inner = type;
        MPI_Aint offsets[] = {0, 1, 3};
        MPI_Type_create_struct(3, (int[]){1, 1, 1}, offsets, (MPI_Datatype[]){inner, MPI_SHORT, inner},
                               &type);
        MPI_Type_free(&inner);
    }
    MPI_Type_commit(&type);
    CHECK(heap_in_use() < before + 100000);

    MPI_Count size, elements;
    MPI_Type_size_x(type, &size);
    CHECK_EQUAL(size, (3LL << 55) - 2);
    int narrow;
    MPI_Type_size(type, &narrow);
    CHECK_EQUAL(narrow, MPI_UNDEFINED);
    MPI_Status status;
    MPI_Status_set_elements_x(&status, type, (2LL << 55) - 2);
    MPI_Get_elements_x(&status, MPI_BYTE, &elements);
    CHECK_EQUAL(elements, size - 1);
    MPI_Type_free(&type);
}

static void nesting_works_up_to_the_limit_and_is_refused_beyond(void)
{
    MPI_Datatype type, deeper;
    MPI_Type_dup(MPI_CHAR, &type);
    for (int level = 1; level < DEPTH_LIMIT; level++) {
        MPI_Type_create_struct(2, (int[]){1, 1}, (MPI_Aint[]){0, 2 * level}, (MPI_Datatype[]){type, MPI_BYTE},
                               &deeper);
        MPI_Type_free(&type);
        type = deeper;
    }
    CHECK_CLASS(MPI_Type_contiguous(1, type, &deeper), MPI_ERR_TYPE);

    char memory[2 * DEPTH_LIMIT], packed[DEPTH_LIMIT], external[DEPTH_LIMIT];
    for (int i = 0; i < 2 * DEPTH_LIMIT; i++)
        memory[i] = (char)(i % 101);
    MPI_Type_commit(&type);
    MPI_Pack(memory, 1, type, packed, sizeof packed, &(int){0}, MPI_COMM_SELF);
    MPI_Pack_external("external32", memory, 1, type, external, sizeof external, &(MPI_Aint){0});
    for (int i = 0; i < DEPTH_LIMIT; i++)
        CHECK(packed[i] == memory[2 * i] && external[i] == memory[2 * i]);
    CHECK_CLASS(MPI_Type_free(&type), MPI_SUCCESS);
}

static void overflow_is_an_error_in_every_constructor(void)
{
    const MPI_Count huge = 1LL << 62;
    const MPI_Count ones[] = {1, 1};
    const int too_large = MPI_ERR_VALUE_TOO_LARGE;
    MPI_Datatype type;
    CHECK_CLASS(MPI_Type_contiguous_c(huge, MPI_SHORT, &type), too_large);
    CHECK_CLASS(MPI_Type_vector_c(huge, 2, 0, MPI_CHAR, &type), too_large);
    CHECK_CLASS(MPI_Type_vector_c(2, 1, huge, MPI_INT, &type), too_large);
    CHECK_CLASS(MPI_Type_create_hvector_c(4, 1, -huge, MPI_INT, &type), too_large);
    CHECK_CLASS(MPI_Type_indexed_c(1, ones, &huge, MPI_INT, &type), too_large);
    CHECK_CLASS(MPI_Type_create_hindexed_c(2, ones, (MPI_Count[]){-huge, huge}, MPI_INT, &type), too_large);
    CHECK_CLASS(MPI_Type_create_hindexed_block_c(2, huge, ones, MPI_CHAR, &type), too_large);
    CHECK_CLASS(MPI_Type_create_hindexed_block_c(2, 1, (MPI_Count[]){0, INT64_MAX - 3}, MPI_INT, &type),
                too_large);
    CHECK_CLASS(MPI_Type_create_struct_c(2, (MPI_Count[]){1, 1}, (MPI_Count[]){0, INT64_MAX - 4},
                                         (MPI_Datatype[]){MPI_INT, MPI_INT}, &type),
                too_large);
    CHECK_CLASS(MPI_Type_create_resized_c(MPI_INT, huge, huge, &type), too_large);
    const MPI_Count sizes[] = {1LL << 31, 1LL << 31};
    CHECK_CLASS(MPI_Type_create_subarray_c(2, sizes, ones, ones, MPI_ORDER_C, MPI_INT, &type), too_large);
    CHECK_CLASS(MPI_Type_create_darray_c(2, 1, 1, &huge, (int[]){MPI_DISTRIBUTE_CYCLIC}, (int[]){3},
                                         (int[]){2}, MPI_ORDER_C, MPI_INT, &type),
                too_large);
    CHECK_CLASS(MPI_Pack_size_c(huge, MPI_INT, MPI_COMM_SELF, &(MPI_Count){0}), MPI_ERR_COUNT);

    CHECK_CLASS(MPI_Type_contiguous_c(INT64_MAX, MPI_CHAR, &type), MPI_SUCCESS);
    check_extent(type, 0, INT64_MAX);
    MPI_Type_free(&type);
}

static int subarray(int size, int subsize, int start, int order)
{
    MPI_Datatype type;
    return MPI_Type_create_subarray(1, &size, &subsize, &start, order, MPI_INT, &type);
}

static int darray(int processes, int rank, int distribution, int block, int grid)
{
    MPI_Datatype type;
    return MPI_Type_create_darray(processes, rank, 1, (int[]){10}, &distribution, &block, &grid, MPI_ORDER_C,
                                  MPI_INT, &type);
}

static void senseless_arguments_are_refused(void)
{
    MPI_Datatype type = MPI_INT;
    CHECK_CLASS(MPI_Type_free(&type), MPI_ERR_TYPE);
    CHECK_CLASS(MPI_Type_indexed(1, (int[]){-1}, (int[]){0}, MPI_INT, &type), MPI_ERR_COUNT);
    CHECK_CLASS(MPI_Type_contiguous(1, MPI_DATATYPE_NULL, &type), MPI_ERR_TYPE);
    CHECK_CLASS(subarray(10, 5, 6, MPI_ORDER_C), MPI_ERR_ARG);
    CHECK_CLASS(subarray(10, 5, -1, MPI_ORDER_C), MPI_ERR_ARG);
    CHECK_CLASS(subarray(0, 0, 0, MPI_ORDER_C), MPI_ERR_ARG);
    CHECK_CLASS(subarray(10, 5, 5, 999), MPI_ERR_ARG);
    CHECK_CLASS(darray(2, 2, MPI_DISTRIBUTE_BLOCK, 5, 2), MPI_ERR_RANK);
    CHECK_CLASS(darray(2, 1, MPI_DISTRIBUTE_BLOCK, 4, 2), MPI_ERR_ARG);
    CHECK_CLASS(darray(2, 1, MPI_DISTRIBUTE_CYCLIC, 0, 2), MPI_ERR_ARG);
    CHECK_CLASS(darray(2, 1, MPI_DISTRIBUTE_CYCLIC, 1, 3), MPI_ERR_ARG);
    CHECK_CLASS(darray(2, 1, 999, 1, 2), MPI_ERR_ARG);
}

static void packing_past_the_end_changes_nothing(void)
{
    int values[] = {1, 2};
    char packed[10] = {0};
    int position = 3;
    CHECK_CLASS(MPI_Pack(values, 2, MPI_INT, packed, 10, &position, MPI_COMM_SELF), MPI_ERR_TRUNCATE);
    CHECK_CLASS(MPI_Unpack(packed, 10, &position, values, 2, MPI_INT, MPI_COMM_SELF), MPI_ERR_TRUNCATE);
    CHECK(position == 3 && packed[3] == 0 && values[0] == 1);
    CHECK_CLASS(MPI_Pack(values, 1, MPI_INT, packed, 10, &(int){-1}, MPI_COMM_SELF), MPI_ERR_ARG);
}

static void absolute_addresses_work_from_the_bottom(void)
{
    static double far = 2.5;
    int near = 7;
    MPI_Aint addresses[2];
    MPI_Get_address(&far, &addresses[0]);
    MPI_Get_address(&near, &addresses[1]);
    CHECK_EQUAL(MPI_Aint_add(addresses[0], MPI_Aint_diff(addresses[1], addresses[0])), (intptr_t)&near);
    MPI_Datatype type;
    MPI_Type_create_struct(2, (int[]){1, 1}, addresses, (MPI_Datatype[]){MPI_DOUBLE, MPI_INT}, &type);
    MPI_Type_commit(&type);
    char packed[12];
    MPI_Pack(MPI_BOTTOM, 1, type, packed, sizeof packed, &(int){0}, MPI_COMM_SELF);
    far = near = 0;
    MPI_Unpack(packed, sizeof packed, &(int){0}, MPI_BOTTOM, 1, type, MPI_COMM_SELF);
    CHECK(far == 2.5 && near == 7);
    MPI_Type_free(&type);
}

static void only_a_struct_is_padded_and_its_padding_stays(void)
{
    MPI_Datatype packed, padded, outer;
    MPI_Type_create_hvector(2, 1, 5, MPI_INT, &packed);
    check_extent(packed, 0, 9);
    MPI_Type_create_struct(2, (int[]){1, 1}, (MPI_Aint[]){0, 5}, (MPI_Datatype[]){MPI_INT, MPI_INT}, &padded);
    check_extent(padded, 0, 12);
    MPI_Type_create_hvector(2, 1, 13, padded, &outer);
    check_extent(outer, 0, 25);
    MPI_Type_free(&outer);
    MPI_Type_free(&padded);
    MPI_Type_free(&packed);
}

#ifdef MPI_UB
static void the_markers_of_mpi_1_set_the_bounds(void)
{
    MPI_Datatype marked, row, half;
    MPI_Type_struct(3, (int[]){1, 1, 1}, (MPI_Aint[]){-3, 0, 6}, (MPI_Datatype[]){MPI_LB, MPI_INT, MPI_UB},
                    &marked);
    MPI_Type_hvector(2, 1, 100, marked, &row);
    MPI_Aint lb, ub, extent;
    MPI_Type_lb(row, &lb);
    MPI_Type_ub(row, &ub);
    MPI_Type_extent(row, &extent);
    CHECK(lb == -3 && ub == 106 && extent == 109);
    MPI_Type_free(&row);
    MPI_Type_hindexed(1, (int[]){2}, (MPI_Aint[]){10}, marked, &row);
    check_extent(row, 7, 18);
    MPI_Type_struct(2, (int[]){5, 1}, (MPI_Aint[]){0, 8}, (MPI_Datatype[]){MPI_DOUBLE, MPI_UB}, &half);
    check_extent(half, 0, 8);
    MPI_Address(&ub, &lb);
    CHECK_EQUAL(lb, (intptr_t)&ub);
    MPI_Type_free(&half);
    MPI_Type_free(&row);
    MPI_Type_free(&marked);
}
#endif

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN);
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    memory_follows_the_arguments_and_not_the_elements();
    nesting_works_up_to_the_limit_and_is_refused_beyond();
    overflow_is_an_error_in_every_constructor();
    senseless_arguments_are_refused();
    packing_past_the_end_changes_nothing();
    absolute_addresses_work_from_the_bottom();
    only_a_struct_is_padded_and_its_padding_stays();
#ifdef MPI_UB
    the_markers_of_mpi_1_set_the_bounds();
#endif
    MPI_Finalize();
    return 0;
}
