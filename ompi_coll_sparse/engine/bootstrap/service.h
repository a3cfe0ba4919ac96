/* Small collectives that the component runs for itself, on plain memory and over point-to-point. */
#ifndef SPARSE_SERVICE_H
#define SPARSE_SERVICE_H

#include "engine/run/run.h"

/* Negative tags that Open MPI has no use for. */
enum { SPARSE_TAG_CONTROL = -4, SPARSE_TAG_SUBCOMM = -5, SPARSE_TAG_SERVICE = -6 };
/* The survey ends before any sub-communicator is made. */
enum { SPARSE_TAG_SURVEY = SPARSE_TAG_SUBCOMM };

struct sparse_service {
    struct sparse_plan plan;
    struct sparse_run run;
};

/* Starts an allreduce of one record with `kernel`, or without one an allgather of one record a
 * rank, by position. Both work in place, and keep to the links that every overlay has. */
int sparse_service_start(struct sparse_service *service, const struct sparse_layout *layout,
                         ompi_communicator_t *comm, int tag, void *records, size_t record_bytes,
                         sparse_kernel *kernel);

/* Without `starts`, a size_t for each position. Else those are as in a problem. */
struct sparse_records {
    void *memory;
    const size_t *starts;
};

/* These two are for a service that is part of the call that `owner` runs. The alltoall takes the
 * job's overlay. In the background, the second may return SPARSE_BLOCKED. */
int sparse_service_start_alltoall(struct sparse_service *service,
                                  const struct sparse_layout *layout,
                                  const struct sparse_run *owner, struct sparse_records sent,
                                  struct sparse_records received);
int sparse_service_advance(struct sparse_service *service, const struct sparse_run *owner);

void sparse_service_free(struct sparse_service *service);

/* The same, to its end; for places that all ranks reach in the order of their blocking calls. */
int sparse_service(const struct sparse_layout *layout, ompi_communicator_t *comm, void *records,
                   size_t record_bytes, sparse_kernel *kernel);

/* A kernel that keeps the bits that all ranks have. */
sparse_kernel *sparse_bitwise_and(void);

#endif
