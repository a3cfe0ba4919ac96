/* Layouts, overlays and routes against their definitions. */
#include "topology/domains.h"
#include "topology/overlay.h"
#include "topology/route.h"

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

static int count_links(enum sparse_overlay overlay, int nodes)
{
    struct sparse_layout layout = sparse_layout_flat(nodes);
    struct sparse_links links = sparse_links_of(overlay, &layout, 0);
    int count = 0;
    for (int a = 0; a < nodes; a++)
        for (int b = 0; b < a; b++)
            count += sparse_linked(&links, a, b);
    return count;
}

/* All traffic arrives, and keeps to the overlay. */
static bool routes(enum sparse_route_kind kind, enum sparse_overlay overlay, int nodes)
{
    struct sparse_layout layout = sparse_layout_flat(nodes);
    struct sparse_links links = sparse_links_of(overlay, &layout, 0);
    struct sparse_route route = {kind, nodes, links.radix};
    bool right = true;
    for (int pair = 0; pair < nodes * nodes; pair++) {
        int source = pair / nodes, target = pair % nodes, node = source;
        for (int phase = 1; phase <= sparse_route_phases(route); phase++) {
            int next = sparse_route_node(route, phase, source, target);
            right = right && (next == node || sparse_linked(&links, node, next));
            node = next;
        }
        right = right && node == target;
    }
    return right;
}

enum { LARGEST_NODE = 64 };

static struct sparse_layout nodes_of(int nodes, int fewest, int most)
{
    uint32_t *ids = calloc((size_t)nodes * most, sizeof *ids);
    struct sparse_layout layout;
    int ranks = 0;
    for (int node = 0; node < nodes; node++)
        for (int count = fewest + node * 7 % (most - fewest + 1); count > 0; count--)
            ids[ranks++] = node;
    sparse_layout_build(&layout, ids, ranks, nodes);
    free(ids);
    return layout;
}

/* Returns the links of `spread` without the spare rails, or -1 if a rank carries too many, or not
 * those of MPI_Init. */
static int spread_links(int nodes, int fewest, int most, int max_peers)
{
    struct sparse_layout layout = nodes_of(nodes, fewest, most);
    struct sparse_links links = sparse_links_of(SPARSE_SPREAD, &layout, max_peers);
    bool right = links.fits || max_peers;
    int ends = 0;
    for (int node = 0; node < nodes; node++) {
        int carried[LARGEST_NODE] = {0}, parent = node & (node - 1);
        for (int peer = 0; peer < nodes; peer++) {
            if (!sparse_linked(&links, node, peer))
                continue;
            ends += sparse_rails(&links, node, peer);
            for (int rail = 0; rail < sparse_rails_with_spares(&links, node, peer); rail++) {
                int carrier = sparse_carrier(&links, node, peer, rail);
                right = right && carrier < sparse_node_size(&layout, node) &&
                        (++carried[carrier] <= links.max_peers || !links.fits);
            }
        }
        right = right && (node == 0 || (sparse_linked(&links, node, parent) &&
                                        !sparse_carrier(&links, node, parent, 0) &&
                                        !sparse_carrier(&links, parent, node, 0)));
    }
    sparse_layout_free(&layout);
    return right ? ends / 2 : -1;
}

/* `own` and `unused` are lists of processors. */
static bool finds_spare(const char *machine, const char *own, const char *unused, int ranks,
                        const char *expected, bool to_itself)
{
    hwloc_topology_t topology;
    hwloc_cpuset_t sets[4];
    const char *lists[] = {own, unused, expected, ""};
    for (int i = 0; i < 4; i++)
        hwloc_bitmap_list_sscanf(sets[i] = hwloc_bitmap_alloc(), lists[i]);
    hwloc_topology_init(&topology);
    hwloc_topology_set_synthetic(topology, machine);
    hwloc_topology_load(topology);
    bool right = sparse_spare_cpus(topology, sets[0], sets[1], ranks, sets[3]) == to_itself &&
                 hwloc_bitmap_isequal(sets[2], sets[3]);
    for (int i = 0; i < 4; i++)
        hwloc_bitmap_free(sets[i]);
    hwloc_topology_destroy(topology);
    return right;
}

int main(void)
{
    report(groups_stably(100000, 777, true) && groups_stably(100000, 777, false),
           "ranks are grouped stably");
    report(groups_stably(300000, 100003, false), "more nodes than 16 bits can count");
    report(count_links(SPARSE_CIRCULANT, 16) == 56 && count_links(SPARSE_CIRCULANT, 64) == 352 &&
               count_links(SPARSE_CIRCULANT, 1000) == 10000,
           "links of the circulant");
    report(count_links(SPARSE_RING_TREE, 16) == 23 && count_links(SPARSE_RING_TREE, 64) == 95 &&
               count_links(SPARSE_RING_TREE, 1000) == 1499,
           "links of the ring and tree");
    report(spread_links(16, 4, 4, 0) == 120 && spread_links(2, 8, 8, 0) == 8 &&
               spread_links(2, 2, 2, 0) == 4 && spread_links(2, 4, 4, 0) == 8 &&
               spread_links(16, 1, 1, 0) == 120 && spread_links(1000, 64, 64, 0) == 1000 * 999 / 2,
           "spread links every pair while it can");
    bool right = true;
    for (int nodes = 2; nodes <= 140; nodes++)
        for (int max_peers = 0; max_peers <= 12; max_peers++)
            right = right && spread_links(nodes, 1 + max_peers % 3, 3 + nodes % 9, max_peers) > 0;
    for (int nodes = 2; nodes <= 7; nodes++)
        for (int max_peers = 0; max_peers <= 12; max_peers++)
            for (int sizes = 0; sizes < 8 * 4; sizes++)
                right = right && spread_links(nodes, 1 + sizes / 4, 1 + sizes / 4 + sizes % 4,
                                              max_peers) > 0;
    for (int nodes = 2; nodes <= 300; nodes += 1 + nodes / 4)
        for (int ranks = 9; ranks <= LARGEST_NODE - 3; ranks += 13)
            right = right && spread_links(nodes, ranks, ranks + nodes % 4, nodes % 3 * 9) > 0;
    report(right, "no rank carries more than max_peers, spare rails included");
    right = true;
    for (int nodes = 2; nodes <= 140; nodes++)
        right = right && routes(SPARSE_BY_DIGITS, SPARSE_SPREAD, nodes) &&
                routes(SPARSE_BY_DIGITS, SPARSE_CIRCULANT, nodes) &&
                routes(SPARSE_BY_RING, SPARSE_RING_TREE, nodes) &&
                routes(SPARSE_BY_TREE, SPARSE_RING_TREE, nodes) &&
                routes(SPARSE_BY_DIGITS, SPARSE_MESH, nodes);
    report(right, "routes arrive along the overlay");
    report(finds_spare("pack:2 core:4 pu:1", "4", "2-3,6-7", 4, "6-7", true) &&
               finds_spare("pack:2 core:4 pu:1", "0", "4-7", 4, "4-7", true) &&
               finds_spare("pack:1 core:2 pu:2", "2", "1,3", 2, "3", true) &&
               finds_spare("pack:1 core:2 pu:2", "2-3", "", 2, "3", false) &&
               finds_spare("pack:1 core:8 pu:1", "5", "7", 7, "5", false) &&
               finds_spare("pack:1 core:8 pu:1", "0-7", "", 2, "0-7", false),
           "a helper thread gets the nearest spare processors");
    return !all_well;
}
