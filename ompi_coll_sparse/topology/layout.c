#include "topology/layout.h"

#include <stdlib.h>
#include <string.h>

/* Tuning constant: a look-up tries the cycles in turn. Round-robin needs one for each size of node,
 * where equal nodes stand together. */
enum { MOST_CYCLES = 16 };

/* Ranks in a row that are dealt out to nodes in a row, `block` at a time, in whole rounds. With 4
 * nodes of 3, 3, 2 and 2 ranks, round-robin is two cycles: 0 1 2 3 0 1 2 3, and 0 1. */
struct cycle {
    int rank, ranks;
    int node, nodes;
    int member, members; /* on each of those nodes: the ranks that came before, and these */
    int block;
};

/* Has either cycles or the two tables. */
struct sparse_order {
    struct sparse_layout blocks; /* the same nodes with consecutive ranks; owns nothing */
    int *rank_at;
    void *node_of; /* by rank, in 16 bits where they suffice */
    int cycle_count;
    struct cycle cycles[MOST_CYCLES];
};

/* The last of `count` ascending values, `stride` bytes apart, that is at most `value`. */
static inline int last_at_most(const int *values, size_t stride, int count, int value)
{
    int low = 0;
    while (count > 1) {
        int half = count / 2;
        low += *(const int *)((const char *)values + (low + half) * stride) <= value ? half : 0;
        count -= half;
    }
    return low;
}

static size_t node_index_bytes(const struct sparse_layout *layout)
{
    return layout->nodes <= UINT16_MAX + 1 ? sizeof(uint16_t) : sizeof(uint32_t);
}

/* What is known while a layout is being built. */
struct census {
    const uint32_t *ids;
    int *node_of_id; /* plus one, so that zero means unseen */
    int *counts;     /* of ranks, by node */
    int ranks;
};

static int node_of(const struct census *census, int rank)
{
    return census->node_of_id[census->ids[rank]] - 1;
}

/* Numbers the nodes and counts their ranks. Returns whether each node's are consecutive. */
static bool count_ranks(struct sparse_layout *layout, const struct census *census)
{
    int stretches = 0;
    for (int rank = 0, end = 0; rank < census->ranks; rank = end, stretches++) {
        while (end < census->ranks && census->ids[end] == census->ids[rank])
            end++;
        if (node_of(census, rank) < 0)
            census->node_of_id[census->ids[rank]] = ++layout->nodes;
        census->counts[node_of(census, rank)] += end - rank;
    }
    return stretches == layout->nodes;
}

static bool list_runs(struct sparse_layout *layout, const int *counts)
{
    for (int node = 0; node < layout->nodes; node++) {
        layout->run_count += node == 0 || counts[node] != counts[node - 1];
        if (counts[node] > layout->largest_node)
            layout->largest_node = counts[node];
    }
    if (layout->run_count <= 1)
        return true;
    struct sparse_node_run *run = layout->runs = malloc(layout->run_count * sizeof *run);
    for (int node = 0, start = 0; run && node < layout->nodes; start += counts[node++])
        if (node == 0 || counts[node] != counts[node - 1])
            *run++ = (struct sparse_node_run){node, start, counts[node]};
    return layout->runs;
}

static bool list_sizes(struct sparse_layout *layout, const int *counts)
{
    bool *seen = calloc((size_t)layout->largest_node + 1, sizeof *seen);
    size_t distinct = 0;
    for (int node = 0; seen && node < layout->nodes; node++) {
        distinct += !seen[counts[node]];
        seen[counts[node]] = true;
    }
    layout->sizes = distinct ? malloc(distinct * sizeof(int)) : NULL;
    for (int size = 1; layout->sizes && size <= layout->largest_node; size++)
        if (seen[size])
            layout->sizes[layout->size_count++] = size;
    free(seen);
    return layout->sizes;
}

static bool has_block(const struct census *census, int rank, int block, int node)
{
    if (block > census->ranks - rank)
        return false;
    for (int i = 0; i < block; i++)
        if (node_of(census, rank + i) != node)
            return false;
    return true;
}

static bool has_round(const struct census *census, const struct cycle *cycle, int rank)
{
    for (int i = 0; i < cycle->nodes; i++)
        if (!has_block(census, rank + i * cycle->block, cycle->block, cycle->node + i))
            return false;
    return true;
}

/* The longest cycle from `rank` on. The counts are of the ranks before it, and then take it in. */
static struct cycle next_cycle(const struct census *census, int rank)
{
    struct cycle cycle = {.rank = rank, .node = node_of(census, rank), .nodes = 1, .block = 1};
    cycle.member = census->counts[cycle.node];
    while (has_block(census, rank + cycle.block, 1, cycle.node))
        cycle.block++;
    while (has_block(census, rank + cycle.nodes * cycle.block, cycle.block,
                     cycle.node + cycle.nodes) &&
           census->counts[cycle.node + cycle.nodes] == cycle.member)
        cycle.nodes++;
    do {
        cycle.members += cycle.block;
        cycle.ranks += cycle.nodes * cycle.block;
    } while (has_round(census, &cycle, rank + cycle.ranks));
    for (int i = 0; i < cycle.nodes; i++)
        census->counts[cycle.node + i] += cycle.members;
    return cycle;
}

static bool find_cycles(struct sparse_order *order, const struct census *census)
{
    int rank = 0, count = 0;
    memset(census->counts, 0, order->blocks.nodes * sizeof(int));
    for (; rank < census->ranks && count < MOST_CYCLES; rank += order->cycles[count++].ranks)
        order->cycles[count] = next_cycle(census, rank);
    order->cycle_count = rank == census->ranks ? count : 0;
    return order->cycle_count;
}

/* The second pass of a counting sort. */
static bool fill_tables(struct sparse_order *order, const struct census *census)
{
    size_t index_bytes = node_index_bytes(&order->blocks);
    int *next = census->counts;
    order->rank_at = malloc((size_t)census->ranks * sizeof(int));
    order->node_of = malloc((size_t)census->ranks * index_bytes);
    if (!order->rank_at || !order->node_of)
        return false;
    for (int node = 0; node < order->blocks.nodes; node++)
        next[node] = sparse_node_start(&order->blocks, node);
    for (int rank = 0; rank < census->ranks; rank++) {
        int node = node_of(census, rank);
        order->rank_at[next[node]++] = rank;
        if (index_bytes == sizeof(uint16_t))
            ((uint16_t *)order->node_of)[rank] = (uint16_t)node;
        else
            ((uint32_t *)order->node_of)[rank] = (uint32_t)node;
    }
    return true;
}

static bool group(struct sparse_layout *layout, const struct census *census)
{
    bool consecutive = count_ranks(layout, census);
    if (!list_runs(layout, census->counts) || !list_sizes(layout, census->counts))
        return false;
    if (consecutive)
        return true;
    struct sparse_order *order = calloc(1, sizeof *order);
    if (!order)
        return false;
    order->blocks = *layout;
    layout->order = order;
    return find_cycles(order, census) || fill_tables(order, census);
}

bool sparse_layout_build(struct sparse_layout *layout, const uint32_t *ids, int ranks,
                         uint32_t id_limit)
{
    *layout = (struct sparse_layout){.ranks = ranks};
    int *room = calloc(id_limit, 2 * sizeof(int));
    bool built = room && group(layout, &(struct census){ids, room, room + id_limit, ranks});
    free(room);
    if (!built)
        sparse_layout_free(layout);
    return built;
}

void sparse_layout_free(struct sparse_layout *layout)
{
    if (layout->order) {
        free(layout->order->rank_at);
        free(layout->order->node_of);
    }
    free(layout->order);
    free(layout->sizes);
    free(layout->runs);
    *layout = (struct sparse_layout){0};
}

size_t sparse_layout_memory(const struct sparse_layout *layout)
{
    size_t bytes = layout->size_count * sizeof(int);
    if (layout->runs)
        bytes += layout->run_count * sizeof *layout->runs;
    if (layout->order)
        bytes += sizeof *layout->order;
    if (layout->order && layout->order->rank_at)
        bytes += layout->ranks * (sizeof(int) + node_index_bytes(layout));
    return bytes;
}

struct sparse_layout sparse_layout_flat(int ranks)
{
    return (struct sparse_layout){.ranks = ranks, .nodes = ranks, .largest_node = 1};
}

struct sparse_layout sparse_layout_of_node(const struct sparse_layout *layout, int node)
{
    int size = sparse_node_size(layout, node);
    return (struct sparse_layout){.ranks = size,
                                  .nodes = 1,
                                  .largest_node = size,
                                  .offset = layout->offset + sparse_node_start(layout, node),
                                  .order = layout->order};
}

const struct sparse_node_run *sparse_layout_run(const struct sparse_layout *layout, int node)
{
    const struct sparse_node_run *runs = layout->runs;
    return &runs[last_at_most(&runs->node, sizeof *runs, layout->run_count, node)];
}

int sparse_layout_node_at(const struct sparse_layout *layout, int position)
{
    const struct sparse_node_run *run = layout->runs;
    if (!run)
        return position / layout->largest_node;
    run += last_at_most(&run->start, sizeof *run, layout->run_count, position);
    return run->node + (position - run->start) / run->size;
}

int sparse_order_rank(const struct sparse_order *order, int position)
{
    if (order->rank_at)
        return order->rank_at[position];
    int node = sparse_layout_node_at(&order->blocks, position);
    int member = position - sparse_node_start(&order->blocks, node);
    const struct cycle *cycle = order->cycles;
    while (node < cycle->node || node >= cycle->node + cycle->nodes ||
           member >= cycle->member + cycle->members)
        cycle++;
    int round = (member - cycle->member) / cycle->block;
    int turn = round * cycle->nodes + node - cycle->node;
    return cycle->rank + turn * cycle->block + (member - cycle->member) % cycle->block;
}

static int position_by_cycles(const struct sparse_order *order, int rank)
{
    const struct cycle *cycle = order->cycles;
    cycle += last_at_most(&cycle->rank, sizeof *cycle, order->cycle_count, rank);
    int turn = (rank - cycle->rank) / cycle->block, round = turn / cycle->nodes;
    return sparse_node_start(&order->blocks, cycle->node + turn % cycle->nodes) + cycle->member +
           round * cycle->block + (rank - cycle->rank) % cycle->block;
}

static int position_by_tables(const struct sparse_order *order, int rank)
{
    int node = node_index_bytes(&order->blocks) == sizeof(uint16_t)
                   ? ((const uint16_t *)order->node_of)[rank]
                   : (int)((const uint32_t *)order->node_of)[rank];
    int start = sparse_node_start(&order->blocks, node);
    return start + last_at_most(order->rank_at + start, sizeof(int),
                                sparse_node_size(&order->blocks, node), rank);
}

int sparse_layout_position(const struct sparse_layout *layout, int rank)
{
    const struct sparse_order *order = layout->order;
    int position = !order           ? rank
                   : order->rank_at ? position_by_tables(order, rank)
                                    : position_by_cycles(order, rank);
    return position - layout->offset;
}
