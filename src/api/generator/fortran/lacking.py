"""MPICH's extensions that Keel lacks. Binaries import their Fortran names, and no module declares them."""

from ..table import Function
from .dummies import Dummy

# How many arguments come before ierror. Those with a buffer have other names in mpi_f08.
WITH_BUFFER = {"Stream_send": 8, "Stream_isend": 9, "Stream_recv": 9, "Stream_irecv": 9,
               "Send_enqueue": 6, "Isend_enqueue": 7, "Recv_enqueue": 7, "Irecv_enqueue": 7,
               "Allreduce_enqueue": 6}
WITHOUT_BUFFER = {"Stream_create": 2, "Stream_free": 1, "Stream_comm_create": 3,
                  "Stream_comm_create_multiplex": 4, "Comm_get_stream": 3,
                  "Wait_enqueue": 2, "Waitall_enqueue": 3,
                  "Threadcomm_init": 3, "Threadcomm_free": 1, "Threadcomm_start": 1, "Threadcomm_finish": 1}


def unread_dummies(function: Function) -> list[Dummy]:
    """Empty if Fortran has no such procedure."""
    name = function.name.removesuffix("_c")
    count = (WITH_BUFFER | WITHOUT_BUFFER).get(name, 0)
    return [Dummy(f"unread_{i}", "void *", "", is_buffer=name in WITH_BUFFER) for i in range(count)]
