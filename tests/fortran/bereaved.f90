! On two ranks, with --survive: a wildcard receive that a death holds up keeps the copy of its section.
program bereaved
  use mpi_f08
  implicit none
  integer, asynchronous :: grid(2, 4)
  integer :: rank, ierror, class
  type(MPI_Request) :: request
  type(MPI_Datatype) :: pair

  call MPI_Init()
  call MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN)
  call MPI_Comm_rank(MPI_COMM_WORLD, rank)
  if (rank == 1) call kill(getpid(), 9)
  call MPI_Recv(grid, 1, MPI_INTEGER, 1, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE, ierror)

  call MPI_Type_contiguous(2, MPI_INTEGER, pair)
  call MPI_Type_commit(pair)
  grid = 0
  call MPI_Irecv(grid(1, :), 2, pair, MPI_ANY_SOURCE, 0, MPI_COMM_WORLD, request)
  call MPI_Wait(request, MPI_STATUS_IGNORE, ierror)
  call MPI_Error_class(ierror, class)
  call check(class == MPIX_ERR_PROC_FAILED_PENDING, 'the receive is held')
  call MPIX_Comm_failure_ack(MPI_COMM_WORLD)
  call MPI_Send([1, 2, 3, 4], 2, pair, 0, 0, MPI_COMM_WORLD)
  call MPI_Wait(request, MPI_STATUS_IGNORE)
  call check(all(grid(1, :) == [1, 2, 3, 4]) .and. all(grid(2, :) == 0), 'it goes on')
  print '(a)', 'received'
  call MPI_Finalize()
contains
  include 'checks.inc'
end program
