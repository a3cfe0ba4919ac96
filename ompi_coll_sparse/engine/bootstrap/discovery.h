/* How the ranks learn which edges of a topology they carry. */
#ifndef SPARSE_DISCOVERY_H
#define SPARSE_DISCOVERY_H

#include "engine/run/run.h"

struct sparse_discovery;

/* Completes a neighbourhood that has this rank's own edges. Collective over its notices' scope.
 * `*discovery` is NULL at first, and again at the end; until then this returns SPARSE_BLOCKED, if
 * the run is in the background. */
int sparse_discover(struct sparse_discovery **discovery, struct sparse_run *run,
                    struct sparse_neighborhood *neighborhood);

#endif
