/* A PMPI tool sees each of the program's calls once, and none of the library's own work.
 *
 * Run: -n 3
 */
#include "support/check.h"

static struct {
    int send, isend, recv, irecv, wait, allreduce;
} seen;

int MPI_Send(const void *buf, int count, MPI_Datatype datatype, int dest, int tag, MPI_Comm comm)
{
    seen.send++;
    return PMPI_Send(buf, count, datatype, dest, tag, comm);
}

int MPI_Isend(const void *buf, int count, MPI_Datatype datatype, int dest, int tag, MPI_Comm comm,
              MPI_Request *request)
{
    seen.isend++;
    return PMPI_Isend(buf, count, datatype, dest, tag, comm, request);
}

int MPI_Recv(void *buf, int count, MPI_Datatype datatype, int source, int tag, MPI_Comm comm,
             MPI_Status *status)
{
    seen.recv++;
    return PMPI_Recv(buf, count, datatype, source, tag, comm, status);
}

int MPI_Irecv(void *buf, int count, MPI_Datatype datatype, int source, int tag, MPI_Comm comm,
              MPI_Request *request)
{
    seen.irecv++;
    return PMPI_Irecv(buf, count, datatype, source, tag, comm, request);
}

int MPI_Wait(MPI_Request *request, MPI_Status *status)
{
    seen.wait++;
    return PMPI_Wait(request, status);
}

int MPI_Allreduce(const void *sendbuf, void *recvbuf, int count, MPI_Datatype datatype, MPI_Op op,
                  MPI_Comm comm)
{
    seen.allreduce++;
    return PMPI_Allreduce(sendbuf, recvbuf, count, datatype, op, comm);
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    int rank = rank_in(MPI_COMM_WORLD), received = -1, highest = -1;
    MPI_Comm comm;
    MPI_Request request;
    MPI_Comm_split(MPI_COMM_WORLD, 0, rank, &comm);
    MPI_Irecv(&received, 1, MPI_INT, rank, 0, comm, &request);
    MPI_Send(&rank, 1, MPI_INT, rank, 0, comm);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_Sendrecv_replace(&received, 1, MPI_INT, rank, 0, rank, 0, comm, MPI_STATUS_IGNORE);
    MPI_Allreduce(&received, &highest, 1, MPI_INT, MPI_MAX, comm);
    CHECK_EQUAL(highest, size_of(comm) - 1);
    MPI_Comm_free(&comm);
    MPI_Finalize();

    CHECK(seen.send == 1 && seen.irecv == 1 && seen.wait == 1 && seen.allreduce == 1);
    CHECK(seen.isend == 0 && seen.recv == 0);
    return 0;
}
