/* irregular KIND BLOCKS: the milliseconds that each collective takes with one element of a long
 * datatype for each block, or with all the columns of a matrix. The best of a few calls. */
#include "../mpi/harness/irregular.h"
#include "../mpi/harness/plain.h"
#include "../mpi/harness/scenario.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { CALLS = 5 };

static double best_time(const struct spec *spec, struct plain plain)
{
    double best = 0;
    for (int call = 0; call < CALLS; call++) {
        MPI_Barrier(WORLD);
        double seconds = -MPI_Wtime();
        plain_call(spec, plain);
        seconds += MPI_Wtime();
        MPI_Allreduce(MPI_IN_PLACE, &seconds, 1, MPI_DOUBLE, MPI_MAX, WORLD);
        best = call == 0 || seconds < best ? seconds : best;
    }
    return best;
}

int main(int argc, char **argv)
{
    REQUIRE(argc == 3, "usage: irregular indexed|hindexed|struct|column BLOCKS");
    MPI_Init(NULL, NULL);
    enum irregular_kind kind = find_name(argv[1], irregular_names, IRREGULAR_KINDS);
    int blocks = (int)strtol(argv[2], NULL, 10), ranks = size_of(WORLD);
    REQUIRE(blocks >= ranks, "too few blocks");
    const struct irregular *made = irregular_new(kind, blocks);
    bool column = kind == IRREGULAR_COLUMN;
    size_t bytes = 4 * (column ? (size_t)blocks * blocks : made->extent * ranks);
    struct plain plain = {memset(allocate(bytes, 1), 1, bytes),
                          memset(allocate(bytes, 1), 1, bytes), made->type, made->sum};
    warm_up(WORLD);
    for (struct spec spec = {0}; spec.collective < SPARSE_DENSE_COLLECTIVES; spec.collective++) {
        if (spec.collective == SPARSE_BARRIER)
            continue;
        spec.count = !column ? 1 : spec_is_one_block(&spec) ? blocks : blocks / ranks;
        double seconds = best_time(&spec, plain);
        if (rank_in(WORLD) == 0)
            printf("%s %.3f\n", sparse_collectives[spec.collective].name, 1e3 * seconds);
    }
    free(plain.input);
    free(plain.output);
    irregular_free();
    return MPI_Finalize();
}
