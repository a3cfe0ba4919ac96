#include "engine/request/lanes.h"

#include "engine/request/window.h"
#include "engine/settings.h"

/* Tuning constants. Small calls between nodes are copied into batches, so they are only those that
 * a rank copies in a fraction of the latency. */
enum { SMALL_AT_LEAST = 4 << 10, SMALL_AT_MOST = 64 << 10, MEDIUM_BYTES = 2 << 20 };
static const double SMALL_BYTES_A_SECOND = 2e9;

/* Between nodes, the calls of a class take turns at its lanes. Inside a node there is no latency to
 * hide, and one lane keeps the caches warm. */
static const struct {
    int first, count;
} classes[SPARSE_CLASSES] = {[SPARSE_SMALL] = {0, 1},
                             [SPARSE_MEDIUM] = {1, 2},
                             [SPARSE_LARGE] = {3, 1},
                             [SPARSE_ANY_SIZE] = {4, 4},
                             [SPARSE_ALONG_A_GRAPH] = {8, 1}};

static enum sparse_size_class class_of(const struct sparse_key *key,
                                       const struct sparse_layout *layout)
{
    enum sparse_collective collective = sparse_key_collective(key);
    size_t bytes = sparse_key_weight(key, layout);
    if (sparse_has_trait(collective, SPARSE_NEIGHBORS)) /* each lane has to learn the edges */
        return SPARSE_ALONG_A_GRAPH;
    if (sparse_has_trait(collective, SPARSE_UNSIZED) && collective != SPARSE_BARRIER)
        return SPARSE_ANY_SIZE;
    if (bytes <= SMALL_AT_LEAST)
        return SPARSE_SMALL;
    bool is_short = layout->nodes == 1 ||
                    (double)bytes <= sparse_settings.network.latency * SMALL_BYTES_A_SECOND;
    return is_short && bytes <= SMALL_AT_MOST ? SPARSE_SMALL
           : bytes <= MEDIUM_BYTES            ? SPARSE_MEDIUM
                                              : SPARSE_LARGE;
}

struct sparse_lane *sparse_lanes_choose(struct sparse_lanes *lanes, struct sparse_context *context,
                                        const struct sparse_key *key)
{
    const struct sparse_map *map = context->map ? context->map : sparse_context_map(context);
    if (!map ||
        (!lanes->sequence.ring && !sparse_journal_open(&lanes->sequence, context->comm,
                                                       SPARSE_NONBLOCKING, SPARSE_SEQUENCE_TAG)))
        return NULL;
    enum sparse_size_class class = class_of(key, &map->layout);
    bool between_nodes = map->layout.nodes > 1;
    int index = classes[class].first +
                (between_nodes ? (int)(lanes->turns[class]++ % classes[class].count) : 0);
    if (lanes->lanes[index])
        return lanes->lanes[index];
    struct sparse_lane *lane = sparse_lane_new(context, SPARSE_NONBLOCKING,
                                               sparse_lane_tag(SPARSE_NONBLOCKING_LANE + index));
    if (lane)
        lane->watch.journal.sequence = &lanes->sequence;
    if (!lane || !between_nodes)
        return lanes->lanes[index] = lane;
    lane->partners = classes[class].count - 1;
    if (class == SPARSE_SMALL && !sparse_window_open(lane)) {
        sparse_lane_free(lane);
        return NULL;
    }
    return lanes->lanes[index] = lane;
}

void sparse_lanes_free(struct sparse_lanes *lanes)
{
    if (!lanes->sequence.ring)
        return;
    for (int index = 0; index < SPARSE_LANES - SPARSE_NONBLOCKING_LANE; index++) {
        if (lanes->lanes[index] && lanes->lanes[index]->window)
            sparse_window_close(lanes->lanes[index]);
        sparse_lane_free(lanes->lanes[index]);
        lanes->lanes[index] = NULL;
    }
    sparse_journal_close(&lanes->sequence);
}
