/* Ranks with different builds of the component, or with none, would wait for each other for ever.
 * They cannot be trusted to understand a message, so builds are compared through the launcher. */
#ifndef SPARSE_BUILDS_H
#define SPARSE_BUILDS_H

#include "compat/compat.h"

/* Shows this build, which is the version and a checksum of the sources, in ompi_info. */
void sparse_builds_register(const mca_base_component_t *component);
/* Before Open MPI exchanges the processes' addresses. */
void sparse_builds_publish(void);

/* Stops the job, naming both hosts, if the rank before or after this one has another build. Sends
 * no message. */
void sparse_builds_compare(ompi_communicator_t *comm);

#endif
