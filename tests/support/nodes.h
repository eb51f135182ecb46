/* nodes.h - which ranks share memory, for tests whose expectations depend on where the ranks run. */
#pragma once

#include <string.h>

#include "support/check.h"

/* The ranks of `comm` that collectives take to be on this node. The caller frees it. */
static inline MPI_Comm node_part_of(MPI_Comm comm)
{
    const char *transports = getenv("KEEL_TRANSPORTS");
    MPI_Comm part = MPI_COMM_NULL;
    if (transports && *transports && !strstr(transports, "shm"))
        MPI_Comm_dup(MPI_COMM_SELF, &part);
    else
        MPI_Comm_split_type(comm, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &part);
    return part;
}

/* Collective. A network's library has pools of its own, which blur what the heap says of Keel. */
static inline bool uses_network(void)
{
    MPI_Comm node = node_part_of(MPI_COMM_WORLD);
    bool is_split = size_of(node) < size_of(MPI_COMM_WORLD);
    MPI_Comm_free(&node);
    return is_split;
}
