/* How traffic between any two nodes crosses an overlay, in phases that all nodes go through. */
#ifndef SPARSE_ROUTE_H
#define SPARSE_ROUTE_H

#include <stdbool.h>

enum sparse_route_kind {
    SPARSE_BY_DIGITS, /* one digit of the distance a phase; with a single digit, directly */
    SPARSE_BY_RING,   /* the shorter way round, a step a phase */
    SPARSE_BY_TREE,   /* up the binomial tree of node 0 as far as needed, then down */
};

struct sparse_route {
    enum sparse_route_kind kind;
    int nodes, radix;
};

int sparse_route_phases(struct sparse_route route);

/* The node at which traffic from `source` to `target` stands after this many phases. */
int sparse_route_node(struct sparse_route route, int phases, int source, int target);

/* Whether the path depends on the distance alone. Then every node holds the traffic of exactly one
 * source for each distance. */
static inline bool sparse_route_is_symmetric(struct sparse_route route)
{
    return route.kind != SPARSE_BY_TREE;
}

#endif
