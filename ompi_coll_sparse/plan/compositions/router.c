/* The unit that travels is a bundle: one source's pieces for a group of ranks on one node. In each
 * phase of the route, bundles go to the ranks that carry their next links, and over those. At the
 * end, each rank gets its pieces from the carriers that hold them. */
#include "plan/compositions/router.h"

#include <stdlib.h>

struct bundle {
    int source, source_node, target_node;
    int first, count;        /* the positions of its targets */
    int holder;              /* on this node */
    int peer, rail, carrier; /* of the link that it takes in this phase */
    long long order;
    bool packed; /* else its pieces are in the source's own buffer */
    struct sparse_block data;
};

struct list {
    struct bundle *bundles;
    size_t count;
};

struct segment {
    const struct sparse_router *router;
    struct sparse_builder *builder;
    size_t window;
    int nearest, farthest;     /* of the distances */
    int low_group, high_group; /* on the lower and on the higher node of a pair */
    struct list here;          /* every bundle on this node, whoever holds it */
    size_t room;
};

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
static int group_on(const struct segment *segment, int node, int other, int *first)
{
    const struct sparse_layout *layout = segment->builder->problem->layout;
    int size = sparse_node_size(layout, node), group = segment->router->group;
    int skipped =
        sparse_smaller((node < other ? segment->low_group : segment->high_group) * group, size);
    *first = sparse_node_start(layout, node) + skipped;
    return sparse_smaller(group, size - skipped);
}

/* The bundle's pieces, where this rank has them or is going to. */
static struct sparse_row pieces_of(const struct segment *segment, const struct bundle *bundle)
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
    const struct bundle *a = left, *b = right;
    if (a->order != b->order)
        return a->order < b->order ? -1 : 1;
    return a->source != b->source ? a->source - b->source : a->target_node - b->target_node;
}

static void sort(struct list list)
{
    if (list.count > 1)
        qsort(list.bundles, list.count, sizeof *list.bundles, in_order);
}

static struct list empty_list(const struct segment *segment, size_t room)
{
    return (struct list){sparse_temporary(segment->builder, room, sizeof(struct bundle)), 0};
}

/* Each source keeps to one rail, so that the rank that carries it can send its own. */
static void assign_link(const struct segment *segment, struct bundle *bundle, int peer)
{
    const struct sparse_builder *builder = segment->builder;
    bool delegated = sparse_is_delegated(&segment->router->nodes);
    int rails = delegated ? 1
                          : sparse_smaller(segment->router->rails,
                                           sparse_rails(&builder->links, builder->node, peer));
    bundle->peer = peer;
    bundle->rail =
        (bundle->source - sparse_node_start(builder->problem->layout, bundle->source_node)) % rails;
    bundle->carrier =
        delegated ? 0 : sparse_carrier(&builder->links, builder->node, peer, bundle->rail);
}

/* Adds the bundles from one node to another, which have come from `peer`; or start here, if -1. */
static void add_bundles(struct segment *segment, int source_node, int target_node, int peer)
{
    struct bundle bundle = {
        .source_node = source_node, .target_node = target_node, .packed = peer >= 0};
    bundle.count = group_on(segment, target_node, source_node, &bundle.first);
    int sources = group_on(segment, source_node, target_node, &bundle.source);
    for (int i = 0; bundle.count > 0 && i < sources; i++, bundle.source++) {
        if (peer >= 0)
            assign_link(segment, &bundle, peer);
        bundle.holder = peer >= 0 ? bundle.carrier : bundle.source - segment->builder->node_start;
        if (segment->here.count == segment->room) {
            struct list larger = empty_list(segment, segment->room = 2 * segment->room + 16);
            for (; larger.count < segment->here.count; larger.count++)
                larger.bundles[larger.count] = segment->here.bundles[larger.count];
            segment->here = larger;
        }
        segment->here.bundles[segment->here.count++] = bundle;
    }
}

/* Adds what is here after so many phases, and was not before. */
static void add_arrivals(struct segment *segment, int phases)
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

/* Takes out the bundles that leave the node in this phase, and returns those that concern us. */
static struct list take_departures(struct segment *segment, int phase)
{
    struct list leaving = empty_list(segment, segment->here.count);
    int me = segment->builder->me;
    size_t kept = 0;
    for (size_t i = 0; i < segment->here.count; i++) {
        struct bundle bundle = segment->here.bundles[i];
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

static void note_held(const struct segment *segment, const struct bundle *bundle)
{
    if (segment->router->holds)
        segment->router->holds(segment->router, bundle->source, bundle->target_node,
                               bundle->data.at);
}

/* Sorts the bundles link by link, and gives scratch to those that are going to arrive here. */
static struct sparse_block *line_up(const struct segment *segment, struct list list, int direction)
{
    const struct sparse_router *router = segment->router;
    struct sparse_block *blocks = sparse_temporary(segment->builder, list.count, sizeof *blocks);
    for (size_t i = 0; i < list.count; i++) {
        struct bundle *bundle = &list.bundles[i];
        int distance = sparse_around(0, direction * (bundle->peer - segment->builder->node),
                                     router->route.nodes);
        bundle->order = (long long)distance * SPARSE_MOST_RAILS + bundle->rail;
    }
    sort(list);
    for (size_t i = 0; i < list.count; i++) {
        const struct bundle *bundle = &list.bundles[i];
        bool arrives = direction < 0 || bundle->holder != segment->builder->me;
        struct bundle sized = *bundle;
        sized.packed = sized.packed || arrives;
        struct sparse_row pieces = pieces_of(segment, &sized);
        blocks[i] = (struct sparse_block){sparse_nowhere(), sparse_row_bytes(pieces)};
        if (bundle->carrier != segment->builder->me)
            blocks[i].bytes = 0;
        else if (!arrives)
            blocks[i] = sparse_packed(&router->node, pieces);
        else if (direction < 0 && bundle->count == 1 &&
                 bundle->first == segment->builder->problem->position)
            blocks[i] = sparse_window(router->incoming(router, bundle->source), segment->window,
                                      router->piece);
    }
    sparse_find_room(&router->node, sparse_whole_row(blocks, (int)list.count));
    for (size_t i = 0; i < list.count; i++) {
        struct bundle *bundle = &list.bundles[i];
        if (bundle->carrier == segment->builder->me) {
            bundle->data = blocks[i];
            bundle->packed = true;
            note_held(segment, bundle);
        }
    }
    return blocks;
}

/* Ranks go round the circle as in sparse_direct_alltoall. */
static void hand_to_carriers(const struct segment *segment, struct list leaving)
{
    const struct sparse_team *node = &segment->router->node;
    struct list moving = empty_list(segment, leaving.count);
    for (size_t i = 0; i < leaving.count; i++) {
        struct bundle bundle = leaving.bundles[i];
        bundle.order = sparse_around(bundle.carrier, -bundle.holder, node->size);
        if (bundle.order)
            moving.bundles[moving.count++] = bundle;
    }
    sort(moving);
    for (const struct bundle *bundle = moving.bundles; bundle < moving.bundles + moving.count;
         bundle++) {
        if (bundle->holder == node->me)
            sparse_send_row(node, bundle->carrier, pieces_of(segment, bundle));
        else
            sparse_receive_row(node, bundle->holder, pieces_of(segment, bundle), NULL);
    }
    sparse_exchange(node);
}

static void queue_on_links(const struct segment *segment, struct list list,
                           struct sparse_block *blocks, bool sending)
{
    struct sparse_team nodes = segment->router->nodes;
    for (size_t first = 0, end = 0; first < list.count; first = end) {
        const struct bundle *bundle = &list.bundles[first];
        while (end < list.count && list.bundles[end].order == bundle->order)
            end++;
        struct sparse_row row = sparse_whole_row(blocks + first, (int)(end - first));
        nodes.first_rail = bundle->rail;
        if (sending)
            sparse_send_row(&nodes, bundle->peer, row);
        else
            sparse_receive_row(&nodes, bundle->peer, row, NULL);
    }
}

static void start_phase(struct segment *segment, int phase)
{
    struct list leaving = take_departures(segment, phase);
    struct sparse_block *blocks = line_up(segment, leaving, 1);
    hand_to_carriers(segment, leaving);
    queue_on_links(segment, leaving, blocks, true);

    size_t first = segment->here.count;
    add_arrivals(segment, phase + 1);
    /* Ours come first. */
    struct list ours = {segment->here.bundles + first, 0};
    for (size_t i = first; i < segment->here.count; i++) {
        struct bundle bundle = segment->here.bundles[i];
        if (bundle.carrier == segment->builder->me) {
            segment->here.bundles[i] = ours.bundles[ours.count];
            ours.bundles[ours.count++] = bundle;
        }
    }
    queue_on_links(segment, ours, line_up(segment, ours, -1), false);
    sparse_exchange_start(&segment->router->nodes);
}

/* This rank's pieces for `target`, out of the bundles that it holds. */
static struct sparse_row column_of(const struct segment *segment, struct list held,
                                   const struct sparse_row *pieces, int target)
{
    struct sparse_block *column = sparse_temporary(segment->builder, held.count, sizeof *column);
    int count = 0;
    for (size_t i = 0; i < held.count; i++)
        if (target >= held.bundles[i].first &&
            target < held.bundles[i].first + held.bundles[i].count)
            column[count++] = pieces[i].blocks[target - held.bundles[i].first];
    return sparse_whole_row(column, count);
}

static void deliver(const struct segment *segment)
{
    const struct sparse_router *router = segment->router;
    const struct sparse_team *node = &router->node;
    int position = segment->builder->problem->position;
    struct list here = segment->here, held = {here.bundles, 0};
    for (size_t i = 0; i < here.count; i++)
        here.bundles[i].order = sparse_around(node->me, -here.bundles[i].holder, node->size);
    sort(here);
    struct sparse_row *pieces = sparse_temporary(segment->builder, here.count, sizeof *pieces);
    for (; held.count < here.count && here.bundles[held.count].order == 0; held.count++)
        pieces[held.count] = pieces_of(segment, &here.bundles[held.count]);
    for (int step = 1; held.count > 0 && step < node->size; step++) {
        int member = sparse_around(node->me, step, node->size);
        sparse_send_row(node, member,
                        column_of(segment, held, pieces, segment->builder->node_start + member));
    }
    struct sparse_block *places = sparse_temporary(segment->builder, here.count, sizeof *places);
    for (size_t first = 0, i = 0; first < here.count; first = i) {
        struct sparse_row row = {places + first, (int)(here.count - first), 0, 0};
        for (; i < here.count && here.bundles[i].holder == here.bundles[first].holder; i++) {
            const struct bundle *bundle = &here.bundles[i];
            if (position < bundle->first || position >= bundle->first + bundle->count)
                continue;
            struct sparse_block place = sparse_window(router->incoming(router, bundle->source),
                                                      segment->window, router->piece);
            if (i < held.count)
                sparse_then_deliver(node, sparse_store(place.at),
                                    pieces[i].blocks[position - bundle->first].at, place.bytes);
            else
                row.blocks[row.count++] = place;
        }
        sparse_receive_row(node, here.bundles[first].holder, row, NULL);
    }
    sparse_exchange(node);
}

/* In place, what arrives would overwrite pieces that have yet to leave. */
static void set_own_aside(const struct segment *segment)
{
    const struct sparse_team *node = &segment->router->node;
    for (size_t i = 0; i < segment->here.count; i++) {
        struct bundle *bundle = &segment->here.bundles[i];
        if (bundle->holder != node->me)
            continue;
        struct sparse_block data = sparse_packed(node, pieces_of(segment, bundle));
        if (data.at.space < SPARSE_ADDRESS)
            data.at = sparse_apart_from(node, data.at, data.at, data.bytes);
        bundle->data = data;
        bundle->packed = true;
    }
}

void sparse_route_segment(const struct sparse_router *router, size_t pass, size_t window,
                          size_t index)
{
    size_t groups = group_count(router);
    struct segment segment = {router,
                              router->h->builder,
                              window,
                              .nearest = (int)(pass / groups / groups) * router->distances + 1,
                              .low_group = (int)(pass % groups),
                              .high_group = (int)(pass / groups % groups)};
    segment.farthest =
        sparse_smaller(segment.nearest + router->distances - 1, router->route.nodes / 2);
    add_arrivals(&segment, 0);
    if (router->in_place)
        set_own_aside(&segment);
    for (int phase = 0; phase < sparse_route_phases(router->route); phase++) {
        start_phase(&segment, phase);
        if (phase == 0)
            router->meanwhile(router, index);
        sparse_next_round(&router->nodes);
        sparse_exchange_finish(&router->nodes);
    }
    deliver(&segment);
}
