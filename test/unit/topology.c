/* Layouts, overlays and routes against their definitions. */
#include "topology/layout.h"
#include "topology/route.h"
#include "topology/tree.h"

#include <stdio.h>
#include <stdlib.h>

static bool all_well = true;

static void report(bool passed, const char *what)
{
    printf("%s %s\n", passed ? "ok" : "not ok", what);
    all_well = all_well && passed;
}

static bool groups_stably(int ranks, uint32_t nodes, bool in_blocks)
{
    uint32_t *ids = malloc(ranks * sizeof *ids);
    for (int rank = 0; rank < ranks; rank++)
        ids[rank] = in_blocks ? nodes - 1 - (uint32_t)((uint64_t)rank * nodes / ranks)
                              : rank * 2654435761U % nodes;
    struct sparse_layout layout;
    bool right = sparse_layout_build(&layout, ids, ranks, nodes) &&
                 sparse_layout_consecutive(&layout) == in_blocks &&
                 sparse_node_start(&layout, layout.nodes) == ranks;
    for (int position = 0; right && position < ranks; position++) {
        int rank = sparse_layout_rank(&layout, position),
            node = sparse_layout_node_at(&layout, position);
        int start = sparse_node_start(&layout, node);
        right = sparse_layout_position(&layout, rank) == position;
        if (position > 0) {
            int before = sparse_layout_rank(
                &layout, position > start ? position - 1 : sparse_node_start(&layout, node - 1));
            right = right && before < rank && (ids[before] == ids[rank]) == (position > start);
        }
    }
    right = right && (nodes > UINT16_MAX || sparse_layout_memory(&layout) <= 8 * (size_t)ranks);
    sparse_layout_free(&layout);
    free(ids);
    return right;
}

static int links(enum sparse_overlay overlay, int nodes)
{
    int count = 0;
    for (int a = 0; a < nodes; a++)
        for (int b = 0; b < a; b++)
            count += sparse_overlay_linked(overlay, nodes, a, b);
    return count;
}

/* All traffic arrives over the overlay, and no node sees more than the route says. */
static bool routes(enum sparse_route_kind kind, enum sparse_overlay overlay, int nodes)
{
    struct sparse_route route = {kind, nodes};
    uint64_t *arrivals = calloc(nodes, sizeof *arrivals);
    bool right = true;
    for (int pair = 0; pair < nodes * nodes; pair++) {
        int node = pair / nodes, target = pair % nodes;
        arrivals[node]++;
        for (int phase = 0; phase < sparse_route_phases(route); phase++) {
            int next = sparse_route_hop(route, phase, node, target);
            right = right && (next == node || sparse_overlay_linked(overlay, nodes, node, next));
            arrivals[next] += next != node;
            node = next;
        }
        right = right && node == target;
    }
    for (int node = 0; node < nodes; node++)
        right = right && arrivals[node] <= sparse_route_load(route);
    free(arrivals);
    return right;
}

int main(void)
{
    report(groups_stably(100000, 777, true) && groups_stably(100000, 777, false),
           "ranks are grouped stably");
    report(groups_stably(300000, 100003, false), "more nodes than 16 bits can count");
    report(links(SPARSE_CIRCULANT, 16) == 56 && links(SPARSE_CIRCULANT, 64) == 352 &&
               links(SPARSE_CIRCULANT, 1000) == 10000,
           "links of the circulant");
    report(links(SPARSE_RING_TREE, 16) == 23 && links(SPARSE_RING_TREE, 64) == 95 &&
               links(SPARSE_RING_TREE, 1000) == 1499,
           "links of the ring and tree");
    bool right = true;
    for (int nodes = 2; nodes <= 140; nodes++)
        right = right && routes(SPARSE_BY_SKIPS, SPARSE_CIRCULANT, nodes) &&
                routes(SPARSE_BY_DOUBLING, SPARSE_CIRCULANT, nodes) &&
                routes(SPARSE_BY_RING, SPARSE_RING_TREE, nodes) &&
                routes(SPARSE_BY_TREE, SPARSE_RING_TREE, nodes) &&
                routes(SPARSE_DIRECTLY, SPARSE_MESH, nodes);
    report(right, "routes arrive within their load");
    return !all_well;
}
