/* Tags from the counter that all components share for non-blocking collectives. */
#ifndef SPARSE_TAGS_H
#define SPARSE_TAGS_H

#include "compat/compat.h"

/* A tag that nothing else in Open MPI uses. All ranks get the same if they ask in the same order.
 */
int sparse_reserve_tag(ompi_communicator_t *comm);

#endif
