/* pt2pt.h - MPI's sends, receives and probes. A rank may be MPI_PROC_NULL, and a status NULL. */
#pragma once

#include "mpi/comm/comm.h"
#include "msg/msg.h"
#include "msg/probe.h"

static const struct status STATUS_OF_PROC_NULL = {.source = MPI_PROC_NULL, .tag = MPI_ANY_TAG};

/* A ready send is a standard one. */
enum pt2pt_mode { MODE_STANDARD, MODE_SYNCHRONOUS, MODE_BUFFERED };

struct error *pt2pt_send(const struct buffer *data, int dest, int tag, struct comm *comm,
                         enum pt2pt_mode mode);
struct error *pt2pt_isend(const struct buffer *data, int dest, int tag, struct comm *comm,
                          struct request **request, enum pt2pt_mode mode);
struct error *pt2pt_recv(const struct buffer *data, int source, int tag, struct comm *comm,
                         struct status *status);
void pt2pt_irecv(const struct buffer *data, int source, int tag, struct comm *comm, struct request **request);

struct error *pt2pt_sendrecv(const struct buffer *out, int dest, int send_tag, const struct buffer *in,
                             int source, int recv_tag, struct comm *comm, struct status *status);
struct error *pt2pt_sendrecv_replace(const struct buffer *data, int dest, int send_tag, int source,
                                     int recv_tag, struct comm *comm, struct status *status);
void pt2pt_isendrecv(const struct buffer *out, int dest, int send_tag, const struct buffer *in, int source,
                     int recv_tag, struct comm *comm, struct request **request);
struct error *pt2pt_isendrecv_replace(const struct buffer *data, int dest, int send_tag, int source,
                                      int recv_tag, struct comm *comm, struct request **request);

void pt2pt_send_init(const struct buffer *data, int dest, int tag, struct comm *comm,
                     struct request **request, enum pt2pt_mode mode);
void pt2pt_recv_init(const struct buffer *data, int source, int tag, struct comm *comm,
                     struct request **request);

/* The nonblocking probes leave `status` and `message` alone when they find nothing. */
struct error *pt2pt_probe(int source, int tag, struct comm *comm, struct status *status);
struct error *pt2pt_iprobe(int source, int tag, struct comm *comm, bool *found, struct status *status);
struct error *pt2pt_mprobe(int source, int tag, struct comm *comm, struct message **message,
                           struct status *status);
struct error *pt2pt_improbe(int source, int tag, struct comm *comm, bool *found, struct message **message,
                            struct status *status);

/* These set `message` to NULL. An error belongs to the message's `owner`. */
struct error *pt2pt_mrecv(const struct buffer *data, struct message **message, struct status *status);
void pt2pt_imrecv(const struct buffer *data, struct message **message, struct request **request);

/* Makes MPI_MESSAGE_NO_PROC known. Part of MPI_Init. */
void pt2pt_setup(void);
