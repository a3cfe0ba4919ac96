#include "topology/layout.h"

#include <stdlib.h>

static size_t node_index_bytes(const struct sparse_layout *layout)
{
    return layout->nodes <= UINT16_MAX + 1 ? sizeof(uint16_t) : sizeof(uint32_t);
}

/* The last index whose value is at most `value`. */
static int last_at_most(const int *values, int count, int value)
{
    int low = 0;
    while (count > 1) {
        int half = count / 2;
        low += values[low + half] <= value ? half : 0;
        count -= half;
    }
    return low;
}

static bool list_sizes(struct sparse_layout *layout)
{
    for (int node = 0; node < layout->nodes; node++)
        if (sparse_node_size(layout, node) > layout->largest_node)
            layout->largest_node = sparse_node_size(layout, node);
    layout->sizes = calloc((size_t)layout->largest_node + 1, sizeof(int));
    if (!layout->sizes)
        return false;
    for (int node = 0; node < layout->nodes; node++)
        layout->sizes[sparse_node_size(layout, node) - 1] = 1;
    for (int size = 1; size <= layout->largest_node; size++)
        if (layout->sizes[size - 1])
            layout->sizes[layout->size_count++] = size;
    return true;
}

struct tally {
    int node; /* plus one, so that zero means unseen */
    int next; /* first a count of ranks, then the next free position */
};

/* The second pass of a counting sort. */
static bool sort_ranks(struct sparse_layout *layout, const uint32_t *ids, struct tally *tallies)
{
    bool narrow = node_index_bytes(layout) == sizeof(uint16_t);
    layout->order = malloc((size_t)layout->ranks * sizeof(int));
    layout->node_of = malloc((size_t)layout->ranks * node_index_bytes(layout));
    if (!layout->order || !layout->node_of)
        return false;
    for (int rank = 0; rank < layout->ranks; rank++) {
        struct tally *tally = &tallies[ids[rank]];
        layout->order[tally->next++] = rank;
        if (narrow)
            ((uint16_t *)layout->node_of)[rank] = (uint16_t)(tally->node - 1);
        else
            ((uint32_t *)layout->node_of)[rank] = (uint32_t)(tally->node - 1);
    }
    return true;
}

static bool group(struct sparse_layout *layout, const uint32_t *ids, struct tally *tallies,
                  uint32_t id_limit)
{
    int runs = 0;
    for (int rank = 0; rank < layout->ranks; rank++) {
        struct tally *tally = &tallies[ids[rank]];
        if (tally->next++ == 0)
            tally->node = ++layout->nodes;
        runs += rank == 0 || ids[rank] != ids[rank - 1];
    }
    int *start = layout->node_start = calloc((size_t)layout->nodes + 1, sizeof(int));
    if (!start)
        return false;
    for (uint32_t id = 0; id < id_limit; id++)
        start[tallies[id].node] = tallies[id].next;
    for (int node = 0; node < layout->nodes; node++)
        start[node + 1] += start[node];
    if (runs == layout->nodes)
        return true;
    for (uint32_t id = 0; id < id_limit; id++)
        if (tallies[id].node)
            tallies[id].next = start[tallies[id].node - 1];
    return sort_ranks(layout, ids, tallies);
}

bool sparse_layout_build(struct sparse_layout *layout, const uint32_t *ids, int ranks,
                         uint32_t id_limit)
{
    *layout = (struct sparse_layout){.ranks = ranks};
    struct tally *tallies = calloc(id_limit, sizeof *tallies);
    bool built = tallies && group(layout, ids, tallies, id_limit) && list_sizes(layout);
    free(tallies);
    if (!built)
        sparse_layout_free(layout);
    return built;
}

void sparse_layout_free(struct sparse_layout *layout)
{
    free(layout->sizes);
    free(layout->node_start);
    free(layout->order);
    free(layout->node_of);
    *layout = (struct sparse_layout){0};
}

size_t sparse_layout_memory(const struct sparse_layout *layout)
{
    size_t per_rank = layout->order ? sizeof(int) + node_index_bytes(layout) : 0;
    return per_rank * layout->ranks + sizeof(int) * (layout->nodes + layout->largest_node + 2);
}

struct sparse_layout sparse_layout_flat(int ranks)
{
    return (struct sparse_layout){.ranks = ranks, .nodes = ranks, .largest_node = 1};
}

struct sparse_layout sparse_layout_of_node(const struct sparse_layout *layout, int node,
                                           int bounds[2])
{
    int start = sparse_node_start(layout, node);
    bounds[0] = 0;
    bounds[1] = sparse_node_size(layout, node);
    return (struct sparse_layout){.ranks = bounds[1],
                                  .nodes = 1,
                                  .largest_node = bounds[1],
                                  .node_start = bounds,
                                  .order = layout->order ? layout->order + start : NULL,
                                  .first_rank = start};
}

int sparse_layout_position(const struct sparse_layout *layout, int rank)
{
    if (!layout->order)
        return rank - layout->first_rank;
    int node = 0;
    if (layout->nodes > 1)
        node = node_index_bytes(layout) == sizeof(uint16_t)
                   ? ((const uint16_t *)layout->node_of)[rank]
                   : (int)((const uint32_t *)layout->node_of)[rank];
    int start = layout->node_start[node];
    return start + last_at_most(layout->order + start, sparse_node_size(layout, node), rank);
}

int sparse_layout_node_at(const struct sparse_layout *layout, int position)
{
    return layout->node_start ? last_at_most(layout->node_start, layout->nodes, position)
                              : position;
}
