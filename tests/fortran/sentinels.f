! mpif.h's sentinels and callbacks, which each library of bindings must
! agree on with the C library. Buffers of all types go to one routine.
      program sentinels
      implicit none
      include 'mpif.h'
      external largest, note_error
      integer rank, size, ierror, heard
      common /errors/ heard

      call MPI_INIT(ierror)
      call MPI_COMM_RANK(MPI_COMM_WORLD, rank, ierror)
      call MPI_COMM_SIZE(MPI_COMM_WORLD, size, ierror)
      call reductions_work_in_place()
      call addresses_count_from_the_bottom()
      call a_graph_may_have_no_weights()
      call a_handler_hears_of_an_error()
      call MPI_FINALIZE(ierror)
      contains

      subroutine reductions_work_in_place()
      integer op, numbers(2)
      logical all_agree
      numbers = (/ rank, -rank /)
      call MPI_OP_CREATE(largest, .true., op, ierror)
      call MPI_ALLREDUCE(MPI_IN_PLACE, numbers, 2, MPI_INTEGER, op,
     &     MPI_COMM_WORLD, ierror)
      if (any(numbers .ne. (/ size - 1, 0 /))) error stop 'operation'
!     As mpi_f08 would, for a vendor whose modules we cannot read.
      call MPI_OP_CREATE_F08(largest, .true., op, ierror)
      call MPI_REDUCE_LOCAL((/ 0, 9 /), numbers, 2, MPI_INTEGER, op,
     &     ierror)
      if (any(numbers .ne. (/ size - 1, 9 /))) error stop 'mpi_f08'
      call MPI_ALLREDUCE(rank .eq. 0, all_agree, 1, MPI_LOGICAL,
     &     MPI_LAND, MPI_COMM_WORLD, ierror)
      if (all_agree .neqv. size .eq. 1) error stop 'logicals'
      end subroutine

      subroutine addresses_count_from_the_bottom()
      double precision, volatile :: sent, got
      integer(MPI_ADDRESS_KIND) address(1)
      integer absolute, requests(1)
      sent = 2.5d0
      got = 0
      call MPI_GET_ADDRESS(sent, address(1), ierror)
      call MPI_TYPE_CREATE_HINDEXED(1, (/ 1 /), address,
     &     MPI_DOUBLE_PRECISION, absolute, ierror)
      call MPI_TYPE_COMMIT(absolute, ierror)
      call MPI_ISEND(MPI_BOTTOM, 1, absolute, 0, 7, MPI_COMM_SELF,
     &     requests(1), ierror)
      call MPI_RECV(got, 1, MPI_DOUBLE_PRECISION, 0, 7, MPI_COMM_SELF,
     &     MPI_STATUS_IGNORE, ierror)
      call MPI_WAITALL(1, requests, MPI_STATUSES_IGNORE, ierror)
      if (got .ne. sent) error stop 'bottom'
      if (any(MPI_STATUS_IGNORE .ne. 0)) error stop 'status'
      if (any(MPI_STATUSES_IGNORE .ne. 0)) error stop 'statuses'
      end subroutine

      subroutine a_graph_may_have_no_weights()
      integer graph, sources, targets
      logical is_weighted
      call MPI_DIST_GRAPH_CREATE_ADJACENT(MPI_COMM_WORLD,
     &     1, (/ rank /), MPI_UNWEIGHTED, 1, (/ rank /), MPI_UNWEIGHTED,
     &     MPI_INFO_NULL, .false., graph, ierror)
      call MPI_DIST_GRAPH_NEIGHBORS_COUNT(graph, sources, targets,
     &     is_weighted, ierror)
      if (is_weighted .or. sources .ne. 1) error stop 'weights'
      end subroutine

      subroutine a_handler_hears_of_an_error()
      integer handler, class
      heard = MPI_SUCCESS
      call MPI_COMM_CREATE_ERRHANDLER(note_error, handler, ierror)
      call MPI_COMM_SET_ERRHANDLER(MPI_COMM_WORLD, handler, ierror)
      call MPI_SEND(rank, 1, MPI_INTEGER, size, 0, MPI_COMM_WORLD,
     &     ierror)
      if (ierror .ne. heard) error stop 'handler'
      call MPI_ERROR_CLASS(heard, class, ierror)
      if (class .ne. MPI_ERR_RANK) error stop 'class'
      end subroutine
      end

      subroutine largest(given, kept, count, datatype)
      integer count, datatype, given(count), kept(count)
      kept = max(given, kept)
      end

      subroutine note_error(comm, code)
      integer comm, code, heard
      common /errors/ heard
      heard = code
      end
