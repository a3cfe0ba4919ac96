/* How traffic between any two nodes crosses an overlay, in phases that all nodes go through. */
#ifndef SPARSE_ROUTE_H
#define SPARSE_ROUTE_H

#include <stdint.h>

enum sparse_route_kind {
    SPARSE_BY_SKIPS,    /* one phase for each skip, the longest first */
    SPARSE_BY_DOUBLING, /* forwards only, the shortest skip first: fewer messages, longer paths */
    SPARSE_BY_RING,     /* the shorter way round, a step a phase */
    SPARSE_BY_TREE,     /* up the binomial tree of node 0 as far as needed, then down */
    SPARSE_DIRECTLY,
};

struct sparse_route {
    enum sparse_route_kind kind;
    int nodes;
};

int sparse_route_phases(struct sparse_route route);

/* Where traffic for `target` that stands at `node` is after this phase. */
int sparse_route_hop(struct sparse_route route, int phase, int node, int target);

/* Lists the nodes that `node` sends to (direction 1) or hears from (-1) in this phase, whether or
 * not there is traffic. What is passed on along these links reaches every node from every node. */
int sparse_route_peers(struct sparse_route route, int phase, int node, int direction, int *peers);
int sparse_route_most_peers(struct sparse_route route);

/* A bound on the arrivals at one node, its own included, of traffic from one node to another. */
uint64_t sparse_route_load(struct sparse_route route);

#endif
