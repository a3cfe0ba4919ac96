/* Any collective on the caller's own buffers, datatype and op, with equal blocks in rank order. */
#ifndef HARNESS_PLAIN_H
#define HARNESS_PLAIN_H

#include "call.h"

struct plain {
    void *input, *output; /* each with room for a block for each rank; bcast uses the output */
    MPI_Datatype type;
    MPI_Op op;
};

/* Runs to completion on MPI_COMM_WORLD. Heeds the spec's collective, form, root and count. */
void plain_call(const struct spec *spec, struct plain plain);

/* Block `index` of this rank's output comes from the ranks `first` to `last`, which hold it as
 * block `block` of their input. */
struct origin {
    int first, last, block;
};
/* False past the output's last block. */
bool plain_origin(const struct spec *spec, int index, struct origin *origin);

#endif
