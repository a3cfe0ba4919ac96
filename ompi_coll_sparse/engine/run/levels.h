/* The sub-communicators on which other components run one level. They are made on first use. */
#ifndef SPARSE_LEVELS_H
#define SPARSE_LEVELS_H

#include "engine/dispatch/call.h"
#include "engine/bootstrap/map.h"

/* Starts as all zeros. */
struct sparse_levels {
    ompi_communicator_t *comm[SPARSE_LEVELS]; /* NULL where this rank has nobody to talk to */
    bool made[SPARSE_LEVELS];
    struct sparse_offer *offers;
    int error;
};

/* Whether the component has the collective on every sub-communicator of the level. The first
 * question about a component and a level is collective over `parent`. */
bool sparse_level_offers(struct sparse_levels *levels, ompi_communicator_t *parent,
                         const struct sparse_map *map, enum sparse_level level,
                         const char *component, enum sparse_collective collective);

void sparse_levels_free(struct sparse_levels *levels);

#endif
