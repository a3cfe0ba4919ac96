#include "plan/neighborhood.h"

#include <stdlib.h>

/* Appends the edges of one direction. A Cartesian edge goes by its block at the source, where the
 * two sides of a dimension are swapped. Any other goes by its turn among the pair's. */
static void add_own(struct sparse_neighborhood *neighborhood,
                    const struct sparse_neighbors *neighbors, enum sparse_direction direction)
{
    struct sparse_passage *added = neighborhood->passages + neighborhood->count;
    bool outward = direction == SPARSE_OUTWARD;
    size_t count = 0;
    for (int block = 0; block < neighbors->count[direction]; block++) {
        if (neighbors->ranks[direction][block] < 0)
            continue;
        int me = neighborhood->position;
        int peer =
            sparse_layout_position(neighborhood->links.layout, neighbors->ranks[direction][block]);
        added[count++] = (struct sparse_passage){
            {outward ? me : peer, outward ? peer : me, block ^ (neighbors->cartesian && !outward)},
            .blocks = {outward ? block : -1, outward ? -1 : block}};
    }
    qsort(added, count, sizeof *added, sparse_edge_order);
    for (size_t i = 0; !neighbors->cartesian && i < count; i++) {
        struct sparse_edge *edge = &added[i].edge, *before = &added[i - (i > 0)].edge;
        bool repeats = i > 0 && before->source == edge->source && before->target == edge->target;
        edge->number = repeats ? before->number + 1 : 0;
    }
    neighborhood->count += count;
}

/* An edge from a rank to itself has been added twice, and a rank may hear of an edge of its own. */
static void merge(struct sparse_neighborhood *neighborhood)
{
    struct sparse_passage *passages = neighborhood->passages;
    size_t kept = 0;
    qsort(passages, neighborhood->count, sizeof *passages, sparse_edge_order);
    for (size_t i = 0; i < neighborhood->count; i++) {
        if (!kept || sparse_edge_order(&passages[kept - 1], &passages[i]) != 0)
            passages[kept++] = passages[i];
        for (int direction = 0; direction < SPARSE_DIRECTIONS; direction++)
            passages[kept - 1].blocks[direction] =
                sparse_larger(passages[kept - 1].blocks[direction], passages[i].blocks[direction]);
    }
    neighborhood->count = kept;
}

struct sparse_neighborhood *sparse_neighborhood_new(const struct sparse_links *links, int position,
                                                    int most_rails,
                                                    const struct sparse_neighbors *neighbors)
{
    size_t most = (size_t)neighbors->count[SPARSE_OUTWARD] + neighbors->count[SPARSE_INWARD] + 1;
    struct sparse_neighborhood *neighborhood = malloc(sizeof *neighborhood);
    if (!neighborhood)
        return NULL;
    *neighborhood = (struct sparse_neighborhood){
        *links, position, most_rails, .passages = calloc(most, sizeof *neighborhood->passages)};
    if (!neighborhood->passages) {
        free(neighborhood);
        return NULL;
    }
    for (enum sparse_direction direction = 0; direction < SPARSE_DIRECTIONS; direction++) {
        neighborhood->blocks[direction] = sparse_layout_flat(neighbors->count[direction]);
        add_own(neighborhood, neighbors, direction);
    }
    merge(neighborhood);
    return neighborhood;
}

struct sparse_neighborhood *sparse_neighborhood_replace(struct sparse_neighborhood *old,
                                                        struct sparse_neighborhood *fresh)
{
    fresh->edition = old->edition + 1;
    free(old->passages);
    *old = *fresh;
    free(fresh);
    return old;
}

void sparse_neighborhood_free(struct sparse_neighborhood *neighborhood)
{
    if (neighborhood)
        free(neighborhood->passages);
    free(neighborhood);
}

static bool has_relays(const struct sparse_neighborhood *neighborhood)
{
    return sparse_route_phases(sparse_widest_route(&neighborhood->links)) > 1;
}

struct sparse_layout sparse_notice_scope(const struct sparse_neighborhood *neighborhood, int *first)
{
    const struct sparse_layout *layout = neighborhood->links.layout;
    int node = sparse_layout_node_at(layout, neighborhood->position);
    *first = has_relays(neighborhood) ? 0 : sparse_node_start(layout, node);
    return has_relays(neighborhood) ? *layout : sparse_layout_of_node(layout, node);
}

/* Moves each reader's cursor on by its notices, and writes them there if there is room. */
static void address_notices(const struct sparse_neighborhood *neighborhood, size_t *cursors,
                            char *room)
{
    int first, readers = sparse_notice_scope(neighborhood, &first).ranks;
    int kinds = has_relays(neighborhood) ? 1 : SPARSE_PATH_KINDS;
    for (size_t i = 0; i < neighborhood->count * kinds; i++) {
        struct sparse_edge edge = neighborhood->passages[i / kinds].edge;
        struct sparse_path path;
        if (edge.source != neighborhood->position && has_relays(neighborhood))
            continue;
        int stages =
            sparse_path_of(&neighborhood->links, neighborhood->most_rails, edge, i % kinds, &path);
        for (int stage = 1; stage < stages; stage++) {
            int position = path.positions[stage], reader = position - first;
            if (position == path.positions[stage - 1] || position == edge.target || reader < 0 ||
                reader >= readers)
                continue;
            if (room)
                *(struct sparse_edge *)(room + cursors[reader]) = edge;
            cursors[reader] += sizeof edge;
        }
    }
}

struct sparse_edge *sparse_write_notices(const struct sparse_neighborhood *neighborhood,
                                         size_t *starts)
{
    int first, readers = sparse_notice_scope(neighborhood, &first).ranks;
    size_t total = 0;
    address_notices(neighborhood, starts + 1, NULL);
    /* Each cursor starts where its reader's notices do, and so ends where the next one's do. */
    for (int reader = 0; reader < readers; reader++) {
        size_t bytes = starts[reader + 1];
        starts[reader + 1] = total;
        total += bytes;
    }
    void *notices = malloc(total + 1);
    if (notices)
        address_notices(neighborhood, starts + 1, notices);
    return notices;
}

bool sparse_read_notices(struct sparse_neighborhood *neighborhood,
                         const struct sparse_edge *notices, size_t count)
{
    struct sparse_passage *passages =
        reallocarray(neighborhood->passages, neighborhood->count + count + 1, sizeof *passages);
    if (!passages)
        return false;
    neighborhood->passages = passages;
    for (size_t i = 0; i < count; i++)
        passages[neighborhood->count++] = (struct sparse_passage){notices[i], .blocks = {-1, -1}};
    merge(neighborhood);
    return true;
}
