! mpif.h in fixed form: the sentinels, and what MPI-1 had.
      program header
      implicit none
      include 'mpif.h'
      integer rank, size, total, key, value, pair, ierror
      integer lengths(2), offsets(2), extent, copy
      integer status(MPI_STATUS_SIZE), sent(3), got(2)
      integer(MPI_ADDRESS_KIND) wide
      logical found

      call MPI_INIT(ierror)
      call MPI_COMM_RANK(MPI_COMM_WORLD, rank, ierror)
      call MPI_COMM_SIZE(MPI_COMM_WORLD, size, ierror)
      total = rank + 1
      call MPI_ALLREDUCE(MPI_IN_PLACE, total, 1, MPI_INTEGER, MPI_SUM,
     &     MPI_COMM_WORLD, ierror)
      if (total .ne. size * (size + 1) / 2) error stop 'in place'

      call MPI_ATTR_GET(MPI_COMM_WORLD, MPI_TAG_UB, value, found,
     &     ierror)
      if (.not. found .or. value .ne. huge(1)) error stop 'tag bound'
      call MPI_KEYVAL_CREATE(MPI_DUP_FN, MPI_NULL_DELETE_FN, key, 0,
     &     ierror)
      call MPI_ATTR_PUT(MPI_COMM_WORLD, key, -7, ierror)
      call MPI_COMM_DUP(MPI_COMM_WORLD, copy, ierror)
      call MPI_ATTR_GET(copy, key, value, found, ierror)
      if (.not. found .or. value .ne. -7) error stop 'attribute'
      call MPI_COMM_GET_ATTR(copy, key, wide, found, ierror)
      if (wide .ne. -7) error stop 'sign'
      call MPIX_QUERY_CUDA_SUPPORT(value)
      if (value .ne. 0) error stop 'GPU'

      lengths = 1
      offsets = (/ 0, 8 /)
      call MPI_TYPE_HINDEXED(2, lengths, offsets, MPI_INTEGER, pair,
     &     ierror)
      call MPI_TYPE_COMMIT(pair, ierror)
      call MPI_TYPE_EXTENT(pair, extent, ierror)
      sent = (/ 4, 5, 6 /)
      call MPI_SENDRECV(sent, 1, pair, 0, 9, got, 2, MPI_INTEGER, 0,
     &     MPI_ANY_TAG, MPI_COMM_SELF, status, ierror)
      if (extent .ne. 12 .or. got(2) .ne. 6) error stop 'datatype'
      if (status(MPI_TAG) .ne. 9) error stop 'status'
      if (MPI_WTICK() .le. 0) error stop 'tick'
      call MPI_FINALIZE(ierror)
      end
