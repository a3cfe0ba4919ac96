/* Layouts against a plain sort of the ranks, and the memory that regular ones take. */
#include "topology/layout.h"

#include <stdio.h>
#include <stdlib.h>

enum { MOST_RANKS = 1 << 20, SMALL_BYTES = 1024 };

static uint32_t ids[MOST_RANKS];
static int first_rank[MOST_RANKS], sorted[MOST_RANKS];

static int by_node(const void *left, const void *right)
{
    int a = *(const int *)left, b = *(const int *)right;
    return ids[a] == ids[b] ? a - b : first_rank[ids[a]] - first_rank[ids[b]];
}

/* The node holds the sorted ranks from `start` up to `end`. */
static bool has_node(const struct sparse_layout *layout, int node, int start, int end)
{
    struct sparse_layout alone = sparse_layout_of_node(layout, node);
    bool listed = false;
    for (int i = 0; i < layout->size_count; i++)
        listed = listed || layout->sizes[i] == end - start;
    bool right = listed && sparse_node_start(layout, node) == start &&
                 sparse_node_size(layout, node) == end - start &&
                 layout->largest_node >= end - start && alone.ranks == end - start;
    for (int position = start; right && position < end; position++) {
        int rank = sorted[position], member = position - start;
        right = sparse_layout_rank(layout, position) == rank &&
                sparse_layout_position(layout, rank) == position &&
                sparse_layout_node_at(layout, position) == node &&
                sparse_layout_rank(&alone, member) == rank &&
                sparse_layout_position(&alone, rank) == member &&
                sparse_layout_node_at(&alone, member) == 0;
    }
    return right;
}

static bool is_right(int ranks, uint32_t id_limit, size_t most_bytes)
{
    struct sparse_layout layout;
    for (int rank = ranks; rank-- > 0;)
        first_rank[ids[rank]] = sorted[rank] = rank;
    qsort(sorted, ranks, sizeof *sorted, by_node);
    if (!sparse_layout_build(&layout, ids, ranks, id_limit))
        return false;
    bool right = sparse_layout_memory(&layout) <= most_bytes, consecutive = true;
    int node = 0;
    for (int start = 0, end = 0; right && start < ranks; start = end) {
        for (; end < ranks && ids[sorted[end]] == ids[sorted[start]]; end++)
            consecutive = consecutive && sorted[end] == end;
        right = node < layout.nodes && has_node(&layout, node++, start, end);
    }
    right = right && node == layout.nodes && sparse_node_start(&layout, node) == ranks &&
            sparse_layout_consecutive(&layout) == consecutive;
    sparse_layout_free(&layout);
    return right;
}

/* Deals out `block` ranks at a time to the nodes that have a free slot. Each third of the nodes has
 * its own number of slots. */
static bool deal(int ranks, int nodes, const int slots[3], int block, size_t most_bytes)
{
    for (int rank = 0, used = 0; rank < ranks; used += block)
        for (int node = 0; node < nodes; node++)
            for (int slot = used; slot < used + block && slot < slots[3 * node / nodes]; slot++)
                if (rank < ranks)
                    ids[rank++] = nodes - 1 - node;
    return is_right(ranks, nodes, most_bytes);
}

static bool every_placement_of_seven(void)
{
    bool right = true;
    for (int code = 0; right && code < 1 << 14; code++) {
        for (int rank = 0; rank < 7; rank++)
            ids[rank] = code >> 2 * rank & 3;
        right = is_right(7, 4, SMALL_BYTES);
    }
    return right;
}

/* From nearly regular to random, so on both sides of the change from cycles to tables. */
static bool disturbed_placements(void)
{
    bool right = true;
    unsigned seed = 1;
    for (int trial = 0; right && trial < 5000; trial++) {
        int ranks = 1 + rand_r(&seed) % 200, nodes = 1 + trial % 13, block = 1 + trial % 5;
        for (int rank = 0; rank < ranks; rank++)
            ids[rank] = rank / block % nodes;
        for (int changes = trial % 12; changes > 0; changes--)
            ids[rand_r(&seed) % ranks] = rand_r(&seed) % nodes;
        right = is_right(ranks, nodes, SMALL_BYTES + 8 * ranks);
    }
    return right;
}

static bool regular_placements(void)
{
    static const int slots[][3] = {{96, 96, 96}, {128, 96, 64}, {64, 128, 96}};
    static const int blocks[] = {128, 1, 8};
    enum { NODES = 1500, RANKS = 96 * NODES };
    bool right = true;
    for (int i = 0; i < 3 * 3; i++)
        right = right && deal(RANKS, NODES, slots[i / 3], blocks[i % 3], SMALL_BYTES) &&
                deal(RANKS - 1001, NODES, slots[i / 3], blocks[i % 3], SMALL_BYTES);
    return right && deal(MOST_RANKS, 8192, (int[]){128, 128, 128}, 1, SMALL_BYTES);
}

static bool report(bool passed, const char *what)
{
    printf("%s %s\n", passed ? "ok" : "not ok", what);
    return passed;
}

int main(void)
{
    bool passed = report(every_placement_of_seven(), "every placement of seven ranks");
    passed &= report(disturbed_placements(), "disturbed placements");
    passed &= report(regular_placements(), "regular placements take at most 1 KiB");
    return !passed;
}
