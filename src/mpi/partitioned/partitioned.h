/* partitioned.h - persistent sends and receives whose buffers become ready, and arrive, in parts.
 *
 * `first` is the first partition, and the others follow it. A rank may be MPI_PROC_NULL.
 */
#pragma once

#include "datatype/buffer.h"
#include "mpi/comm/comm.h"
#include "msg/request.h"

struct error *partitioned_send_init(const struct buffer *first, int partitions, int dest, int tag,
                                    struct comm *comm, struct request **request);
struct error *partitioned_recv_init(const struct buffer *first, int partitions, int source, int tag,
                                    struct comm *comm, struct request **request);

/* A call that fails marks no partition. */
struct error *partitioned_ready(int partition, struct request *request);
struct error *partitioned_ready_range(int low, int high, struct request *request);
struct error *partitioned_ready_list(int length, const int *partitions, struct request *request);

/* `request` may be NULL. */
struct error *partitioned_arrived(struct request *request, int partition, bool *has_arrived);
