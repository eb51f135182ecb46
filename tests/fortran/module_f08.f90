! The module mpi_f08: array sections, large counts, typed handles and keywords.
program module_f08
  use mpi_f08
  implicit none

  call MPI_Init()
  call sections_with_gaps_travel()
  call a_reduction_works_in_a_section()
  call requests_work_on_sections()
  call a_datatype_may_reach_past_its_extent()
  call freed_receives_fill_their_sections()
  call a_blocking_call_leaves_what_another_has_received()
  call a_polymorphic_array_has_its_own_elements()
  call counts_may_be_large()
  call handles_compare()
  call MPI_Finalize()
contains
  include 'checks.inc'

  subroutine sections_with_gaps_travel()
    integer, asynchronous :: from(6, 5, 4), to(9, 8)
    integer :: wanted(18), i, count
    type(MPI_Request) :: requests(2)
    type(MPI_Status) :: statuses(2)
    from = reshape([(i, i = 1, 120)], shape(from))
    do count = 0, 18
      to = 0
      call MPI_Irecv(to(1:9:3, 7:2:-1), 18, MPI_INTEGER, 0, 0, MPI_COMM_SELF, requests(1))
      call MPI_Isend(from(2:6:2, 1:3, 1:4:3), count, MPI_INTEGER, 0, 0, MPI_COMM_SELF, requests(2))
      call MPI_Waitall(2, requests, statuses)
      wanted = reshape(from(2:6:2, 1:3, 1:4:3), [18])
      wanted(count + 1:) = 0
      call check(all(reshape(to(1:9:3, 7:2:-1), [18]) == wanted) .and. sum(to) == sum(wanted), 'a section')
      call MPI_Get_count(statuses(1), MPI_INTEGER, i)
      call check(i == count, 'its count')
    end do
  end subroutine

  subroutine a_reduction_works_in_a_section()
    integer, asynchronous :: grid(3, 4)
    integer :: size, ierror, class
    type(MPI_Request) :: request
    type(MPI_Comm) :: lenient
    call MPI_Comm_size(comm=MPI_COMM_WORLD, size=size)
    grid = 1
    call MPI_Allreduce(MPI_IN_PLACE, grid(2, :), 4, MPI_INTEGER, MPI_SUM, MPI_COMM_WORLD)
    call check(all(grid(2, :) == size) .and. all(grid(1:3:2, :) == 1), 'a row')
    call MPI_Allreduce(grid(2, [4, 1]), grid(1, 1:2), 2, MPI_INTEGER, MPI_SUM, MPI_COMM_WORLD)
    call check(all(grid(1, 1:2) == size * size), 'a vector subscript')

    call MPI_Comm_dup(MPI_COMM_WORLD, lenient)
    call MPI_Comm_set_errhandler(lenient, MPI_ERRORS_RETURN)
    call MPI_Psend_init(grid(2, :), 2, 2_MPI_COUNT_KIND, MPI_INTEGER, 0, 0, lenient, MPI_INFO_NULL, request, ierror)
    call MPI_Error_class(ierror, class)
    call check(class == MPI_ERR_BUFFER, 'gaps that cannot be kept are refused')
  end subroutine

  subroutine requests_work_on_sections()
    integer, asynchronous :: from(2, 4), to(3, 5)
    integer :: size, round
    type(MPI_Request) :: request, both(2)
    type(MPI_Datatype) :: pair
    call MPI_Comm_size(MPI_COMM_WORLD, size)
    from = reshape([1, 0, 2, 0, 3, 0, 4, 0], shape(from))
    to = 0
    call MPI_Iallreduce(from(1, :), to(2, :), 4, MPI_INTEGER, MPI_SUM, MPI_COMM_WORLD, request)
    to(2, 5) = -1 ! beyond the count
    call MPI_Wait(request, MPI_STATUS_IGNORE)
    call check(all(to(2, :) == [size * from(1, :), -1]) .and. all(to(1:3:2, :) == 0), 'a nonblocking reduction')

    call MPI_Allreduce_init(MPI_IN_PLACE, to(3, :), 5, MPI_INTEGER, MPI_SUM, MPI_COMM_WORLD, MPI_INFO_NULL, request)
    do round = 1, 3
      to(3, :) = round
      call MPI_Start(request)
      call MPI_Wait(request, MPI_STATUS_IGNORE)
      call check(all(to(3, :) == size * round), 'a persistent reduction')
    end do
    call MPI_Request_free(request)

    call MPI_Type_contiguous(2, MPI_INTEGER, pair)
    call MPI_Type_commit(pair)
    call MPI_Recv_init(to(1, 5:1:-1), 2, pair, 0, 0, MPI_COMM_SELF, both(1))
    do round = 1, 2
      from(2, :) = round * [1, 2, 3, 4]
      call MPI_Start(both(1))
      call MPI_Issend(from(2, :), 2, pair, 0, 0, MPI_COMM_SELF, both(2))
      call MPI_Waitall(2, both, MPI_STATUSES_IGNORE)
      call check(all(to(1, :) == round * [0, 4, 3, 2, 1]), 'a datatype that spans several elements')
    end do
    call MPI_Request_free(both(1))
    call MPI_Type_free(pair)
  end subroutine

  subroutine a_datatype_may_reach_past_its_extent()
    integer, asynchronous :: grid(2, 6)
    integer :: got(6), i
    type(MPI_Request) :: request
    type(MPI_Datatype) :: column, narrow
    grid = reshape([(i, -i, i = 1, 6)], shape(grid))
    call MPI_Type_vector(2, 1, 3, MPI_INTEGER, column)
    call MPI_Type_create_resized(column, 0_MPI_ADDRESS_KIND, 4_MPI_ADDRESS_KIND, narrow)
    call MPI_Type_commit(narrow)
    call MPI_Isend(grid(1, :), 3, narrow, 0, 0, MPI_COMM_SELF, request)
    call MPI_Recv(got, 6, MPI_INTEGER, 0, 0, MPI_COMM_SELF, MPI_STATUS_IGNORE)
    call MPI_Wait(request, MPI_STATUS_IGNORE)
    call check(all(got == [1, 4, 2, 5, 3, 6]), 'a transposition')
    call MPI_Type_free(narrow)
    call MPI_Type_free(column)
  end subroutine

  subroutine freed_receives_fill_their_sections()
    integer, asynchronous :: grid(3, 4)
    integer :: rank
    type(MPI_Request) :: request
    type(MPI_Datatype) :: pair
    call MPI_Comm_rank(MPI_COMM_WORLD, rank)
    call MPI_Type_contiguous(2, MPI_INTEGER, pair)
    call MPI_Type_commit(pair)
    grid = 0
    if (rank == 0) then
      call MPI_Irecv(grid(1, :), 2, pair, 1, 1, MPI_COMM_WORLD, request)
      call MPI_Request_free(request)
      call MPI_Recv_init(grid(3, :), 2, pair, 1, 2, MPI_COMM_WORLD, request)
      call MPI_Start(request)
      call MPI_Request_free(request)
      call MPI_Sendrecv_replace(grid(2, 1), 0, MPI_INTEGER, 1, 0, 1, 3, MPI_COMM_WORLD, MPI_STATUS_IGNORE)
      call check(all(grid(1, :) == [1, 2, 3, 4]), 'a freed receive')
      call check(all(grid(3, :) == [5, 6, 7, 8]) .and. all(grid(2, :) == 0), 'a freed persistent receive')
    else if (rank == 1) then
      call MPI_Recv(grid, 0, MPI_INTEGER, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE)
      call MPI_Ssend([1, 2, 3, 4], 2, pair, 0, 1, MPI_COMM_WORLD)
      call MPI_Ssend([5, 6, 7, 8], 2, pair, 0, 2, MPI_COMM_WORLD)
      call MPI_Send(grid, 0, MPI_INTEGER, 0, 3, MPI_COMM_WORLD)
    end if
    call MPI_Type_free(pair)
  end subroutine

  subroutine a_blocking_call_leaves_what_another_has_received()
    integer, asynchronous :: grid(2, 4)
    type(MPI_Request) :: request
    grid = 0
    call MPI_Irecv(grid(1, 4), 1, MPI_INTEGER, 0, 1, MPI_COMM_SELF, request)
    call MPI_Send(7, 1, MPI_INTEGER, 0, 1, MPI_COMM_SELF)
    call MPI_Sendrecv([1, 2], 2, MPI_INTEGER, 0, 2, grid(1, :), 2, MPI_INTEGER, 0, 2, MPI_COMM_SELF, MPI_STATUS_IGNORE)
    call MPI_Wait(request, MPI_STATUS_IGNORE)
    call check(all(grid(1, :) == [1, 2, 0, 7]), 'an element beyond the count')
  end subroutine

  subroutine copy_any(from, to, count, type)
    class(*) :: from(:), to(:)
    integer :: count
    type(MPI_Datatype) :: type
    call MPI_Sendrecv(from, count, type, 0, 0, to, count, type, 0, 0, MPI_COMM_SELF, MPI_STATUS_IGNORE)
  end subroutine

  subroutine a_polymorphic_array_has_its_own_elements()
    integer :: numbers(4), copies(4)
    complex(8) :: pairs(2), pair_copies(2)
    numbers = [1, 2, 3, 4]
    copies = 0
    call copy_any(numbers, copies, 4, MPI_INTEGER)
    call check(all(copies == numbers), 'elements shorter than a pointer')
    pairs = [(1, 2), (3, 4)]
    pair_copies = 0
    call copy_any(pairs, pair_copies, 2, MPI_DOUBLE_COMPLEX)
    call check(all(pair_copies == pairs), 'elements longer than a pointer')
  end subroutine

  subroutine counts_may_be_large()
    integer(MPI_COUNT_KIND), parameter :: many = 3000000000_MPI_COUNT_KIND
    integer(MPI_COUNT_KIND) :: bytes
    integer :: size
    type(MPI_Datatype) :: long
    call MPI_Type_contiguous(many, MPI_REAL, long)
    call MPI_Type_size(long, bytes)
    call MPI_Type_free(long)
    call MPI_Sizeof(bytes, size)
    call check(bytes == 4 * many .and. size == 8, 'a large type')
  end subroutine

  subroutine handles_compare()
    type(MPI_Comm) :: copy
    call MPI_Comm_dup(MPI_COMM_WORLD, copy)
    call check(copy /= MPI_COMM_WORLD .and. copy == copy, 'a new handle')
    call MPI_Comm_free(copy)
    call check(all([copy] == MPI_COMM_NULL), 'a freed handle')
  end subroutine
end program
