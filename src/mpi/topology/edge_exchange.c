#include "mpi/topology/edge_exchange.h"

#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "coll/call.h"

/* Edges in one block for each rank. Counts and places are in bytes. */
struct parcels {
    struct edges edges;
    int64_t *bytes, *places;
};

static struct parcels parcels_empty(int size)
{
    return (struct parcels){.bytes = memory_zeroed(size, sizeof(int64_t)),
                            .places = memory_zeroed(size, sizeof(int64_t))};
}

/* For when `bytes` is known. */
static void make_room(struct parcels *parcels, int size)
{
    int64_t total = 0;
    for (int rank = 0; rank < size; rank++) {
        parcels->places[rank] = total;
        total += parcels->bytes[rank];
    }
    parcels->edges.count = total / (int64_t)sizeof(struct edge);
    parcels->edges.at = memory_zeroed(parcels->edges.count, sizeof(struct edge));
}

static void add_edge(struct parcels *parcels, int rank, struct edge edge)
{
    parcels->edges.at[(parcels->places[rank] + parcels->bytes[rank]) / sizeof edge] = edge;
    parcels->bytes[rank] += sizeof edge;
}

static struct parcels sorted_by_end(struct edges named, int size)
{
    struct parcels parcels = parcels_empty(size);
    for (int64_t i = 0; i < named.count; i++) {
        const struct edge *edge = &named.at[i];
        parcels.bytes[edge->source] += sizeof *edge;
        if (edge->destination != edge->source)
            parcels.bytes[edge->destination] += sizeof *edge;
    }
    make_room(&parcels, size);
    memset(parcels.bytes, 0, size * sizeof *parcels.bytes);
    for (int64_t i = 0; i < named.count; i++) {
        const struct edge *edge = &named.at[i];
        add_edge(&parcels, edge->source, *edge);
        if (edge->destination != edge->source)
            add_edge(&parcels, edge->destination, *edge);
    }
    return parcels;
}

static struct error *deliver(struct comm *comm, const struct parcels *outgoing, struct parcels *incoming)
{
    struct blocks send = {.first = buffer_of_bytes(outgoing->bytes, sizeof(int64_t))};
    struct blocks recv = {.first = buffer_of_bytes(incoming->bytes, sizeof(int64_t))};
    struct error *error =
        coll_call(comm->coll, &(struct call){CALL_ALLTOALL, .send = &send, .recv = &recv}, NULL);
    if (error)
        return error;
    make_room(incoming, comm_size(comm));
    send = blocks_irregular(outgoing->edges.at, outgoing->bytes, outgoing->places, datatype_byte);
    recv = blocks_irregular(incoming->edges.at, incoming->bytes, incoming->places, datatype_byte);
    return coll_call(comm->coll, &(struct call){CALL_ALLTOALLV, .send = &send, .recv = &recv}, NULL);
}

struct error *edge_exchange(struct comm *comm, struct edges named, struct edges *own)
{
    struct parcels outgoing = sorted_by_end(named, comm_size(comm));
    struct parcels incoming = parcels_empty(comm_size(comm));
    struct error *error = deliver(comm, &outgoing, &incoming);
    *own = incoming.edges;
    free(outgoing.edges.at);
    free(outgoing.bytes);
    free(outgoing.places);
    free(incoming.bytes);
    free(incoming.places);
    return error;
}
