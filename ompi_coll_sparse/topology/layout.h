/* Which ranks share a node.
 *
 * A rank's *position* is its place when ranks are listed node by node. Nodes are numbered by first
 * appearance, and ranks keep their order within a node, whose first rank is its leader. Plans speak
 * of positions, so that any placement looks like block placement to them.
 *
 * Every process holds the layouts of its communicators. So block, cyclic and block-cyclic
 * placements are kept as arithmetic, and only the others as tables.
 */
#ifndef SPARSE_LAYOUT_H
#define SPARSE_LAYOUT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Nodes in a row that have equally many ranks. */
struct sparse_node_run {
    int node, start; /* the first of them, and its first position */
    int size;
};

struct sparse_layout {
    int ranks, nodes;
    int largest_node;
    int size_count, run_count;
    int offset;                   /* of position 0, where this is one node of a larger layout */
    int *sizes;                   /* each distinct number of ranks on a node */
    struct sparse_node_run *runs; /* NULL when all nodes are equal */
    struct sparse_order *order;   /* NULL when each node's ranks are consecutive */
};

/* Ranks with equal ids share a node; every id is below id_limit. False when out of memory. */
bool sparse_layout_build(struct sparse_layout *layout, const uint32_t *ids, int ranks,
                         uint32_t id_limit);
void sparse_layout_free(struct sparse_layout *layout);
size_t sparse_layout_memory(const struct sparse_layout *layout);

/* These two own no memory. The layout of one node keeps the ranks' numbers. */
struct sparse_layout sparse_layout_flat(int ranks);
struct sparse_layout sparse_layout_of_node(const struct sparse_layout *layout, int node);

int sparse_layout_position(const struct sparse_layout *layout, int rank);
int sparse_layout_node_at(const struct sparse_layout *layout, int position);

/* For the functions below. */
int sparse_order_rank(const struct sparse_order *order, int position);
const struct sparse_node_run *sparse_layout_run(const struct sparse_layout *layout, int node);

static inline bool sparse_layout_consecutive(const struct sparse_layout *layout)
{
    return !layout->order;
}

static inline int sparse_layout_rank(const struct sparse_layout *layout, int position)
{
    position += layout->offset;
    return layout->order ? sparse_order_rank(layout->order, position) : position;
}

/* `node` may be one past the last. */
static inline int sparse_node_start(const struct sparse_layout *layout, int node)
{
    if (!layout->runs)
        return node * layout->largest_node;
    const struct sparse_node_run *run = sparse_layout_run(layout, node);
    return run->start + (node - run->node) * run->size;
}

static inline int sparse_node_size(const struct sparse_layout *layout, int node)
{
    return layout->runs ? sparse_layout_run(layout, node)->size : layout->largest_node;
}

#endif
