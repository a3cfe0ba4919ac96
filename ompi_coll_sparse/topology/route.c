#include "topology/route.h"

#include "topology/tree.h"

#include <stdlib.h>

int sparse_route_phases(struct sparse_route route)
{
    int phases = 0;
    switch (route.kind) {
    case SPARSE_BY_SKIPS:
        while (sparse_below_skip(1 << phases) < route.nodes / 2)
            phases++;
        return phases;
    case SPARSE_BY_DOUBLING:
        return sparse_log2(route.nodes);
    case SPARSE_BY_RING:
        return route.nodes / 2;
    case SPARSE_BY_TREE:
        return 2 * sparse_log2(route.nodes);
    default:
        return 1;
    }
}

static bool rises(struct sparse_route route, int phase)
{
    return phase < sparse_log2(route.nodes);
}

static int skip_in(struct sparse_route route, int phase)
{
    if (route.kind == SPARSE_BY_RING)
        return 1;
    if (route.kind == SPARSE_BY_DOUBLING || (route.kind == SPARSE_BY_TREE && rises(route, phase)))
        return 1 << phase;
    return 1 << (sparse_route_phases(route) - 1 - phase);
}

int sparse_route_hop(struct sparse_route route, int phase, int node, int target)
{
    if (route.kind == SPARSE_DIRECTLY)
        return target;
    int skip = skip_in(route, phase);
    if (route.kind == SPARSE_BY_TREE) {
        if (rises(route, phase))
            return (node & -node) == skip && target / skip != node / skip ? node - skip : node;
        return node % (2 * skip) == 0 && target / skip == node / skip + 1 ? node + skip : node;
    }
    int distance = sparse_around(target, -node, route.nodes);
    if (route.kind == SPARSE_BY_DOUBLING)
        return distance & skip ? sparse_around(node, skip, route.nodes) : node;
    if (distance > route.nodes / 2)
        distance -= route.nodes;
    if (abs(distance) <= sparse_below_skip(skip))
        return node;
    return sparse_around(node, distance > 0 ? skip : -skip, route.nodes);
}

int sparse_route_peers(struct sparse_route route, int phase, int node, int direction, int *peers)
{
    if (route.kind == SPARSE_DIRECTLY) {
        for (int step = 1; step < route.nodes; step++)
            peers[step - 1] = sparse_around(node, direction * step, route.nodes);
        return route.nodes - 1;
    }
    int skip = skip_in(route, phase);
    if (route.kind == SPARSE_BY_TREE) {
        bool as_child = rises(route, phase) == (direction > 0);
        peers[0] = as_child ? node - skip : node + skip;
        return as_child ? (node & -node) == skip : node % (2 * skip) == 0 && peers[0] < route.nodes;
    }
    peers[0] = sparse_around(node, direction * skip, route.nodes);
    peers[1] = sparse_around(node, -direction * skip, route.nodes);
    return peers[0] == peers[1] || route.kind == SPARSE_BY_DOUBLING ? 1 : 2;
}

int sparse_route_most_peers(struct sparse_route route)
{
    return route.kind == SPARSE_DIRECTLY && route.nodes > 2 ? route.nodes : 2;
}

uint64_t sparse_route_load(struct sparse_route route)
{
    uint64_t nodes = route.nodes;
    switch (route.kind) {
    case SPARSE_BY_SKIPS: /* no path takes two successive skips */
        return nodes * (1 + (sparse_route_phases(route) + 1) / 2);
    case SPARSE_BY_DOUBLING: /* at most half of the distances have any one bit */
        return nodes + nodes * sparse_route_phases(route) / 2;
    case SPARSE_BY_RING:
        return nodes + nodes * nodes / 4;
    case SPARSE_BY_TREE:
        return nodes * nodes;
    default:
        return 2 * nodes;
    }
}
