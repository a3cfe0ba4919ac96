#include "topology/neighbors.h"

void sparse_cartesian_neighbors(int dimensions, const int *sizes, const int *periodic, int rank,
                                int *ranks)
{
    for (int dimension = dimensions, stride = 1; dimension-- > 0; stride *= sizes[dimension]) {
        int size = sizes[dimension], here = rank / stride % size;
        for (int side = 0; side < 2; side++) {
            int step = side ? 1 : -1, there = sparse_around(here, step, size);
            ranks[2 * dimension + side] =
                there == here + step || periodic[dimension] ? rank + (there - here) * stride : -1;
        }
    }
}

int sparse_edge_order(const void *left, const void *right)
{
    const struct sparse_edge *a = left, *b = right;
    return a->source != b->source   ? a->source - b->source
           : a->target != b->target ? a->target - b->target
                                    : a->number - b->number;
}

struct sparse_route sparse_widest_route(const struct sparse_links *links)
{
    return (struct sparse_route){links->overlay == SPARSE_RING_TREE ? SPARSE_BY_TREE
                                                                    : SPARSE_BY_DIGITS,
                                 links->layout->nodes, links->radix};
}

/* The rail depends on the source alone, so that a block for several ranks of a node takes one way.
 * Where every rank carries a rail, that is the source's own. */
int sparse_path_of(const struct sparse_links *links, int most_rails, struct sparse_edge edge,
                   struct sparse_path *path)
{
    const struct sparse_layout *layout = links->layout;
    struct sparse_route route = sparse_widest_route(links);
    int first = sparse_layout_node_at(layout, edge.source), node = first;
    int last = sparse_layout_node_at(layout, edge.target), phases = sparse_route_phases(route);
    int *at = path->positions;
    *at = edge.source;
    for (int phase = 0; phase < phases; phase++, at += 2) {
        int next = sparse_route_node(route, phase + 1, first, last);
        at[1] = at[2] = at[0];
        if (next == node)
            continue;
        int rail = path->rails[phase] = (edge.source - sparse_node_start(layout, first)) %
                                        sparse_smaller(most_rails, sparse_rails(links, node, next));
        at[1] = sparse_node_start(layout, node) + sparse_carrier(links, node, next, rail);
        at[2] = sparse_node_start(layout, next) + sparse_carrier(links, next, node, rail);
        node = next;
    }
    at[1] = edge.target;
    return 2 * phases + 1;
}
