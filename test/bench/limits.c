/* What no collective can beat on this machine: a cache line's round trip between two ranks, a copy
 * of 4 MiB, and the round trip of a message. Run it on two ranks, of one node or of two. */
#include <mpi.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { TRIPS = 20000, COPIES = 200, COPY_BYTES = 4 << 20, SPACING = 128 };

static double line_trip(MPI_Comm node, int rank)
{
    MPI_Win window;
    MPI_Aint bytes;
    int unit;
    atomic_int *mine, *theirs;
    MPI_Win_allocate_shared(SPACING, 1, MPI_INFO_NULL, node, &mine, &window);
    MPI_Win_shared_query(window, !rank, &bytes, &unit, &theirs);
    *mine = 0;
    MPI_Barrier(node);
    double seconds = -MPI_Wtime();
    for (int trip = 1; trip <= TRIPS; trip++) {
        while (atomic_load_explicit(theirs, memory_order_acquire) < trip - !rank) {
#ifdef __x86_64__
            __builtin_ia32_pause();
#endif
        }
        atomic_store_explicit(mine, trip, memory_order_release);
    }
    seconds += MPI_Wtime();
    MPI_Win_free(&window);
    return seconds / TRIPS;
}

static double copy(void)
{
    static char buffers[2][COPY_BYTES];
    void *(*volatile call)(void *, const void *, size_t) = memcpy;
    memset(buffers, 1, sizeof buffers);
    double seconds = -MPI_Wtime();
    for (int i = 0; i < COPIES; i++)
        call(buffers[0], buffers[1], COPY_BYTES);
    return (seconds + MPI_Wtime()) / COPIES;
}

static double message_trip(int rank)
{
    MPI_Barrier(MPI_COMM_WORLD);
    double seconds = -MPI_Wtime();
    for (int leg = 0; leg < 2 * TRIPS; leg++) {
        if (leg % 2 == rank)
            MPI_Send(NULL, 0, MPI_BYTE, !rank, 0, MPI_COMM_WORLD);
        else
            MPI_Recv(NULL, 0, MPI_BYTE, !rank, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    }
    return (seconds + MPI_Wtime()) / TRIPS;
}

int main(int argc, char **argv)
{
    int rank, local;
    MPI_Comm node;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node);
    MPI_Comm_size(node, &local);
    double line = local == 2 ? line_trip(node, rank) : 0, copied = copy(),
           message = message_trip(rank);
    if (rank == 0)
        printf("microseconds: cache line %.3f, copy %.1f, message %.2f\n", 1e6 * line, 1e6 * copied,
               1e6 * message);
    MPI_Comm_free(&node);
    return MPI_Finalize();
}
