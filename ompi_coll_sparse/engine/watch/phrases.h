/* The parts of messages about calls and ranks. */
#ifndef SPARSE_PHRASES_H
#define SPARSE_PHRASES_H

#include "engine/watch/journal.h"

/* By value, so that several can be arguments of one call. */
struct sparse_phrase {
    char text[320];
};

__attribute__((format(printf, 1, 2))) struct sparse_phrase sparse_phrase(const char *format, ...);

/* "rank 3 (node1)" */
struct sparse_phrase sparse_rank_phrase(ompi_communicator_t *comm, int rank);
/* "; rank 3 is rank 19 of MPI_COMM_WORLD", or nothing if the two are the same. */
struct sparse_phrase sparse_world_rank_phrase(const ompi_communicator_t *comm, int rank);
/* "bcast", "ibcast" or "bcast_init" */
struct sparse_phrase sparse_name_phrase(enum sparse_collective collective, enum sparse_form form);
/* "bcast of 8 bytes from root 0". It has the op only if that of `other`, if any, differs. */
struct sparse_phrase sparse_call_phrase(const struct sparse_signature *call, enum sparse_form form,
                                        const struct sparse_signature *other);
/* "call 9,112 of MPI_COMM_WORLD" */
struct sparse_phrase sparse_place_phrase(const struct sparse_signature *call,
                                         const ompi_communicator_t *comm);
/* "allreduce, call 9,112 of MPI_COMM_WORLD" */
struct sparse_phrase sparse_last_call_phrase(const struct sparse_journal *journal);

#endif
