/* The topology for which `explain` plans a neighbour collective: a periodic Cartesian grid. */
#ifndef SPARSE_GRID_H
#define SPARSE_GRID_H

#include "plan/neighborhood.h"

enum { SPARSE_MOST_DIMENSIONS = 8 };

struct sparse_grid {
    int dimensions;
    int sizes[SPARSE_MOST_DIMENSIONS];
};

/* What that rank knows once it has read its notices. */
struct sparse_neighborhood *sparse_grid_neighborhood(const struct sparse_grid *grid,
                                                     const struct sparse_links *links,
                                                     int most_rails, int rank);

#endif
