/* Alltoall, alltoallv and alltoallw between nodes; and gatherv and scatterv when delegated.
 *
 * A round takes parcels to the leaders, through the phases of the route, and out to their targets.
 * A *sweep* moves the next `quota` bytes of every block, in as many rounds as there are `groups` of
 * pairs. Both start out safe for the case that every rank has something for every other. Notes
 * spread whether anything is left, and how many parcels the busiest leader really handled, so that
 * sparse traffic soon gets large quotas.
 *
 * The two blocks of a pair always move in the same round, which makes working in place safe.
 *
 * Large parcels are lent both ways, so that the leader copies none. A rank's loans are over when it
 * hears from the leader, which first lets its sends finish; and the leader's, when it has heard
 * from every rank in the next round. Only then does the leader take from its commons again.
 */
#include "plan/post.h"

/* Tuning constants. A smaller parcel would be mostly label. A round that stays in the cache is
 * cheaper, as long as its messages are full. The end of a block may pass the quota by a part. */
enum { SMALLEST_QUOTA = 64, CACHED_BYTES = 1 << 20, STRETCH = 8 };

enum stage { PACK, TO_LEADER, PAIRS, ROUTE, FROM_LEADER };

struct router {
    struct sparse_post post;
    struct sparse_route route;
    enum stage stage;
    bool open, lends;
    bool *borrowers; /* by member, in this round */
    int phase, *peers;
    int *targets, target_count; /* those that this rank still has bytes for */
    size_t budget, offset, quota;
    int group, groups;
    uint64_t load;
    struct sparse_note note;
    size_t pairs_done, pair_rounds;
};

static bool is_local(const struct sparse_plan *plan, int position)
{
    return position >= plan->node_start && position < plan->node_start + plan->node.size;
}

/* A rank that is no leader lends its parcels to the leader, which sends them from where they are.
 */
static void stage(struct sparse_plan *plan, struct router *router, size_t bytes)
{
    struct sparse_post *post = &router->post;
    post->lending = router->lends && !sparse_is_leader(plan) && bytes >= SPARSE_WORTH_LENDING;
    for (size_t i = 0; (post->lending || plan->problem.in_place) && i < post->count; i++) {
        struct sparse_parcel *parcel = &post->parcels[i];
        struct sparse_parcel room = sparse_post_room(plan, post, parcel->label.bytes);
        sparse_copy(plan, room.at, parcel->at, parcel->label.bytes);
        room.label = parcel->label;
        *parcel = room;
    }
    post->lending = false;
}

static void pack(struct sparse_plan *plan, struct router *router)
{
    int me = plan->problem.position, kept = 0;
    size_t total = 0;
    sparse_post_begin_round(plan, &router->post);
    sparse_plot_rewind(&plan->plot);
    router->post.borrowed = false;
    for (int i = 0; i < router->target_count; i++) {
        int target = router->targets[i];
        struct sparse_block block = sparse_outgoing(plan, target);
        if ((me + target) % router->groups == router->group) {
            size_t left = block.bytes - router->offset;
            size_t bytes = left <= router->quota + router->quota / STRETCH ? left : router->quota;
            struct sparse_parcel parcel = {
                .label = {.source = me, .target = target, .offset = router->offset, .bytes = bytes},
                .at = sparse_plus(block.at, router->offset)};
            if (target == me)
                sparse_copy(plan, sparse_post_destination(plan, &parcel.label), parcel.at, bytes);
            else
                sparse_post_add(plan, &router->post, parcel);
            total += bytes;
            if (bytes == left)
                continue;
        }
        router->targets[kept++] = target;
    }
    stage(plan, router, total);
    router->target_count = kept;
    router->note = (struct sparse_note){.more = kept > 0, .load = router->load};
}

/* Ships the parcels whose hop is i to peers[i], and keeps those whose hop is `count`. */
static void ship_all(struct sparse_plan *plan, struct router *router, int count)
{
    struct sparse_post *post = &router->post;
    const size_t *starts = sparse_post_sort(plan, post, count + 1);
    for (int i = 0; i < count; i++) {
        bool lent = sparse_post_ship(plan, post, router->peers[i], post->parcels + starts[i],
                                     starts[i + 1] - starts[i], router->note);
        if (router->stage == FROM_LEADER)
            router->borrowers[router->peers[i]] = lent;
    }
    post->parcels += starts[count];
    post->room = post->count -= starts[count];
}

static void open_in_node(struct sparse_plan *plan, struct router *router, bool upwards)
{
    struct sparse_post *post = &router->post;
    bool leader = sparse_is_leader(plan);
    int count = leader ? plan->node.size - 1 : 1;
    sparse_post_open(plan, post, &plan->node, upwards ? SPARSE_GATHERV : SPARSE_SCATTERV, count);
    for (int i = 0; i < count; i++) {
        router->peers[i] = leader ? i + 1 : 0;
        if (leader == upwards)
            sparse_post_expect(plan, post, router->peers[i]);
    }
    if (leader == upwards)
        return;
    if (leader && (post->borrowed || plan->plot.count))
        sparse_wait_until(plan, plan->tickets);
    for (size_t i = 0; i < post->count; i++)
        post->parcels[i].hop = upwards ? 0 : post->parcels[i].label.target - plan->node_start - 1;
    ship_all(plan, router, count);
}

static void open_phase(struct sparse_plan *plan, struct router *router)
{
    struct sparse_post *post = &router->post;
    struct sparse_route route = router->route;
    int me = plan->node_index;
    post->lending = router->lends;
    sparse_post_open(plan, post, &plan->network, SPARSE_ALLTOALLV, sparse_route_most_peers(route));
    int count = sparse_route_peers(route, router->phase, me, -1, router->peers);
    for (int i = 0; i < count; i++)
        sparse_post_expect(plan, post, router->peers[i]);

    count = sparse_route_peers(route, router->phase, me, 1, router->peers);
    for (struct sparse_parcel *parcel = post->parcels; parcel < post->parcels + post->count;
         parcel++) {
        int target = sparse_layout_node_at(plan->problem.layout, parcel->label.target);
        int next = sparse_route_hop(route, router->phase, me, target);
        parcel->hop = next == me                      ? count
                      : route.kind == SPARSE_DIRECTLY ? sparse_around(next, -me, route.nodes) - 1
                                                      : next != router->peers[0];
    }
    ship_all(plan, router, count);
}

/* Runs the exchange of the present stage; false while it needs steps to run. */
static bool exchange(struct sparse_plan *plan, struct router *router)
{
    if (router->stage != ROUTE && plan->node.size == 1)
        return true;
    if (!router->open && router->stage == ROUTE)
        open_phase(plan, router);
    else if (!router->open)
        open_in_node(plan, router, router->stage == TO_LEADER);
    router->open = !sparse_post_complete(plan, &router->post);
    for (int i = 0; !router->open && i < router->post.expected; i++) {
        const struct sparse_note *note = &router->post.inbox[i].note;
        router->note.more |= note->more;
        router->note.load = sparse_max(router->note.load, note->load);
    }
    return !router->open;
}

static size_t quota_for(const struct sparse_plan *plan, const struct router *router, uint64_t load)
{
    size_t share = router->budget / load, segment = sparse_segment_for(plan, SPARSE_INTER_NODE, 1);
    share -= sparse_min(share, SPARSE_PARCEL_OVERHEAD + share / STRETCH);
    share = sparse_min(share,
                       sparse_max(CACHED_BYTES / load,
                                  sparse_min(segment, sparse_message_bytes(plan, &plan->network)) /
                                      plan->problem.layout->largest_node));
    return sparse_min(sparse_max(share, SMALLEST_QUOTA), segment);
}

static bool fits(const struct router *router, uint64_t load)
{
    return load <= router->budget / (SMALLEST_QUOTA + SPARSE_PARCEL_OVERHEAD);
}

static void next_round(struct sparse_plan *plan, struct router *router)
{
    sparse_post_end_round(plan, &router->post);
    router->stage = PACK;
    if (++router->group < router->groups)
        return;
    router->group = 0;
    router->offset += router->quota;
    /* The note tells of the sweep before this one, and traffic only thins. */
    if (router->note.load && (router->groups == 1 || fits(router, router->note.load))) {
        router->groups = 1;
        router->quota = sparse_max(router->quota, quota_for(plan, router, router->note.load));
    }
    router->load = router->post.arrivals + 1;
    router->post.arrivals = 0;
}

/* No further round tells the leader that its parcels have been read. */
static void return_loans(struct sparse_plan *plan, const struct router *router)
{
    struct sparse_ref nothing = sparse_address(NULL);
    if (!sparse_is_leader(plan) && router->post.borrowed)
        sparse_send(plan, &plan->node, 0, nothing, 0);
    for (int member = 1; member < plan->node.size; member++)
        if (router->borrowers[member])
            sparse_receive(plan, &plan->node, member, nothing, 0);
}

static bool router_round(struct sparse_plan *plan)
{
    struct router *router = plan->state;
    for (;; router->stage++) {
        switch (router->stage) {
        case PACK:
            pack(plan, router);
            router->phase = 0;
            break;
        case PAIRS:
            if (!sparse_post_pairs(plan, &router->post, &router->pairs_done, router->pair_rounds))
                return false;
            break;
        case ROUTE:
            for (; sparse_is_leader(plan) && router->phase < sparse_route_phases(router->route);
                 router->phase++)
                if (!exchange(plan, router))
                    return false;
            break;
        default:
            if (!exchange(plan, router))
                return false;
        }
        if (router->stage == FROM_LEADER)
            break;
    }
    if (router->note.more)
        next_round(plan, router);
    else
        return_loans(plan, router);
    return !router->note.more;
}

void sparse_plan_router(struct sparse_plan *plan)
{
    const struct sparse_layout *layout = plan->problem.layout;
    struct router *router = plan->state = sparse_keep(plan, sizeof *router);
    router->route = sparse_network_route(plan);
    size_t peers = sparse_route_most_peers(router->route);
    sparse_post_prepare(plan, &router->post, peers * sparse_route_phases(router->route));
    router->peers = sparse_keep(plan, sparse_max(peers, plan->node.size) * sizeof(int));
    router->borrowers = sparse_keep(plan, plan->node.size * sizeof(bool));
    router->lends = plan->problem.shared_memory && !plan->problem.delegates && plan->node.size > 1;
    router->targets = sparse_take(plan, &plan->lasting, layout->ranks * sizeof(int));
    for (int target = 0; target < layout->ranks; target++)
        if ((plan->node.delegated || !is_local(plan, target)) &&
            sparse_outgoing(plan, target).bytes)
            router->targets[router->target_count++] = target;
    router->pair_rounds = plan->node.delegated ? 0 : sparse_prepare_pairs(plan);

    /* A parcel is copied in and out, and two rounds overlap. */
    router->budget = sparse_min(plan->problem.max_scratch, 1 << 30) / 5;
    uint64_t rows = sparse_route_load(router->route) * layout->largest_node;
    router->groups = 1;
    while (router->groups < layout->largest_node &&
           !fits(router, rows * sparse_divide_up(layout->largest_node, router->groups)))
        router->groups++;
    router->quota =
        quota_for(plan, router, rows * sparse_divide_up(layout->largest_node, router->groups));
    plan->end_round = 1;
    plan->plan_round = router_round;
}
