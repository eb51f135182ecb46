#include "mpi/topology/cart.h"

#include <stdlib.h>

#include "mpi/comm/construct.h"

/* One dimension of a grid. */
struct axis {
    int length;
    int stride; /* between the ranks of neighbours */
    bool is_periodic;
};

static struct axis axis_of(const struct topology *grid, int direction)
{
    struct axis axis = {grid->dims.at[direction], 1, grid->periods.at[direction]};
    for (int later = direction + 1; later < grid->dims.count; later++)
        axis.stride *= grid->dims.at[later];
    return axis;
}

/* -1 beyond the ends of an axis that is not periodic. */
static int wrapped(int64_t coordinate, int length, bool is_periodic)
{
    if (is_periodic)
        return (int)((coordinate % length + length) % length);
    return coordinate >= 0 && coordinate < length ? (int)coordinate : -1;
}

static int shifted(int rank, struct axis axis, int64_t displacement)
{
    int from = rank / axis.stride % axis.length;
    int to = wrapped(from + displacement, axis.length, axis.is_periodic);
    return to < 0 ? MPI_PROC_NULL : rank + (to - from) * axis.stride;
}

static void store_coordinates(const struct topology *grid, int rank, int *coords)
{
    for (int direction = grid->dims.count - 1; direction >= 0; direction--) {
        coords[direction] = rank % grid->dims.at[direction];
        rank /= grid->dims.at[direction];
    }
}

/* Takes over `dims` and `periods`. */
static void attach(struct comm *comm, struct numbers dims, struct numbers periods)
{
    struct numbers neighbours = numbers_zeroed(2 * dims.count);
    int *next = neighbours.at;
    int stride = comm_size(comm);
    for (int direction = 0; direction < dims.count; direction++) {
        stride /= dims.at[direction];
        struct axis axis = {dims.at[direction], stride, periods.at[direction]};
        *next++ = shifted(comm->team.rank, axis, -1);
        *next++ = shifted(comm->team.rank, axis, +1);
    }
    struct topology grid = {.kind = MPI_CART, .dims = dims, .periods = periods, .sources = neighbours};
    grid.destinations = numbers_copied(neighbours.at, neighbours.count);
    topology_attach(comm, &grid);
}

static struct error *count_points(const struct comm *comm, int ndims, const int *dims, int *points)
{
    double product = 1; /* exact for any grid that fits, and it cannot overflow */
    for (int direction = 0; direction < ndims; direction++) {
        if (dims[direction] <= 0)
            return error_new(MPI_ERR_DIMS, "dims[%d] is %d, which is not positive", direction,
                             dims[direction]);
        product *= dims[direction];
    }
    if (product > comm_size(comm)) {
        struct error *error =
            error_new(MPI_ERR_ARG, "the grid has %.15g points, but the communicator only %d ranks", product,
                      comm_size(comm));
        return error_cure(error, "start more ranks, or let MPI_Dims_create choose the dimensions");
    }
    *points = (int)product;
    return comm_check_intra(comm);
}

struct error *cart_create(struct comm *comm, int ndims, const int *dims, const int *periods,
                          struct comm **grid)
{
    int points = 0;
    struct error *error = count_points(comm, ndims, dims, &points);
    if (!error)
        error = topology_take_ranks(comm, points, grid);
    if (error || !*grid)
        return error;
    struct numbers flags = numbers_zeroed(ndims);
    for (int direction = 0; direction < ndims; direction++)
        flags.at[direction] = periods[direction] != 0;
    attach(*grid, numbers_copied(dims, ndims), flags);
    return NULL;
}

struct error *cart_map(struct comm *comm, int ndims, const int *dims, const int *periods, int *rank)
{
    (void)periods;
    int points = 0;
    struct error *error = count_points(comm, ndims, dims, &points);
    if (!error)
        *rank = comm->team.rank < points ? comm->team.rank : MPI_UNDEFINED;
    return error;
}

static struct numbers remaining(struct numbers all, const int *remains)
{
    struct numbers kept = numbers_zeroed(all.count);
    kept.count = 0;
    for (int direction = 0; direction < all.count; direction++)
        if (remains[direction])
            kept.at[kept.count++] = all.at[direction];
    return kept;
}

/* The rank that is at `position` in the slice through rank `through`. */
static int rank_in_slice(const struct topology *grid, const int *remains, int through, int position)
{
    int rank = 0;
    int stride = 1;
    for (int direction = grid->dims.count - 1; direction >= 0; direction--) {
        int length = grid->dims.at[direction];
        rank += (remains[direction] ? position : through / stride) % length * stride;
        if (remains[direction])
            position /= length;
        stride *= length;
    }
    return rank;
}

static struct group *slice_members(const struct comm *comm, const int *remains, struct numbers dims)
{
    int size = dims.count > 0 || comm->team.rank == 0 ? 1 : 0;
    for (int direction = 0; direction < dims.count; direction++)
        size *= dims.at[direction];
    struct ranks members = {0};
    for (int position = 0; position < size; position++) {
        int rank = rank_in_slice(topology_of(comm), remains, comm->team.rank, position);
        ranks_append(&members, ranks_at(&comm->group->ranks, rank));
    }
    return group_new(&members);
}

struct error *cart_sub(struct comm *comm, const int *remains, struct comm **slice)
{
    struct error *error = topology_check(comm, MPI_CART);
    if (error)
        return error;
    const struct topology *grid = topology_of(comm);
    struct numbers dims = remaining(grid->dims, remains);
    struct group *members = slice_members(comm, remains, dims);
    error = comm_create(comm, members, slice);
    object_release(&members->object);
    if (*slice)
        attach(*slice, dims, remaining(grid->periods, remains));
    else
        free(dims.at);
    return error;
}

struct error *cart_get_ndims(struct comm *comm, int *ndims)
{
    struct error *error = topology_check(comm, MPI_CART);
    if (!error)
        *ndims = cart_ndims(comm);
    return error;
}

struct error *cart_get(struct comm *comm, int room, int *dims, int *periods, int *coords)
{
    struct error *error = cart_coords(comm, comm->team.rank, room, coords);
    if (error)
        return error;
    numbers_store(topology_of(comm)->dims, dims, room);
    numbers_store(topology_of(comm)->periods, periods, room);
    return NULL;
}

struct error *cart_rank(struct comm *comm, const int *coords, int *rank)
{
    struct error *error = topology_check(comm, MPI_CART);
    if (error)
        return error;
    const struct topology *grid = topology_of(comm);
    int found = 0;
    for (int direction = 0; direction < grid->dims.count; direction++) {
        int length = grid->dims.at[direction];
        int coordinate = wrapped(coords[direction], length, grid->periods.at[direction]);
        if (coordinate < 0)
            return error_new(MPI_ERR_ARG,
                             "coords[%d] is %d, but that dimension runs from 0 to %d and is not periodic",
                             direction, coords[direction], length - 1);
        found = found * length + coordinate;
    }
    *rank = found;
    return NULL;
}

struct error *cart_coords(struct comm *comm, int rank, int room, int *coords)
{
    struct error *error = error_first(topology_check(comm, MPI_CART), group_check_rank(comm->group, rank));
    if (!error)
        error = topology_check_room(room, cart_ndims(comm), "maxdims");
    if (!error)
        store_coordinates(topology_of(comm), rank, coords);
    return error;
}

struct error *cart_shift(struct comm *comm, int direction, int displacement, int *source, int *destination)
{
    struct error *error = topology_check(comm, MPI_CART);
    if (error)
        return error;
    if (direction >= cart_ndims(comm))
        return error_new(MPI_ERR_ARG, "direction is %d, but the grid has %d dimensions, counted from 0",
                         direction, cart_ndims(comm));
    struct axis axis = axis_of(topology_of(comm), direction);
    *source = shifted(comm->team.rank, axis, -(int64_t)displacement);
    *destination = shifted(comm->team.rank, axis, displacement);
    return NULL;
}
