/* Gatherv and scatterv between nodes: each edge of a tree carries a stream of shipments, the last
 * of which says so. Only the root and each block's owner know its size. */
#include "plan/post.h"

struct edge {
    const struct sparse_team *team;
    int member;
    int first, count; /* the positions behind it; they may pass the last one */
    bool ended;
};

struct stream {
    struct sparse_post post;
    struct edge above, *below; /* towards the root, and away from it */
    int edges, network_edges;  /* those between nodes come first */
    size_t limit;              /* of a shipment */
    size_t pairs_done, pair_rounds;
    int receiving; /* how many exchanges of this round are complete; -1 between rounds */
    bool open;
    int next_position; /* the root's place in its buffer */
    size_t offset;
};

static bool gathers(const struct sparse_plan *plan)
{
    return plan->problem.collective == SPARSE_GATHERV;
}

static bool at_home(const struct sparse_plan *plan)
{
    return plan->node_index == plan->hub;
}

/* Adds up to `*room` bytes of the block for `target`, and returns whether it is all on its way. */
static bool add_own(struct sparse_plan *plan, struct stream *stream, int target, size_t *room)
{
    struct sparse_block block = sparse_outgoing(plan, target);
    size_t bytes = sparse_min(block.bytes - stream->offset, *room);
    if (bytes)
        sparse_post_add(plan, &stream->post,
                        (struct sparse_parcel){.label = {.source = plan->problem.position,
                                                         .target = target,
                                                         .offset = stream->offset,
                                                         .bytes = bytes},
                                               .at = sparse_plus(block.at, stream->offset)});
    stream->offset += bytes;
    *room -= sparse_min(*room, bytes ? bytes + SPARSE_PARCEL_OVERHEAD : 0);
    return stream->offset == block.bytes;
}

/* Takes one shipment from each edge in a row that has not ended. */
static bool hear(struct sparse_plan *plan, struct stream *stream, struct edge *edges, int count)
{
    struct sparse_post *post = &stream->post;
    if (!count || !edges->team)
        return true;
    if (!stream->open) {
        sparse_post_open(plan, post, edges->team, SPARSE_GATHERV, count);
        for (int i = 0; i < count; i++)
            if (!edges[i].ended)
                sparse_post_expect(plan, post, edges[i].member);
    }
    stream->open = !sparse_post_complete(plan, post);
    for (int i = 0, heard = 0; !stream->open && i < count; i++)
        if (!edges[i].ended)
            edges[i].ended = !post->inbox[heard++].note.more;
    return !stream->open;
}

static void ship(struct sparse_plan *plan, struct stream *stream, const struct edge *edge,
                 size_t first, size_t end, bool more)
{
    if (first == end && more)
        return;
    sparse_post_open(plan, &stream->post, edge->team, SPARSE_GATHERV, 0);
    sparse_post_ship(plan, &stream->post, edge->member, stream->post.parcels + first, end - first,
                     (struct sparse_note){.more = more});
}

/* Returns whether there is more to come. */
static bool pass_up(struct sparse_plan *plan, struct stream *stream)
{
    const struct sparse_post *post = &stream->post;
    size_t room = stream->limit, first = 0, bytes = 0;
    bool more = !at_home(plan) && !add_own(plan, stream, plan->problem.root, &room);
    for (int i = 0; i < stream->edges; i++)
        more = more || !stream->below[i].ended;
    if (!stream->above.team)
        return more;
    for (size_t i = 0; i < post->count; i++) {
        size_t cost = post->parcels[i].label.bytes + SPARSE_PARCEL_OVERHEAD;
        if (bytes + cost > stream->limit) {
            ship(plan, stream, &stream->above, first, i, true);
            first = i;
            bytes = 0;
        }
        bytes += cost;
    }
    ship(plan, stream, &stream->above, first, post->count, more);
    return more;
}

static int edge_to(const struct sparse_plan *plan, const struct stream *stream, int position)
{
    int ranks = plan->problem.layout->ranks, edge = 0;
    if (position >= plan->node_start && position < plan->node_start + plan->node.size)
        return stream->network_edges + position - plan->node_start - 1;
    while (sparse_around(position, -stream->below[edge].first, ranks) >= stream->below[edge].count)
        edge++;
    return edge;
}

static bool pass_down(struct sparse_plan *plan, struct stream *stream)
{
    struct sparse_post *post = &stream->post;
    int ranks = plan->problem.layout->ranks, remote = ranks - plan->node.size;
    bool more = !stream->above.ended;
    if (sparse_is_root(plan)) {
        for (size_t room = stream->limit; room && stream->next_position < remote;) {
            int target = (plan->node_start + plan->node.size + stream->next_position) % ranks;
            if (add_own(plan, stream, target, &room)) {
                stream->next_position++;
                stream->offset = 0;
            }
        }
        more = stream->next_position < remote;
    }
    if (!stream->edges)
        return more;
    for (size_t i = 0; i < post->count; i++)
        post->parcels[i].hop = edge_to(plan, stream, post->parcels[i].label.target);
    const size_t *starts = sparse_post_sort(plan, post, stream->edges);
    for (int i = 0; i < stream->edges; i++)
        ship(plan, stream, &stream->below[i], starts[i], starts[i + 1], more);
    return more;
}

/* Returns false while it needs steps to run, and true once the stream has ended. */
static bool flow(struct sparse_plan *plan, struct stream *stream)
{
    struct edge *local = stream->below + stream->network_edges;
    if (stream->receiving < 0) {
        sparse_post_begin_round(plan, &stream->post);
        stream->receiving = 0;
    }
    if (stream->receiving == 0) {
        if (gathers(plan) ? !hear(plan, stream, local, stream->edges - stream->network_edges)
                          : !hear(plan, stream, &stream->above, 1))
            return false;
        stream->receiving = 1;
    }
    if (gathers(plan) && !hear(plan, stream, stream->below, stream->network_edges))
        return false;
    stream->receiving = -1;
    if (!(gathers(plan) ? pass_up(plan, stream) : pass_down(plan, stream)))
        return true;
    sparse_post_end_round(plan, &stream->post);
    return false;
}

/* Round 0 and round 1: the root's own node comes last when sending, and first when receiving. */
static bool stream_round(struct sparse_plan *plan)
{
    struct stream *stream = plan->state;
    if (plan->round == gathers(plan))
        return (!stream->above.team && !stream->edges) || flow(plan, stream);
    return sparse_post_pairs(plan, &stream->post, &stream->pairs_done, stream->pair_rounds);
}

static void find_edges(struct sparse_plan *plan, struct stream *stream)
{
    const struct sparse_layout *layout = plan->problem.layout;
    const struct sparse_tree *tree = &plan->network_tree;
    struct edge to_leader = {&plan->node, 0, 0, layout->ranks, false};
    size_t most = sparse_is_leader(plan) ? tree->child_count + plan->node.size : 1;
    stream->below = sparse_take(plan, &plan->lasting, most * sizeof *stream->below);
    if (!sparse_is_leader(plan)) {
        if (sparse_is_root(plan))
            stream->below[stream->edges++] = to_leader;
        else if (!at_home(plan))
            stream->above = to_leader;
        return;
    }
    if (!sparse_is_root(plan))
        stream->above = at_home(plan)
                            ? (struct edge){.team = &plan->node, .member = plan->node_root}
                            : (struct edge){.team = &plan->network, .member = tree->parent};
    for (int i = 0; i < tree->child_count; i++) {
        int node = (tree->origin + tree->children[i].first) % layout->nodes;
        int first = sparse_node_start(layout, node);
        int end = sparse_node_start(layout, (node + tree->children[i].count) % layout->nodes);
        stream->below[stream->edges++] =
            (struct edge){&plan->network, tree->children[i].member, first,
                          sparse_around(end, -first, layout->ranks), false};
    }
    stream->network_edges = stream->edges;
    for (int member = 1; !at_home(plan) && member < plan->node.size; member++)
        stream->below[stream->edges++] = (struct edge){.team = &plan->node, .member = member};
}

void sparse_plan_stream(struct sparse_plan *plan)
{
    struct stream *stream = plan->state = sparse_keep(plan, sizeof *stream);
    sparse_plant_trees(plan);
    find_edges(plan, stream);
    size_t links = sparse_network_fanin(plan);
    size_t sources = gathers(plan) ? links + plan->problem.layout->largest_node : 1;
    sparse_post_prepare(plan, &stream->post, links);
    stream->limit = sparse_segment_for(plan, SPARSE_INTER_NODE, 2 * sources + 2);
    stream->pair_rounds = at_home(plan) ? sparse_prepare_pairs(plan) : 0;
    stream->receiving = -1;
    plan->end_round = 2;
    plan->plan_round = stream_round;
}
