/* Makes each call on its command line once, and no other.
 *
 *   calls [--non-commutative] [COLLECTIVE BYTES ROOT]...
 */
#include "tools/tuner/workload.h"

#include <stdlib.h>
#include <string.h>

/* Associative, and does not commute. */
static void keep_right(void *left, void *right, int *count, MPI_Datatype *type)
{
    (void)left, (void)right, (void)count, (void)type;
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    MPI_Op op = MPI_SUM;
    bool ordered = argc > 1 && strcmp(argv[1], "--non-commutative") == 0;
    if (ordered)
        MPI_Op_create(keep_right, false, &op);
    for (int i = 1 + ordered; i + 2 < argc; i += 3) {
        int collective = 0;
        while (strcmp(argv[i], sparse_collectives[collective].name) != 0)
            if (++collective == SPARSE_DENSE_COLLECTIVES)
                return MPI_Abort(MPI_COMM_WORLD, EXIT_FAILURE);
        struct sparse_workload load =
            sparse_workload_new(collective, strtoul(argv[i + 1], NULL, 10), MPI_COMM_WORLD);
        load.op = op;
        sparse_workload_run(&load, (int)strtol(argv[i + 2], NULL, 10), MPI_COMM_WORLD);
        sparse_workload_free(&load);
    }
    return MPI_Finalize();
}
