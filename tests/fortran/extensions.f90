! MPICH 5.0's extensions. Those that Keel lacks are called as a binary would, without an interface.
program extensions
  use mpi_f08
  implicit none
  external :: MPIX_Stream_create_f08, MPIX_Stream_send
  type(MPIX_Stream) :: stream
  type(MPI_Request) :: request
  integer :: ierror, class
  logical :: is_of_threads

  call MPI_Init()
  stream = MPIX_STREAM_NULL
  call MPI_Ibarrier(MPI_COMM_WORLD, request)
  do while (.not. MPIX_Request_is_complete(request))
    call MPIX_Stream_progress(stream)
  end do
  call MPI_Wait(request, MPI_STATUS_IGNORE)
  call MPIX_Comm_test_threadcomm(MPI_COMM_WORLD, is_of_threads)
  call check(stream == MPIX_STREAM_NULL .and. .not. is_of_threads, 'the one stream')

  call MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN)
  call MPIX_Stream_create_f08(MPI_INFO_NULL, stream, ierror)
  call MPI_Error_class(ierror, class)
  call check(class == MPI_ERR_UNSUPPORTED_OPERATION, 'another stream')
  ierror = MPI_SUCCESS
  call MPIX_Stream_send(class, 1, MPI_INTEGER, 0, 0, MPI_COMM_SELF, 0, 0, ierror)
  call MPI_Error_class(ierror, class)
  call check(class == MPI_ERR_UNSUPPORTED_OPERATION, 'a send on a stream')
  call MPI_Finalize()
contains
  include 'checks.inc'
end program
