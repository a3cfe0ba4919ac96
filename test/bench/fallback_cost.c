/* The nanoseconds that sparse adds to a call that it only hands on: the same exscan, in turns, on a
 * communicator without sparse and on one whose rule says `previous`. */
#include <mpi.h>
#include <stdio.h>

enum { TURNS = 200, CALLS = 2000 };

static MPI_Comm duplicate(const char *key, const char *value)
{
    MPI_Info info;
    MPI_Comm comm;
    MPI_Info_create(&info);
    MPI_Info_set(info, key, value);
    MPI_Comm_dup_with_info(MPI_COMM_WORLD, info, &comm);
    MPI_Info_free(&info);
    return comm;
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    MPI_Comm comms[2] = {duplicate("ompi_comm_coll_preference", "basic,^sparse"),
                         duplicate("coll_sparse_rules", "* global * * previous")};
    double best[2] = {1, 1}, in = 1, out;
    for (int turn = 0; turn < 2 * TURNS; turn++) {
        MPI_Barrier(MPI_COMM_WORLD);
        double seconds = -MPI_Wtime();
        for (int call = 0; call < CALLS; call++)
            MPI_Exscan(&in, &out, 1, MPI_DOUBLE, MPI_SUM, comms[turn % 2]);
        seconds = (seconds + MPI_Wtime()) / CALLS;
        best[turn % 2] = seconds < best[turn % 2] ? seconds : best[turn % 2];
    }
    printf("nanoseconds: stock %.1f, handed on %.1f\n", 1e9 * best[0], 1e9 * best[1]);
    return MPI_Finalize();
}
