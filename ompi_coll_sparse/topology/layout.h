/* Which ranks share a node.
 *
 * A rank's *position* is its place when ranks are listed node by node. Nodes are numbered by first
 * appearance, and ranks keep their order within a node, whose first rank is its leader. Plans speak
 * of positions, so that any placement looks like block placement to them.
 */
#ifndef SPARSE_LAYOUT_H
#define SPARSE_LAYOUT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct sparse_layout {
    int ranks, nodes;
    int largest_node;
    int size_count;
    int *sizes;      /* each distinct number of ranks on a node */
    int *node_start; /* nodes + 1 positions; NULL when every rank is a node */
    int *order;      /* position to rank; NULL when each node's ranks are consecutive */
    void *node_of;   /* rank to node, in 16 bits where they suffice; only beside `order` */
    int first_rank;  /* the rank at position 0, when there is no `order` */
};

/* Ranks with equal ids share a node; every id is below id_limit. False when out of memory. */
bool sparse_layout_build(struct sparse_layout *layout, const uint32_t *ids, int ranks,
                         uint32_t id_limit);
void sparse_layout_free(struct sparse_layout *layout);
size_t sparse_layout_memory(const struct sparse_layout *layout);

/* These two own no memory. `bounds` must live as long as the result. */
struct sparse_layout sparse_layout_flat(int ranks);
struct sparse_layout sparse_layout_of_node(const struct sparse_layout *layout, int node,
                                           int bounds[2]);

int sparse_layout_position(const struct sparse_layout *layout, int rank);
int sparse_layout_node_at(const struct sparse_layout *layout, int position);

static inline bool sparse_layout_consecutive(const struct sparse_layout *layout)
{
    return !layout->order;
}

static inline int sparse_layout_rank(const struct sparse_layout *layout, int position)
{
    return layout->order ? layout->order[position] : layout->first_rank + position;
}

static inline int sparse_node_start(const struct sparse_layout *layout, int node)
{
    return layout->node_start ? layout->node_start[node] : node;
}

static inline int sparse_node_size(const struct sparse_layout *layout, int node)
{
    return sparse_node_start(layout, node + 1) - sparse_node_start(layout, node);
}

#endif
