! The collectives that take arrays, whose Fortran bindings convert those arrays, free them, or note
! them in the request. Many requests live at once, so that a write past one damages the next.
#ifdef STANDARD_PERSISTENT
#define INIT(name) MPI_/**/name/**/_init
#else
#define INIT(name) MPIX_/**/name/**/_init
#endif

program requests
  use mpi
  implicit none
  integer, parameter :: kinds = 6, copies = 40, most_ranks = 8
  integer :: error, rank, ranks, grid, sum_op, width

  call MPI_Init(error)
  call MPI_Comm_size(MPI_COMM_WORLD, ranks, error)
  call MPI_Cart_create(MPI_COMM_WORLD, 4, [ranks, 1, 1, 1], spread(.true., 1, 4), .false., grid, error)
  call MPI_Comm_rank(grid, rank, error)
  call MPI_Op_create(add, .true., sum_op, error)
  do width = 1, 0, -1
    call check_all(1, .false.)
    call check_all(1, .true.)
  end do
  width = 1
  call check_all(0, .false.)
  call check_all(0, .true.)
  call MPI_Barrier(grid, error)
  if (rank == 0) print '(a)', 'passed'
  call MPI_Finalize(error)

contains

  subroutine add(left, right, length, datatype)
    integer :: length, datatype, left(length), right(length)
    right = left + right
  end subroutine

  ! Every block has `count` elements of `width` integers.
  subroutine check_all(count, persistent)
    integer, intent(in) :: count
    logical, intent(in) :: persistent
    integer, asynchronous :: sent(most_ranks), received(most_ranks, copies)
    integer :: counts(most_ranks), offsets(most_ranks), bytes(most_ranks), types(most_ranks)
    integer :: handles(copies), expected(most_ranks), element, kind, i

    call MPI_Type_contiguous(width, MPI_INTEGER, element, error)
    call MPI_Type_commit(element, error)
    counts = count
    offsets = [(i, i = 0, most_ranks - 1)]
    bytes = 4 * offsets
    types = element
    sent = 100 * rank + offsets
    do kind = 1, kinds
      ! 5.0's binding answers this one itself, with a request that it then overruns.
      if (kind == 6 .and. count == 0 .and. persistent) cycle
      received = -1
      do i = 1, copies
#define ALLGATHERV sent, count, element, received(1, i), counts, offsets, element, grid
#define GATHERV sent, count, element, received(1, i), counts, offsets, element, 0, grid
#define SCATTERV sent, counts, offsets, element, received(1, i), count, element, 0, grid
#define ALLTOALLV sent, counts, offsets, element, received(1, i), counts, offsets, element, grid
#define ALLTOALLW sent, counts, bytes, types, received(1, i), counts, bytes, types, grid
#define REDUCE_SCATTER sent, received(1, i), counts, element, sum_op, grid
        if (persistent) then
          if (kind == 1) call INIT(Allgatherv)(ALLGATHERV, MPI_INFO_NULL, handles(i), error)
          if (kind == 2) call INIT(Gatherv)(GATHERV, MPI_INFO_NULL, handles(i), error)
          if (kind == 3) call INIT(Scatterv)(SCATTERV, MPI_INFO_NULL, handles(i), error)
          if (kind == 4) call INIT(Alltoallv)(ALLTOALLV, MPI_INFO_NULL, handles(i), error)
          if (kind == 5) call INIT(Alltoallw)(ALLTOALLW, MPI_INFO_NULL, handles(i), error)
          if (kind == 6) call INIT(Reduce_scatter)(REDUCE_SCATTER, MPI_INFO_NULL, handles(i), error)
        else
          if (kind == 1) call MPI_Iallgatherv(ALLGATHERV, handles(i), error)
          if (kind == 2) call MPI_Igatherv(GATHERV, handles(i), error)
          if (kind == 3) call MPI_Iscatterv(SCATTERV, handles(i), error)
          if (kind == 4) call MPI_Ialltoallv(ALLTOALLV, handles(i), error)
          if (kind == 5) call MPI_Ialltoallw(ALLTOALLW, handles(i), error)
          if (kind == 6) call MPI_Ireduce_scatter(REDUCE_SCATTER, handles(i), error)
        end if
      end do
      if (persistent) call MPI_Startall(copies, handles, error)
      call MPI_Waitall(copies, handles, MPI_STATUSES_IGNORE, error)

      expected = -1
      if (count * width > 0) then
        if (kind == 1 .or. (kind == 2 .and. rank == 0)) expected(:ranks) = 100 * offsets(:ranks)
        if (kind == 3) expected(1) = rank
        if (kind == 4 .or. kind == 5) expected(:ranks) = 100 * offsets(:ranks) + rank
        if (kind == 6) expected(1) = sum(100 * offsets(:ranks) + rank)
      end if
      do i = 1, copies
        if (persistent) call MPI_Request_free(handles(i), error)
        if (any(received(:, i) /= expected)) error stop 'FAILED: a wrong result'
      end do
    end do
    call MPI_Type_free(element, error)
  end subroutine
end program
