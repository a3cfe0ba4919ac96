! User ops, MPI_IN_PLACE and MPI_Ialltoallw through mpi_f08, whose callbacks and handles differ
! from C's. Every rank works out what it must receive, and rank 0 prints checksums.
module operations
    use, intrinsic :: iso_c_binding, only: c_f_pointer, c_ptr
    use, intrinsic :: iso_fortran_env, only: int64
    use mpi_f08
    implicit none
    integer(int64), parameter :: prime = 1000003
    type(MPI_Datatype) :: map_type ! the map x -> a x + b, as the pair (a, b)
contains
    ! Applies the first maps, then the second: associative, but not commutative.
    pure function composed(first, second)
        integer(int64), intent(in) :: first(:, :), second(:, :)
        integer(int64) :: composed(2, size(first, 2))
        composed(1, :) = mod(second(1, :) * first(1, :), prime)
        composed(2, :) = mod(second(1, :) * first(2, :) + second(2, :), prime)
    end function

    subroutine compose(invec, inoutvec, length, datatype)
        type(c_ptr), value :: invec, inoutvec
        integer :: length
        type(MPI_Datatype) :: datatype
        integer(int64), pointer :: left(:, :), right(:, :)
        if (datatype /= map_type) error stop 'compose was given the wrong datatype'
        call c_f_pointer(invec, left, [2, length])
        call c_f_pointer(inoutvec, right, [2, length])
        right = composed(left, right)
    end subroutine

    subroutine add(invec, inoutvec, length, datatype)
        type(c_ptr), value :: invec, inoutvec
        integer :: length
        type(MPI_Datatype) :: datatype
        integer(int64), pointer :: left(:), right(:)
        if (datatype /= MPI_INTEGER8) error stop 'add was given the wrong datatype'
        call c_f_pointer(invec, left, [length])
        call c_f_pointer(inoutvec, right, [length])
        right = mod(left + right, prime)
    end subroutine
end module

program user_ops
    use operations
    implicit none
    integer, parameter :: sizes(*) = [1, 7, 300, 20000], repeats = 10
    type(MPI_Comm), parameter :: world = MPI_COMM_WORLD
    type(MPI_Op) :: compose_op, add_op
    integer :: rank, ranks, step, i
    integer(int64) :: checksum

    call MPI_Init()
    call MPI_Comm_rank(world, rank)
    call MPI_Comm_size(world, ranks)
    call MPI_Type_contiguous(2, MPI_INTEGER8, map_type)
    call MPI_Type_commit(map_type)
    call MPI_Op_create(compose, .false., compose_op)
    call MPI_Op_create(add, .true., add_op)
    do i = 1, size(sizes)
        checksum = 0
        do step = 1, repeats
            call compose_maps(sizes(i), root=mod(step, ranks))
            call add_maps(sizes(i))
            call exchange_columns(sizes(i))
        end do
        call MPI_Allreduce(MPI_IN_PLACE, checksum, 1, MPI_INTEGER8, add_op, world)
        if (rank == 0) print '(a, i0, 1x, i0)', 'answer checksum@', sizes(i), checksum
    end do
    call MPI_Op_free(compose_op)
    call MPI_Op_free(add_op)
    call MPI_Type_free(map_type)
    call MPI_Finalize()

contains
    function maps(owner, n)
        integer, intent(in) :: owner, n
        integer(int64) :: maps(2, n)
        integer :: k
        maps(1, :) = [(2 + 3 * owner + k + step, k = 1, n)]
        maps(2, :) = [(1 + owner * owner + 5 * k, k = 1, n)]
    end function

    ! The composition over ranks 0 to last.
    function prefix(last, n)
        integer, intent(in) :: last, n
        integer(int64) :: prefix(2, n)
        integer :: r
        prefix = maps(0, n)
        do r = 1, last
            prefix = composed(prefix, maps(r, n))
        end do
    end function

    subroutine expect(what, found, expected)
        character(*), intent(in) :: what
        integer(int64), intent(in) :: found(:, :), expected(:, :)
        if (any(found /= expected)) then
            print '(2a, i0, a, i0)', what, ' is wrong on rank ', rank, ', count ', size(found, 2)
            call MPI_Abort(world, 1)
        end if
        checksum = mod(31 * checksum + sum(found), prime)
    end subroutine

    subroutine compose_maps(n, root)
        integer, intent(in) :: n, root
        integer(int64), asynchronous :: mine(2, n), found(2, n)
        integer(int64) :: whole(2, n)
        type(MPI_Request) :: request
        integer :: block
        mine = maps(rank, n)
        whole = prefix(ranks - 1, n)

        call MPI_Allreduce(mine, found, n, map_type, compose_op, world)
        call expect('allreduce', found, whole)

        found = mine
        call MPI_Iallreduce(MPI_IN_PLACE, found, n, map_type, compose_op, world, request)
        call MPI_Wait(request, MPI_STATUS_IGNORE)
        call expect('iallreduce in place', found, whole)

        found = mine
        if (rank == root) then
            call MPI_Reduce(MPI_IN_PLACE, found, n, map_type, compose_op, root, world)
            call expect('reduce in place', found, whole)
        else
            call MPI_Reduce(mine, found, n, map_type, compose_op, root, world)
        end if

        found = mine
        call MPI_Scan(MPI_IN_PLACE, found, n, map_type, compose_op, world)
        call expect('scan in place', found, prefix(rank, n))

        call MPI_Exscan(mine, found, n, map_type, compose_op, world)
        if (rank > 0) call expect('exscan', found, prefix(rank - 1, n))

        block = n / ranks
        found = mine
        call MPI_Reduce_scatter_block(MPI_IN_PLACE, found, block, map_type, compose_op, world)
        call expect('reduce_scatter_block in place', found(:, :block), &
                    whole(:, rank * block + 1:(rank + 1) * block))
    end subroutine

    subroutine add_maps(n)
        integer, intent(in) :: n
        integer(int64) :: found(2, n), total(2, n)
        integer :: r
        total = 0
        do r = 0, ranks - 1
            total = mod(total + maps(r, n), prime)
        end do
        found = maps(rank, n)
        call MPI_Allreduce(MPI_IN_PLACE, found, 2 * n, MPI_INTEGER8, add_op, world)
        call expect('commutative allreduce in place', found, total)
    end subroutine

    ! Each pair has a length and a type of its own, and a blocking call runs meanwhile. The types
    ! are predefined: given derived ones, Open MPI 4.1.4's Fortran binding reads freed memory.
    subroutine exchange_columns(n)
        integer, intent(in) :: n
        integer(int64), asynchronous, dimension(n, 0:ranks - 1) :: sent, found
        integer(int64) :: expected(n, 0:ranks - 1)
        integer, asynchronous, dimension(0:ranks - 1) :: send_counts, receive_counts, offsets
        type(MPI_Datatype), asynchronous :: types(0:ranks - 1)
        type(MPI_Request) :: request
        integer :: peer, k, length, parts
        found = -1
        expected = -1
        do peer = 0, ranks - 1
            parts = 1 + mod(rank + peer, 2)
            types(peer) = merge(MPI_INTEGER8, MPI_INTEGER4, parts == 1)
            offsets(peer) = 8 * n * peer
            sent(:, peer) = [((k * ranks + rank) * ranks + peer, k = 1, n)]
            send_counts(peer) = parts * (n / (1 + mod(rank + 2 * peer, 3)))
            length = n / (1 + mod(peer + 2 * rank, 3))
            receive_counts(peer) = parts * length
            expected(:length, peer) = [((k * ranks + peer) * ranks + rank, k = 1, length)]
        end do
        call MPI_Ialltoallw(sent, send_counts, offsets, types, &
                            found, receive_counts, offsets, types, world, request)
        call MPI_Barrier(world)
        call MPI_Wait(request, MPI_STATUS_IGNORE)
        call expect('ialltoallw', found, expected)
    end subroutine
end program
