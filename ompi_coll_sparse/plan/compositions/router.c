/* In each phase of the route, bundles go to the ranks that carry their next links, and over those.
 * At the end, each rank gets its pieces from the carriers that hold them. */
#include "plan/compositions/bundles.h"

static void note_held(const struct sparse_traffic *segment, const struct sparse_bundle *bundle)
{
    if (segment->router->holds)
        segment->router->holds(segment->router, bundle->source, bundle->first, bundle->count,
                               bundle->data.at);
}

/* Sorts the bundles link by link, and gives scratch to those that are going to arrive here. */
static struct sparse_block *line_up(const struct sparse_traffic *segment,
                                    struct sparse_bundles list, int direction)
{
    const struct sparse_router *router = segment->router;
    struct sparse_block *blocks = sparse_temporary(segment->builder, list.count, sizeof *blocks);
    for (size_t i = 0; i < list.count; i++) {
        struct sparse_bundle *bundle = &list.bundles[i];
        int distance = sparse_around(0, direction * (bundle->peer - segment->builder->node),
                                     router->route.nodes);
        bundle->order = (long long)distance * SPARSE_MOST_RAILS + bundle->rail;
    }
    sparse_sort_bundles(list);
    for (size_t i = 0; i < list.count; i++) {
        const struct sparse_bundle *bundle = &list.bundles[i];
        bool arrives = direction < 0 || bundle->holder != segment->builder->me;
        struct sparse_bundle sized = *bundle;
        sized.packed = sized.packed || arrives;
        struct sparse_row pieces = sparse_pieces_of(segment, &sized);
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
        struct sparse_bundle *bundle = &list.bundles[i];
        if (bundle->carrier == segment->builder->me) {
            bundle->data = blocks[i];
            bundle->packed = true;
            note_held(segment, bundle);
        }
    }
    return blocks;
}

/* Ranks go round the circle as in sparse_direct_alltoall. */
static void hand_to_carriers(const struct sparse_traffic *segment, struct sparse_bundles leaving)
{
    const struct sparse_team *node = &segment->router->node;
    struct sparse_bundles moving = sparse_room_for_bundles(segment, leaving.count);
    for (size_t i = 0; i < leaving.count; i++) {
        struct sparse_bundle bundle = leaving.bundles[i];
        bundle.order = sparse_around(bundle.carrier, -bundle.holder, node->size);
        if (bundle.order)
            moving.bundles[moving.count++] = bundle;
    }
    sparse_sort_bundles(moving);
    for (const struct sparse_bundle *bundle = moving.bundles;
         bundle < moving.bundles + moving.count; bundle++) {
        if (bundle->holder == node->me)
            sparse_send_row(node, bundle->carrier, sparse_pieces_of(segment, bundle));
        else
            sparse_receive_row(node, bundle->holder, sparse_pieces_of(segment, bundle), NULL);
    }
    sparse_exchange(node);
}

static void queue_on_links(const struct sparse_traffic *segment, struct sparse_bundles list,
                           struct sparse_block *blocks, bool sending)
{
    struct sparse_team nodes = segment->router->nodes;
    for (size_t first = 0, end = 0; first < list.count; first = end) {
        const struct sparse_bundle *bundle = &list.bundles[first];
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

static void start_phase(struct sparse_traffic *segment, int phase)
{
    struct sparse_bundles leaving = sparse_take_departures(segment, phase);
    struct sparse_block *blocks = line_up(segment, leaving, 1);
    hand_to_carriers(segment, leaving);
    queue_on_links(segment, leaving, blocks, true);

    size_t first = segment->here.count;
    sparse_add_arrivals(segment, phase + 1);
    /* Ours come first. */
    struct sparse_bundles ours = {segment->here.bundles + first, 0};
    for (size_t i = first; i < segment->here.count; i++) {
        struct sparse_bundle bundle = segment->here.bundles[i];
        if (bundle.carrier == segment->builder->me) {
            segment->here.bundles[i] = ours.bundles[ours.count];
            ours.bundles[ours.count++] = bundle;
        }
    }
    queue_on_links(segment, ours, line_up(segment, ours, -1), false);
    sparse_exchange_start(&segment->router->nodes);
}

/* This rank's pieces for `target`, out of the bundles that it holds. */
static struct sparse_row column_of(const struct sparse_traffic *segment, struct sparse_bundles held,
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

static void deliver(const struct sparse_traffic *segment)
{
    const struct sparse_router *router = segment->router;
    const struct sparse_team *node = &router->node;
    int position = segment->builder->problem->position;
    struct sparse_bundles here = segment->here, held = {here.bundles, 0};
    for (size_t i = 0; i < here.count; i++)
        here.bundles[i].order = sparse_around(node->me, -here.bundles[i].holder, node->size);
    sparse_sort_bundles(here);
    struct sparse_row *pieces = sparse_temporary(segment->builder, here.count, sizeof *pieces);
    for (; held.count < here.count && here.bundles[held.count].order == 0; held.count++)
        pieces[held.count] = sparse_pieces_of(segment, &here.bundles[held.count]);
    for (int step = 1; held.count > 0 && step < node->size; step++) {
        int member = sparse_around(node->me, step, node->size);
        sparse_send_row(node, member,
                        column_of(segment, held, pieces, segment->builder->node_start + member));
    }
    struct sparse_block *places = sparse_temporary(segment->builder, here.count, sizeof *places);
    for (size_t first = 0, i = 0; first < here.count; first = i) {
        struct sparse_row row = {places + first, (int)(here.count - first), 0, 0};
        for (; i < here.count && here.bundles[i].holder == here.bundles[first].holder; i++) {
            const struct sparse_bundle *bundle = &here.bundles[i];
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
static void set_own_aside(const struct sparse_traffic *segment)
{
    const struct sparse_team *node = &segment->router->node;
    for (size_t i = 0; i < segment->here.count; i++) {
        struct sparse_bundle *bundle = &segment->here.bundles[i];
        if (bundle->holder != node->me)
            continue;
        struct sparse_block data = sparse_packed(node, sparse_pieces_of(segment, bundle));
        if (data.at.space < SPARSE_ADDRESS)
            data.at = sparse_apart_from(node, data.at, data.at, data.bytes);
        bundle->data = data;
        bundle->packed = true;
    }
}

void sparse_route_segment(const struct sparse_router *router, size_t pass, size_t window,
                          size_t index)
{
    struct sparse_traffic segment = sparse_traffic_of(router, pass, window);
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
