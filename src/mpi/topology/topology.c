#include "mpi/topology/topology.h"

#include <stdlib.h>

#include "base/memory.h"
#include "mpi/comm/construct.h"

struct numbers numbers_zeroed(int count)
{
    return (struct numbers){memory_zeroed(count, sizeof(int)), count};
}

struct numbers numbers_copied(const int *from, int count)
{
    struct numbers numbers = numbers_zeroed(count);
    for (int i = 0; i < count; i++)
        numbers.at[i] = from[i];
    return numbers;
}

void numbers_store(struct numbers numbers, int *to, int room)
{
    for (int i = 0; i < numbers.count && i < room; i++)
        to[i] = numbers.at[i];
}

struct error *topology_check_room(int room, int needed, const char *name)
{
    if (room >= needed)
        return NULL;
    return error_new(MPI_ERR_ARG, "%s is %d, but there are %d entries to return", name, room, needed);
}

struct error *topology_take_ranks(struct comm *comm, int count, struct comm **part)
{
    int ranges[][3] = {{0, count - 1, 1}};
    struct group *group = NULL;
    struct error *error = group_include_ranges(comm->group, count > 0 ? 1 : 0, ranges, &group);
    if (error)
        return error;
    error = comm_create(comm, group, part);
    group_free(&group);
    return error;
}

static void destroy(struct object *object)
{
    struct topology *topology = CONTAINER_OF(object, struct topology, object);
    neighbourhood_clear(&topology->neighbourhood);
    free(topology->sources.at);
    free(topology->destinations.at);
    free(topology->dims.at);
    free(topology->periods.at);
    free(topology->index.at);
    free(topology->edges.at);
    free(topology->source_weights.at);
    free(topology->destination_weights.at);
    free(topology);
}

void topology_attach(struct comm *comm, const struct topology *topology)
{
    struct topology *kept = memory_alloc(sizeof *kept);
    *kept = *topology;
    object_init(&kept->object, OBJECT_UNUSED, destroy);
    struct neighbour_list sources = {kept->sources.at, kept->sources.count};
    struct neighbour_list destinations = {kept->destinations.at, kept->destinations.count};
    enum pairing pairing = kept->kind == MPI_CART ? PAIRING_OPPOSITE : PAIRING_IN_ORDER;
    kept->neighbourhood =
        neighbourhood_make(comm->team.rank, comm_size(comm), sources, destinations, pairing);
    comm->topology = &kept->object;
}

static const char *name_of(int kind)
{
    switch (kind) {
    case MPI_CART:
        return "a Cartesian topology";
    case MPI_GRAPH:
        return "a graph topology";
    case MPI_DIST_GRAPH:
        return "a distributed graph topology";
    default:
        return "none";
    }
}

static int kind_of(const struct comm *comm)
{
    return comm->topology ? topology_of(comm)->kind : MPI_UNDEFINED;
}

struct error *topology_check(const struct comm *comm, int kind)
{
    if (kind_of(comm) == kind)
        return NULL;
    return error_new(MPI_ERR_TOPOLOGY, "this call needs %s, and the communicator has %s", name_of(kind),
                     name_of(kind_of(comm)));
}

void topology_test(struct comm *comm, int *kind)
{
    *kind = kind_of(comm);
}
