! What the bindings hand on in another form: predefined callbacks, those of a representation, and lists of strings.
module negation
  use mpi
  implicit none
contains
  subroutine negate_into_file(user, type, count, file, position, state, ierror)
    integer :: user(*), type, count, file(*), ierror
    integer(MPI_OFFSET_KIND) :: position
    integer(MPI_ADDRESS_KIND) :: state
    file(:count) = int(state) - user(position + 1:position + count)
    ierror = MPI_SUCCESS
  end subroutine

  subroutine negate_from_file(user, type, count, file, position, state, ierror)
    integer :: user(*), type, count, file(*), ierror
    integer(MPI_OFFSET_KIND) :: position
    integer(MPI_ADDRESS_KIND) :: state
    user(position + 1:position + count) = int(state) - file(:count)
    ierror = MPI_SUCCESS
  end subroutine

  subroutine four_bytes(type, extent, state, ierror)
    integer :: type, ierror
    integer(MPI_ADDRESS_KIND) :: extent, state
    extent = 4
    ierror = MPI_SUCCESS
  end subroutine
end module

program callbacks
  use negation
  implicit none
  integer :: ierror, parent, rank

  call MPI_Init(ierror)
  call MPI_Comm_rank(MPI_COMM_WORLD, rank, ierror)
  call MPI_Comm_get_parent(parent, ierror)
  if (parent /= MPI_COMM_NULL) then
    call tell_arguments()
  else if (rank == 0) then
    call predefined_callbacks()
    call representations()
    call spawning()
  end if
  call MPI_Finalize(ierror)
contains
  include 'checks.inc'

  subroutine predefined_callbacks()
    integer :: copied, dropped, old, copy, narrow
    integer(MPI_ADDRESS_KIND) :: value, none = 0
    logical :: is_there
    call MPI_Comm_create_keyval(MPI_COMM_DUP_FN, MPI_COMM_NULL_DELETE_FN, copied, none, ierror)
    call MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, MPI_COMM_NULL_DELETE_FN, dropped, none, ierror)
    call MPI_Keyval_create(MPI_DUP_FN, MPI_NULL_DELETE_FN, old, 0, ierror)
    call MPI_Comm_set_attr(MPI_COMM_SELF, copied, 2_MPI_ADDRESS_KIND**40, ierror)
    call MPI_Comm_set_attr(MPI_COMM_SELF, dropped, none, ierror)
    call MPI_Attr_put(MPI_COMM_SELF, old, -5, ierror)
    call MPI_Comm_dup(MPI_COMM_SELF, copy, ierror)

    call MPI_Comm_get_attr(copy, copied, value, is_there, ierror)
    call check(is_there .and. value == 2_MPI_ADDRESS_KIND**40, 'a copied attribute')
    call MPI_Comm_get_attr(copy, dropped, value, is_there, ierror)
    call check(.not. is_there, 'an attribute that is not copied')
    call MPI_Attr_get(copy, old, narrow, is_there, ierror)
    call check(is_there .and. narrow == -5, 'an attribute of MPI-1')
    call MPI_Comm_free(copy, ierror)
  end subroutine

  subroutine representations()
    integer :: file, numbers(3)
    integer(MPI_ADDRESS_KIND) :: hundred = 100
    integer(MPI_OFFSET_KIND) :: start = 0
    call MPI_Register_datarep('negated', negate_from_file, negate_into_file, four_bytes, hundred, ierror)
    call MPI_Register_datarep('bare', MPI_CONVERSION_FN_NULL, MPI_CONVERSION_FN_NULL, four_bytes, hundred, ierror)
    call MPI_File_open(MPI_COMM_SELF, 'numbers', MPI_MODE_CREATE + MPI_MODE_RDWR, MPI_INFO_NULL, file, ierror)
    call MPI_File_set_view(file, start, MPI_INTEGER, MPI_INTEGER, 'negated', MPI_INFO_NULL, ierror)
    call MPI_File_write_at(file, start, [1, 2, 3], 3, MPI_INTEGER, MPI_STATUS_IGNORE, ierror)
    call MPI_File_read_at(file, start, numbers, 3, MPI_INTEGER, MPI_STATUS_IGNORE, ierror)
    call check(all(numbers == [1, 2, 3]), 'numbers converted both ways')
    call MPI_File_set_view(file, start, MPI_INTEGER, MPI_INTEGER, 'bare', MPI_INFO_NULL, ierror)
    call MPI_File_read_at(file, start, numbers, 3, MPI_INTEGER, MPI_STATUS_IGNORE, ierror)
    call check(all(numbers == [99, 98, 97]), 'numbers as the file has them')
    call MPI_File_close(file, ierror)
  end subroutine

  subroutine tell_arguments()
    character(20) :: argument, joined
    integer :: i
    joined = ''
    do i = 1, command_argument_count()
      call get_command_argument(i, argument)
      joined = trim(joined) // '<' // trim(argument) // '>'
    end do
    call MPI_Send(joined, len(joined), MPI_CHARACTER, 0, 0, parent, ierror)
    call MPI_Comm_disconnect(parent, ierror)
  end subroutine

  subroutine expect_arguments(children, wanted)
    integer :: children, child
    character(*), intent(in) :: wanted(:)
    character(20) :: joined
    do child = 1, size(wanted)
      call MPI_Recv(joined, len(joined), MPI_CHARACTER, child - 1, 0, children, MPI_STATUS_IGNORE, ierror)
      call check(joined == wanted(child), 'the arguments ' // wanted(child))
    end do
    call MPI_Comm_disconnect(children, ierror)
  end subroutine

  subroutine spawning()
    character(1000) :: self
    character(8) :: lists(2, 3)
    integer :: children
    call get_command_argument(0, self)
    lists(1, :) = [character(8) :: 'one', 'and two', '']
    lists(2, :) = [character(8) :: 'three', '', 'unread']
    call MPI_Comm_spawn(self, lists(1, :), 1, MPI_INFO_NULL, 0, MPI_COMM_SELF, children, MPI_ERRCODES_IGNORE, ierror)
    call expect_arguments(children, ['<one><and two>'])
    call MPI_Comm_spawn_multiple(2, [self, self], lists, [1, 1], [MPI_INFO_NULL, MPI_INFO_NULL], 0, MPI_COMM_SELF, &
                                 children, MPI_ERRCODES_IGNORE, ierror)
    call expect_arguments(children, [character(14) :: '<one><and two>', '<three>'])
  end subroutine
end program
