/* Counts calls, for the report and for MPI_T. */
#ifndef SPARSE_SAMPLE_H
#define SPARSE_SAMPLE_H

#include "engine/dispatch/context.h"

/* For a call that ends now; `started` is from sparse_now. Returns its place among the sizes. */
int sparse_count_call(const struct sparse_verdict *verdict, const struct sparse_call *call,
                      const ompi_communicator_t *comm, uint64_t started);

#endif
