! The module mpi: strings, indices, files, windows and callbacks.
program module_mpi
  use, intrinsic :: iso_c_binding, only: c_f_pointer, c_ptr
  use mpi
  implicit none
  integer :: ierror

  call MPI_Init(ierror)
  call strings_are_padded_and_trimmed()
  call indices_count_from_one()
  call a_file_has_an_integer_handle()
  call a_window_shows_its_memory()
  call callbacks_are_called_as_fortran()
  call MPI_Finalize(ierror)
contains
  include 'checks.inc'

  subroutine strings_are_padded_and_trimmed()
    integer :: info, length
    character(12) :: text
    logical :: found
    call MPI_Info_create(info, ierror)
    call MPI_Info_set(info, ' colour  ', '  red ', ierror)
    text = repeat('x', 12)
    length = 12
    call MPI_Info_get_string(info, 'shape', length, text, found, ierror)
    call check(.not. found .and. text == repeat('x', 12) .and. length == 12, 'an absent key changes nothing')
    call MPI_Info_get_string(info, 'colour', length, text, found, ierror)
    call check(found .and. text == 'red' .and. length == 3, 'a value')
    call MPI_Info_free(info, ierror)
    call MPI_Comm_set_name(MPI_COMM_SELF, ' own  ', ierror)
    call MPI_Comm_get_name(MPI_COMM_SELF, text, length, ierror)
    call check(text == ' own' .and. length == 4, 'a name keeps its indent')
  end subroutine

  subroutine indices_count_from_one()
    integer :: requests(2), position, count, positions(2), word
    requests = MPI_REQUEST_NULL
    call MPI_Irecv(word, 1, MPI_INTEGER, MPI_PROC_NULL, 0, MPI_COMM_SELF, requests(2), ierror)
    call MPI_Waitany(2, requests, position, MPI_STATUS_IGNORE, ierror)
    call check(position == 2, 'any')
    call MPI_Waitany(2, requests, position, MPI_STATUS_IGNORE, ierror)
    call check(position == MPI_UNDEFINED, 'none')
    call MPI_Irecv(word, 1, MPI_INTEGER, MPI_PROC_NULL, 0, MPI_COMM_SELF, requests(1), ierror)
    call MPI_Waitsome(2, requests, count, positions, MPI_STATUSES_IGNORE, ierror)
    call check(count == 1 .and. positions(1) == 1, 'some')
    call check(all(MPI_STATUSES_IGNORE == 0) .and. all(MPI_STATUS_IGNORE == 0), 'ignored statuses')
  end subroutine

  subroutine a_file_has_an_integer_handle()
    integer :: file, rank, word
    call MPI_Comm_rank(MPI_COMM_WORLD, rank, ierror)
    call MPI_File_open(MPI_COMM_WORLD, 'scratch.dat  ', MPI_MODE_CREATE + MPI_MODE_RDWR + MPI_MODE_DELETE_ON_CLOSE, &
                       MPI_INFO_NULL, file, ierror)
    call MPI_File_write_at(file, 4_MPI_OFFSET_KIND * rank, rank + 5, 1, MPI_INTEGER, MPI_STATUS_IGNORE, ierror)
    call MPI_File_read_at(file, 4_MPI_OFFSET_KIND * rank, word, 1, MPI_INTEGER, MPI_STATUS_IGNORE, ierror)
    call MPI_File_close(file, ierror)
    call check(word == rank + 5 .and. file == MPI_FILE_NULL, 'a file')
  end subroutine

  subroutine a_window_shows_its_memory()
    type(c_ptr) :: base
    integer, pointer :: words(:)
    integer :: window
    integer(MPI_ADDRESS_KIND) :: value, address
    logical :: found
    call MPI_Win_allocate(40_MPI_ADDRESS_KIND, 4, MPI_INFO_NULL, MPI_COMM_WORLD, base, window, ierror)
    call c_f_pointer(base, words, [10])
    call MPI_Get_address(words, address, ierror)
    call MPI_Win_get_attr(window, MPI_WIN_BASE, value, found, ierror)
    call check(found .and. value == address, 'the base')
    call MPI_Win_get_attr(window, MPI_WIN_SIZE, value, found, ierror)
    call check(value == 40, 'the size')
    call MPI_Win_get_attr(window, MPI_WIN_CREATE_FLAVOR, value, found, ierror)
    call check(value == MPI_WIN_FLAVOR_ALLOCATE, 'the flavour')
    call MPI_Win_free(window, ierror)
  end subroutine

  subroutine callbacks_are_called_as_fortran()
    external :: add_state, query, release, cancel
    integer :: key, copy, request, status(MPI_STATUS_SIZE)
    integer(MPI_ADDRESS_KIND) :: value
    integer(MPI_ADDRESS_KIND), volatile :: state
    logical :: found
    call MPI_Comm_create_keyval(add_state, MPI_COMM_NULL_DELETE_FN, key, 5_MPI_ADDRESS_KIND, ierror)
    call MPI_Comm_set_attr(MPI_COMM_SELF, key, 2_MPI_ADDRESS_KIND**40, ierror)
    call MPI_Comm_dup(MPI_COMM_SELF, copy, ierror)
    call MPI_Comm_get_attr(copy, key, value, found, ierror)
    call check(found .and. value == 2_MPI_ADDRESS_KIND**40 + 5, 'a copied attribute')
    call MPI_Comm_free(copy, ierror)

    state = 3
    call MPI_Grequest_start(query, release, cancel, state, request, ierror)
    call MPI_Cancel(request, ierror)
    call MPI_Grequest_complete(request, ierror)
    call MPI_Wait(request, status, ierror)
    call check(status(MPI_TAG) == 4 .and. state == 0, 'a generalised request')
  end subroutine
end program

subroutine add_state(comm, key, state, value, copy, is_inherited, ierror)
  integer :: comm, key, ierror
  integer(8) :: state, value, copy
  logical :: is_inherited
  copy = value + state
  is_inherited = .true.
  ierror = 0
end subroutine

subroutine query(state, status, ierror)
  use mpi
  integer(8) :: state
  integer :: status(MPI_STATUS_SIZE), ierror
  status(MPI_TAG) = int(state)
  ierror = MPI_SUCCESS
end subroutine

subroutine release(state, ierror)
  integer(8) :: state
  integer :: ierror
  state = 0
  ierror = 0
end subroutine

subroutine cancel(state, is_complete, ierror)
  integer(8) :: state
  logical :: is_complete
  integer :: ierror
  if (.not. is_complete) state = state + 1
  ierror = 0
end subroutine
