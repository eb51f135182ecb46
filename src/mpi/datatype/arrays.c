/* Subarrays and distributed arrays. Both are built from the fastest dimension outward: each step picks some
 * slices, and resizes the result to the whole dimension, which makes it a slice of the next. */
#include "mpi/datatype/constructors.h"

#include <inttypes.h>

#include "base/numbers.h"
#include "mpi/datatype/description.h"

static struct error *check_array(int64_t dimensions, const int64_t *sizes, int order)
{
    if (dimensions < 1)
        return error_new(MPI_ERR_ARG, "the array has %" PRId64 " dimensions, and needs one or more",
                         dimensions);
    if (order != MPI_ORDER_C && order != MPI_ORDER_FORTRAN)
        return error_new(MPI_ERR_ARG, "the order is neither MPI_ORDER_C nor MPI_ORDER_FORTRAN");
    for (int64_t i = 0; i < dimensions; i++)
        if (sizes[i] < 1)
            return error_new(MPI_ERR_ARG, "dimension %" PRId64 " has size %" PRId64 ", which is not positive",
                             i, sizes[i]);
    return NULL;
}

static int64_t dimension_at(int64_t step, int64_t dimensions, int order)
{
    return order == MPI_ORDER_C ? dimensions - 1 - step : step;
}

static struct error *check_subarray(int64_t dimensions, const int64_t *sizes, const int64_t *subsizes,
                                    const int64_t *starts)
{
    for (int64_t i = 0; i < dimensions; i++)
        if (subsizes[i] < 0 || starts[i] < 0 || starts[i] > sizes[i] - subsizes[i])
            return error_new(MPI_ERR_ARG,
                             "dimension %" PRId64 " has size %" PRId64 ", and cannot hold %" PRId64
                             " elements from index %" PRId64 " on (the first index is 0)",
                             i, sizes[i], subsizes[i], starts[i]);
    return NULL;
}

struct error *type_subarray(int64_t dimensions, const int64_t *sizes, const int64_t *subsizes,
                            const int64_t *starts, int order, struct datatype *old, struct datatype **type,
                            bool is_large)
{
    struct error *error = check_array(dimensions, sizes, order);
    if (!error)
        error = check_subarray(dimensions, sizes, subsizes, starts);
    if (error)
        return error;

    struct typemap map = typemap_of(old, 1);
    int64_t slice = old->extent;
    for (int64_t step = 0; step < dimensions; step++) {
        int64_t i = dimension_at(step, dimensions, order);
        typemap_repeat(&map, subsizes[i], 1, slice);
        typemap_shift(&map, starts[i], slice);
        typemap_resize(&map, 0, sizes[i], slice);
        slice = map.ub;
    }
    struct argument arguments[] = {
        {ROLE_INTEGER, 1, &dimensions},     {ROLE_COUNT, dimensions, sizes},
        {ROLE_COUNT, dimensions, subsizes}, {ROLE_COUNT, dimensions, starts},
        {ROLE_ORDER, 1, &(int64_t){order}},
    };
    struct origin origin = {MPI_COMBINER_SUBARRAY, is_large, COUNT_OF(arguments), arguments};
    return type_derive(&origin, &map, old, type);
}

/* One dimension of a distributed array. Every distribution deals out blocks in turn. */
struct axis {
    int64_t size, distribution, block_size, processes;
};

static int64_t divide_up(int64_t positive, int64_t divisor)
{
    return (positive - 1) / divisor + 1;
}

static int64_t block_size_of(struct axis axis)
{
    if (axis.distribution == MPI_DISTRIBUTE_NONE)
        return axis.size;
    if (axis.block_size != DEFAULT_BLOCK_SIZE)
        return smaller(axis.block_size, axis.size);
    return axis.distribution == MPI_DISTRIBUTE_BLOCK ? divide_up(axis.size, axis.processes) : 1;
}

static struct error *check_axis(struct axis axis, int64_t dimension)
{
    if (axis.distribution != MPI_DISTRIBUTE_NONE && axis.distribution != MPI_DISTRIBUTE_BLOCK &&
        axis.distribution != MPI_DISTRIBUTE_CYCLIC)
        return error_new(MPI_ERR_ARG, "dimension %" PRId64 " has no MPI_DISTRIBUTE_ constant", dimension);
    if (axis.processes < 1)
        return error_new(MPI_ERR_ARG, "dimension %" PRId64 " is spread over %" PRId64 " processes", dimension,
                         axis.processes);
    int64_t block = block_size_of(axis);
    if (block < 1)
        return error_new(MPI_ERR_ARG,
                         "dimension %" PRId64 " has block size %" PRId64 ", which is not positive", dimension,
                         block);
    if (axis.distribution == MPI_DISTRIBUTE_BLOCK && block < divide_up(axis.size, axis.processes))
        return error_new(MPI_ERR_ARG,
                         "%" PRId64 " blocks of %" PRId64 " do not cover dimension %" PRId64
                         ", of size %" PRId64,
                         axis.processes, block, dimension, axis.size);
    return NULL;
}

static struct error *check_grid(int64_t processes, int64_t rank, int64_t dimensions, const int64_t *grid)
{
    if (rank < 0 || rank >= processes)
        return error_new(MPI_ERR_RANK, "rank %" PRId64 " is not one of %" PRId64 " processes", rank,
                         processes);
    int64_t product = 1;
    for (int64_t i = 0; i < dimensions && product <= processes; i++)
        product *= grid[i];
    if (product != processes)
        return error_new(MPI_ERR_ARG, "the sizes of the process grid do not multiply to %" PRId64, processes);
    return NULL;
}

/* Keeps the slices that go to the process at `place`: whole blocks, and perhaps the short last one. */
static void deal(struct typemap *map, struct axis axis, int64_t place, int64_t slice)
{
    int64_t block = block_size_of(axis);
    int64_t whole_blocks = axis.size / block;
    int64_t mine = whole_blocks / axis.processes + (place < whole_blocks % axis.processes);
    struct typemap_list list = typemap_list_new(2);
    if (mine > 0) {
        struct typemap blocks = typemap_copy(map);
        typemap_repeat(&blocks, block, 1, slice);
        if (mine > 1)
            typemap_repeat(&blocks, mine, block * axis.processes, slice);
        typemap_shift(&blocks, place * block, slice);
        typemap_list_add(&list, blocks);
    }
    typemap_repeat(map, place == whole_blocks % axis.processes ? axis.size % block : 0, 1, slice);
    typemap_shift(map, whole_blocks * block, slice);
    typemap_list_add(&list, *map);
    *map = typemap_list_finish(&list);
}

struct error *type_darray(int64_t processes, int64_t rank, int64_t dimensions, const int64_t *sizes,
                          const int64_t *distributions, const int64_t *block_sizes, const int64_t *grid,
                          int order, struct datatype *old, struct datatype **type, bool is_large)
{
    struct error *error = check_array(dimensions, sizes, order);
    for (int64_t i = 0; i < dimensions && !error; i++)
        error = check_axis((struct axis){sizes[i], distributions[i], block_sizes[i], grid[i]}, i);
    if (!error)
        error = check_grid(processes, rank, dimensions, grid);
    if (error)
        return error;

    struct typemap map = typemap_of(old, 1);
    int64_t slice = old->extent;
    int64_t passed = 1; /* the product of the grid's sizes so far */
    for (int64_t step = 0; step < dimensions; step++) {
        int64_t i = dimension_at(step, dimensions, order);
        /* The grid is in row-major order, whatever the array's. */
        int64_t rank_step = order == MPI_ORDER_C ? passed : processes / passed / grid[i];
        struct axis axis = {sizes[i], distributions[i], block_sizes[i], grid[i]};
        deal(&map, axis, rank / rank_step % grid[i], slice);
        typemap_resize(&map, 0, sizes[i], slice);
        slice = map.ub;
        passed *= grid[i];
    }
    struct argument arguments[] = {
        {ROLE_INTEGER, 1, &processes},
        {ROLE_INTEGER, 1, &rank},
        {ROLE_INTEGER, 1, &dimensions},
        {ROLE_COUNT, dimensions, sizes},
        {ROLE_DISTRIBUTION, dimensions, distributions},
        {ROLE_BLOCK_SIZE, dimensions, block_sizes},
        {ROLE_INTEGER, dimensions, grid},
        {ROLE_ORDER, 1, &(int64_t){order}},
    };
    struct origin origin = {MPI_COMBINER_DARRAY, is_large, COUNT_OF(arguments), arguments};
    return type_derive(&origin, &map, old, type);
}
