/* Any collective, on doubles in equal blocks. */
#ifndef SPARSE_WORKLOAD_H
#define SPARSE_WORKLOAD_H

#include "rules/tables.h"

#include <mpi.h>
#include <stddef.h>

struct sparse_workload {
    enum sparse_collective collective;
    MPI_Op op; /* MPI_SUM, unless changed */
    int rank, ranks;
    int count; /* the vector, or one block */
    double *in, *out;
    int *counts, *offsets, *byte_offsets;
    MPI_Datatype *types;
};

/* `bytes` is the size that rules see; one block where they see 0. It serves `comm` and its
 * duplicates.
 */
struct sparse_workload sparse_workload_new(enum sparse_collective collective, size_t bytes,
                                           MPI_Comm comm);
void sparse_workload_free(struct sparse_workload *load);
/* Rewrites the input, and makes one call. */
void sparse_workload_run(const struct sparse_workload *load, int root, MPI_Comm comm);

#endif
