/* A call's arguments, kept while its request lives: the user may free datatypes and ops, and some
 * of Open MPI's Fortran bindings free their arrays. */
#ifndef SPARSE_ARGUMENTS_H
#define SPARSE_ARGUMENTS_H

#include "engine/dispatch/describe.h"

struct sparse_arguments {
    struct sparse_call call;
    struct sparse_side *sides[2]; /* those of `call` that this rank uses */
    void *arrays[2];
};

/* False when out of memory. */
bool sparse_arguments_keep(struct sparse_arguments *kept, const struct sparse_call *call,
                           const struct sparse_key *key, const ompi_communicator_t *comm);
void sparse_arguments_release(struct sparse_arguments *kept, const ompi_communicator_t *comm);

#endif
