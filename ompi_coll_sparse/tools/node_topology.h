/* A node that is described in hwloc's synthetic form, with ranks bound to its cores in order. */
#ifndef SPARSE_NODE_TOPOLOGY_H
#define SPARSE_NODE_TOPOLOGY_H

#include "topology/domains.h"

#include <argp.h>

/* The sorted places of so many ranks, for the caller to free. A wrong description, or one with too
 * few cores, ends the program as a usage error. */
struct sparse_place *sparse_places_on(const char *description, int ranks,
                                      const struct argp_state *state);

#endif
