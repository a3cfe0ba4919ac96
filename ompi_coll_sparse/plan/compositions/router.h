/* Moves a block from every rank to every rank on another node, along the route of the algorithm.
 *
 * A segment takes a few distances between nodes, a group of the ranks at either end, and one window
 * of their blocks. So pieces stay large however many ranks there are. A distance and its opposite
 * share a segment: in place, the two blocks of a pair of ranks must move together.
 */
#ifndef SPARSE_ROUTER_H
#define SPARSE_ROUTER_H

#include "plan/compositions/hierarchy.h"

struct sparse_router {
    const struct sparse_hierarchy *h;
    struct sparse_team node, nodes;
    struct sparse_route route;
    int rails, rails_of_source; /* between two nodes; and how many of them one source uses */
    bool in_place;

    int distances; /* of one sign, in a segment */
    int group;     /* ranks */
    size_t piece;  /* a window's bytes */

    /* This rank's block to, and from, a position. */
    struct sparse_block (*outgoing)(const struct sparse_router *router, int position);
    struct sparse_block (*incoming)(const struct sparse_router *router, int position);
    /* The lengths of the blocks from `source` to `count` positions from `first`, on one node. Only
     * asked of blocks that pass through this rank. */
    void (*measure)(const struct sparse_router *router, int source, int first, int count,
                    struct sparse_block *blocks);
    /* If set, told where this rank has such blocks' pieces, side by side. */
    void (*holds)(const struct sparse_router *router, int source, int first, int count,
                  struct sparse_ref at);
    /* Called while the first messages are on their way. */
    void (*meanwhile)(const struct sparse_router *router, size_t segment);
};

/* The segments that one window of all blocks takes. */
size_t sparse_router_passes(const struct sparse_router *router);

/* The one that has the blocks between these two positions. */
size_t sparse_router_pass(const struct sparse_router *router, int a, int b);

void sparse_route_segment(const struct sparse_router *router, size_t pass, size_t window,
                          size_t index);

#endif
