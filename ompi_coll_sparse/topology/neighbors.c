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

/* A source takes a rail of its own if there are enough for all. Else it takes the sum of its
 * digits, which spreads ranks a fixed stride apart, as on the face of a grid. */
static int rail_of_source(const struct sparse_links *links, int node, int peer, int index,
                          int rails)
{
    int sum = 0;
    for (int rail = 0; rails >= sparse_node_size(links->layout, node) && rail < rails; rail++)
        if (sparse_carrier(links, node, peer, rail) == index)
            return rail;
    for (; rails > 1 && index > 0; index /= rails)
        sum += index % rails;
    return sum % rails;
}

/* The rail depends on the source alone, so that a block for several ranks of a node takes one way.
 */
int sparse_path_of(const struct sparse_links *links, int most_rails, struct sparse_edge edge,
                   enum sparse_path_kind kind, struct sparse_path *path)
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
        int rails = kind == SPARSE_FOR_LARGE ? sparse_rails_with_spares(links, node, next)
                                             : sparse_rails(links, node, next);
        int rail = path->rails[phase] =
            rail_of_source(links, node, next, edge.source - sparse_node_start(layout, first),
                           sparse_smaller(most_rails, rails));
        at[1] = sparse_node_start(layout, node) + sparse_carrier(links, node, next, rail);
        at[2] = sparse_node_start(layout, next) + sparse_carrier(links, next, node, rail);
        node = next;
    }
    at[1] = edge.target;
    return 2 * phases + 1;
}
