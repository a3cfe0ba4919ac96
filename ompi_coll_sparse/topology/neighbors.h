/* A rank's neighbours in an MPI topology, and the way that a block takes along an edge. */
#ifndef SPARSE_NEIGHBORS_H
#define SPARSE_NEIGHBORS_H

#include "topology/overlay.h"
#include "topology/route.h"

enum sparse_direction { SPARSE_OUTWARD, SPARSE_INWARD, SPARSE_DIRECTIONS };

/* By direction, and in the order of the blocks in the user's buffers. */
struct sparse_neighbors {
    int count[SPARSE_DIRECTIONS];
    const int *ranks[SPARSE_DIRECTIONS]; /* negative for none */
    bool cartesian;
};

/* Fills in the two neighbours in each dimension. */
void sparse_cartesian_neighbors(int dimensions, const int *sizes, const int *periodic, int rank,
                                int *ranks);

struct sparse_edge {
    int32_t source, target; /* positions */
    int32_t number;         /* tells apart the edges that join the same two */
};

/* For qsort. */
int sparse_edge_order(const void *left, const void *right);

enum { SPARSE_LONGEST_PATH = 2 * 64 + 2 };

/* The shortest route that the overlay has. */
struct sparse_route sparse_widest_route(const struct sparse_links *links);

/* Headers and small blocks share few messages. Large blocks spread over the spare rails too. */
enum sparse_path_kind { SPARSE_FOR_SMALL, SPARSE_FOR_LARGE, SPARSE_PATH_KINDS };

/* Where the block is at first, and after each stage: at a carrier, at the carrier across the link,
 * so again for each further phase of the route, and at the target. A stage may leave it where it
 * is. `rails` has the rail of each phase. Returns the stages. */
struct sparse_path {
    int positions[SPARSE_LONGEST_PATH];
    int rails[SPARSE_LONGEST_PATH / 2];
};
int sparse_path_of(const struct sparse_links *links, int most_rails, struct sparse_edge edge,
                   enum sparse_path_kind kind, struct sparse_path *path);

#endif
