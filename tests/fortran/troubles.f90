! Rank 1 crashes in a module procedure, or with "hang" waits for a message that nobody sends.
module physics
contains
  subroutine advance(field)
    real, pointer :: field
    field = 1 ! crashes
  end subroutine
end module

program troubles
  use mpi_f08
  use physics
  implicit none
  real, pointer :: field => null()
  character(8) :: mode
  integer :: rank
  call MPI_Init()
  call MPI_Comm_rank(MPI_COMM_WORLD, rank)
  call get_command_argument(1, mode)
  if (mode == 'hang') call MPI_Recv(rank, 1, MPI_INTEGER, 1 - rank, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE) ! hangs
  if (rank == 1) call advance(field)
  call MPI_Finalize()
end program
