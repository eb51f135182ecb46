#include "api/glue/recovery.h"

#include "api/binding/handles.h"

void recovery_store_comm(void *place, struct comm *comm)
{
    *(MPI_Comm *)place = (MPI_Comm)handle_out(OBJECT_COMM, comm);
}
