#include "plan/compositions/bundles.h"

#include <stdlib.h>

static int group_count(const struct sparse_router *router)
{
    return (router->h->problem->layout->largest_node - 1) / router->group + 1;
}

size_t sparse_router_passes(const struct sparse_router *router)
{
    size_t groups = group_count(router);
    return sparse_divide_up(router->route.nodes / 2, router->distances) * groups * groups;
}

size_t sparse_router_pass(const struct sparse_router *router, int a, int b)
{
    const struct sparse_layout *layout = router->h->problem->layout;
    int low = sparse_smaller(a, b), high = sparse_larger(a, b);
    int low_node = sparse_layout_node_at(layout, low),
        high_node = sparse_layout_node_at(layout, high);
    int distance = sparse_smaller(high_node - low_node, layout->nodes - (high_node - low_node));
    size_t groups = group_count(router);
    size_t pass = (size_t)((distance - 1) / router->distances) * groups +
                  (high - sparse_node_start(layout, high_node)) / router->group;
    return pass * groups + (low - sparse_node_start(layout, low_node)) / router->group;
}

/* The ranks of `node` that take part for its pair with `other`. Returns their number. */
static int group_on(const struct sparse_traffic *segment, int node, int other, int *first)
{
    const struct sparse_layout *layout = segment->builder->problem->layout;
    int size = sparse_node_size(layout, node), group = segment->router->group;
    int skipped =
        sparse_smaller((node < other ? segment->low_group : segment->high_group) * group, size);
    *first = sparse_node_start(layout, node) + skipped;
    return sparse_smaller(group, size - skipped);
}

struct sparse_row sparse_pieces_of(const struct sparse_traffic *segment,
                                   const struct sparse_bundle *bundle)
{
    const struct sparse_router *router = segment->router;
    struct sparse_block *pieces = sparse_temporary(segment->builder, bundle->count, sizeof *pieces);
    router->measure(router, bundle->source, bundle->first, bundle->count, pieces);
    struct sparse_ref at = bundle->data.at;
    for (int i = 0; i < bundle->count; i++) {
        pieces[i].at = bundle->packed ? at : router->outgoing(router, bundle->first + i).at;
        pieces[i] = sparse_window(pieces[i], segment->window, router->piece);
        if (bundle->packed)
            pieces[i].at = at;
        at = sparse_plus(at, pieces[i].bytes);
    }
    return sparse_whole_row(pieces, bundle->count);
}

static int in_order(const void *left, const void *right)
{
    const struct sparse_bundle *a = left, *b = right;
    if (a->order != b->order)
        return a->order < b->order ? -1 : 1;
    return a->source != b->source ? a->source - b->source : a->first - b->first;
}

void sparse_sort_bundles(struct sparse_bundles list)
{
    if (list.count > 1)
        qsort(list.bundles, list.count, sizeof *list.bundles, in_order);
}

struct sparse_bundles sparse_room_for_bundles(const struct sparse_traffic *segment, size_t room)
{
    return (struct sparse_bundles){
        sparse_temporary(segment->builder, room, sizeof(struct sparse_bundle)), 0};
}

/* Each source keeps to the rails that it carries, so that it can send its own. */
static void assign_link(const struct sparse_traffic *segment, struct sparse_bundle *bundle,
                        int peer)
{
    const struct sparse_builder *builder = segment->builder;
    bool delegated = sparse_is_delegated(&segment->router->nodes);
    int rails = delegated ? 1
                          : sparse_smaller(segment->router->rails,
                                           sparse_rails(&builder->links, builder->node, peer));
    bundle->peer = peer;
    bundle->rail = sparse_rail_from(&builder->links, bundle->source_node, bundle->target_node,
                                    bundle->source - sparse_node_start(builder->problem->layout,
                                                                       bundle->source_node),
                                    bundle->share) %
                   rails;
    bundle->carrier =
        delegated ? 0 : sparse_carrier(&builder->links, builder->node, peer, bundle->rail);
}

static void add_bundle(struct sparse_traffic *segment, struct sparse_bundle bundle, int peer)
{
    if (peer >= 0)
        assign_link(segment, &bundle, peer);
    bundle.holder = peer >= 0 ? bundle.carrier : bundle.source - segment->builder->node_start;
    if (segment->here.count == segment->room) {
        struct sparse_bundles larger =
            sparse_room_for_bundles(segment, segment->room = 2 * segment->room + 16);
        for (; larger.count < segment->here.count; larger.count++)
            larger.bundles[larger.count] = segment->here.bundles[larger.count];
        segment->here = larger;
    }
    segment->here.bundles[segment->here.count++] = bundle;
}

/* Adds the bundles from one node to another, which have come from `peer`; or start here, if -1. */
static void add_bundles(struct sparse_traffic *segment, int source_node, int target_node, int peer)
{
    const struct sparse_layout *layout = segment->builder->problem->layout;
    int first_source, sources = group_on(segment, source_node, target_node, &first_source);
    int first, count = group_on(segment, target_node, source_node, &first);
    int start = sparse_node_start(layout, target_node),
        size = sparse_node_size(layout, target_node);
    int shares = segment->router->rails_of_source;
    for (int share = 0; share < shares; share++) {
        int from = sparse_larger(first, start + sparse_share_start(size, shares, share));
        int to = sparse_smaller(first + count, start + sparse_share_start(size, shares, share + 1));
        for (int i = 0; from < to && i < sources; i++)
            add_bundle(segment,
                       (struct sparse_bundle){first_source + i, source_node, target_node, from,
                                              to - from, share, .packed = peer >= 0},
                       peer);
    }
}

void sparse_add_arrivals(struct sparse_traffic *segment, int phases)
{
    struct sparse_route route = segment->router->route;
    int node = segment->builder->node, nodes = route.nodes;
    for (int number = 2 * segment->nearest; number <= 2 * segment->farthest + 1; number++) {
        int distance = number % 2 ? nodes - number / 2 : number / 2;
        bool one_source = phases == 0 || sparse_route_is_symmetric(route);
        int first =
            !one_source
                ? 0
                : sparse_around(node, -sparse_route_node(route, phases, 0, distance), nodes);
        if (number % 2 && 2 * distance == nodes)
            continue;
        for (int source = first; source < (one_source ? first + 1 : nodes); source++) {
            int target = sparse_around(source, distance, nodes);
            int before = phases ? sparse_route_node(route, phases - 1, source, target) : -1;
            if (before != node && sparse_route_node(route, phases, source, target) == node)
                add_bundles(segment, source, target, before);
        }
    }
}

struct sparse_bundles sparse_take_departures(struct sparse_traffic *segment, int phase)
{
    struct sparse_bundles leaving = sparse_room_for_bundles(segment, segment->here.count);
    int me = segment->builder->me;
    size_t kept = 0;
    for (size_t i = 0; i < segment->here.count; i++) {
        struct sparse_bundle bundle = segment->here.bundles[i];
        int next = sparse_route_node(segment->router->route, phase + 1, bundle.source_node,
                                     bundle.target_node);
        if (next == segment->builder->node) {
            segment->here.bundles[kept++] = bundle;
            continue;
        }
        assign_link(segment, &bundle, next);
        if (bundle.holder == me || bundle.carrier == me)
            leaving.bundles[leaving.count++] = bundle;
    }
    segment->here.count = kept;
    return leaving;
}

struct sparse_traffic sparse_traffic_of(const struct sparse_router *router, size_t pass,
                                        size_t window)
{
    size_t groups = group_count(router);
    struct sparse_traffic segment = {router,
                                     router->h->builder,
                                     window,
                                     .nearest =
                                         (int)(pass / groups / groups) * router->distances + 1,
                                     .low_group = (int)(pass % groups),
                                     .high_group = (int)(pass / groups % groups)};
    segment.farthest =
        sparse_smaller(segment.nearest + router->distances - 1, router->route.nodes / 2);
    sparse_add_arrivals(&segment, 0);
    return segment;
}
