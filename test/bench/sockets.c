/* Counts the TCP connections that a job's collectives open, as the kernel sees them.
 *
 * Runs collectives from every root, small and large, and prints after each phase
 * "phase total_connections most_on_one_rank". The counts are cumulative. The last phase splits
 * the job in two, and each half may add the few links of its own overlay.
 */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

#include "connections.h"

#define WORLD MPI_COMM_WORLD
enum { PHASES = 5, LARGE_BLOCK = 8192 };
static const char *const phases[PHASES] = {"allreduce", "rooted", "all-to-all", "nonblocking",
                                           "communicators"};
static int rank, ranks;

static void run(int phase, int n, int *in, int *out)
{
    int counts[ranks], displs[ranks];
    MPI_Comm comm;
    MPI_Request request;
    for (int r = 0; r < ranks; r++) {
        counts[r] = n;
        displs[r] = r * n;
    }
    switch (phase) {
    case 0:
        MPI_Barrier(WORLD);
        MPI_Allreduce(in, out, n * ranks, MPI_INT, MPI_SUM, WORLD);
        MPI_Allgather(in, n, MPI_INT, out, n, MPI_INT, WORLD);
        MPI_Allgatherv(in, n, MPI_INT, out, counts, displs, MPI_INT, WORLD);
        MPI_Reduce_scatter(in, out, counts, MPI_INT, MPI_SUM, WORLD);
        MPI_Reduce_scatter_block(in, out, n, MPI_INT, MPI_SUM, WORLD);
        MPI_Scan(in, out, n, MPI_INT, MPI_SUM, WORLD);
        MPI_Exscan(in, out, n, MPI_INT, MPI_SUM, WORLD);
        break;
    case 1:
        for (int root = 0; root < ranks; root++) {
            MPI_Bcast(in, n, MPI_INT, root, WORLD);
            MPI_Reduce(in, out, n, MPI_INT, MPI_SUM, root, WORLD);
            MPI_Gather(in, n, MPI_INT, out, n, MPI_INT, root, WORLD);
            MPI_Gatherv(in, n, MPI_INT, out, counts, displs, MPI_INT, root, WORLD);
            MPI_Scatter(in, n, MPI_INT, out, n, MPI_INT, root, WORLD);
            MPI_Scatterv(in, counts, displs, MPI_INT, out, n, MPI_INT, root, WORLD);
        }
        break;
    case 2:
        MPI_Alltoall(in, n, MPI_INT, out, n, MPI_INT, WORLD);
        MPI_Alltoallv(in, counts, displs, MPI_INT, out, counts, displs, MPI_INT, WORLD);
        break;
    case 3:
        for (int root = 0; root < ranks; root++) {
            MPI_Ibcast(in, n, MPI_INT, root, WORLD, &request);
            MPI_Wait(&request, MPI_STATUS_IGNORE);
        }
        MPI_Iallreduce(in, out, n, MPI_INT, MPI_SUM, WORLD, &request);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
        MPI_Ialltoall(in, n, MPI_INT, out, n, MPI_INT, WORLD, &request);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
        break;
    default:
        MPI_Comm_dup(WORLD, &comm);
        MPI_Allreduce(in, out, n, MPI_INT, MPI_SUM, comm);
        MPI_Comm_free(&comm);
        MPI_Comm_split(WORLD, rank < ranks / 2, rank, &comm);
        MPI_Allreduce(in, out, n, MPI_INT, MPI_SUM, comm);
        MPI_Comm_free(&comm);
    }
}

int main(int argc, char **argv)
{
    int open[PHASES], total[PHASES], most[PHASES];
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(WORLD, &rank);
    MPI_Comm_size(WORLD, &ranks);
    int *in = calloc((size_t)LARGE_BLOCK * ranks, sizeof *in);
    int *out = calloc((size_t)LARGE_BLOCK * ranks, sizeof *out);
    for (int phase = 0; phase < PHASES; phase++) {
        run(phase, 1, in, out);
        run(phase, LARGE_BLOCK, in, out);
        MPI_Barrier(WORLD);
        open[phase] = count_connections();
        MPI_Barrier(WORLD);
    }
    MPI_Reduce(open, total, PHASES, MPI_INT, MPI_SUM, 0, WORLD);
    MPI_Reduce(open, most, PHASES, MPI_INT, MPI_MAX, 0, WORLD);
    for (int phase = 0; rank == 0 && phase < PHASES; phase++)
        printf("%s %d %d\n", phases[phase], total[phase] / 2, most[phase]);
    free(in);
    free(out);
    return MPI_Finalize();
}
