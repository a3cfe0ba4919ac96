#include "topology/route.h"

#include "topology/digits.h"

int sparse_route_phases(struct sparse_route route)
{
    return route.kind == SPARSE_BY_RING   ? route.nodes / 2
           : route.kind == SPARSE_BY_TREE ? 2 * sparse_log2(route.nodes)
                                          : sparse_digit_count(route.nodes, route.radix);
}

static int along_tree(int nodes, int phases, int source, int target)
{
    int height = sparse_log2(nodes);
    int apart = source == target ? 0 : sparse_log2((source ^ target) + 1);
    if (phases <= height) {
        int cleared = sparse_smaller(phases, apart);
        return source >> cleared << cleared;
    }
    int left = sparse_smaller(2 * height - phases, apart);
    return target >> left << left;
}

static int by_digits(struct sparse_route route, int phases, int distance)
{
    if (phases >= sparse_route_phases(route))
        return distance;
    int least = sparse_least_distance(route.nodes, route.radix);
    if (distance >= least + route.nodes)
        distance -= route.nodes;
    struct sparse_digit next = sparse_digit(route.nodes, route.radix, phases);
    int moved = (distance + next.below) % next.stride;
    return (moved < 0 ? moved + next.stride : moved) - next.below;
}

int sparse_route_node(struct sparse_route route, int phases, int source, int target)
{
    int distance = sparse_around(target, -source, route.nodes), moved;
    if (route.kind == SPARSE_BY_TREE)
        return along_tree(route.nodes, phases, source, target);
    if (route.kind == SPARSE_BY_DIGITS)
        moved = by_digits(route, phases, distance);
    else if (distance <= route.nodes / 2)
        moved = sparse_smaller(phases, distance);
    else
        moved = -sparse_smaller(phases, route.nodes - distance);
    return sparse_around(source, moved, route.nodes);
}
