/* Broadcast: its stages, and the collective. */
#include "plan/stages.h"

static void down_tree(struct sparse_plan *plan, const struct sparse_team *team,
                      const struct sparse_tree *tree, struct sparse_ref data, size_t bytes)
{
    if (tree->parent >= 0)
        sparse_receive(plan, team, tree->parent, data, bytes);
    sparse_arrive(plan);
    sparse_multicast(plan, team, tree, data, bytes);
}

static void delegate(struct sparse_plan *plan, const struct sparse_team *team, int root,
                     struct sparse_ref data, size_t bytes)
{
    struct sparse_delegation call = {.collective = SPARSE_BCAST, .root = root};
    *(team->me == root ? &call.input : &call.output) =
        (struct sparse_share){.at = data, .bytes = bytes};
    sparse_delegate(plan, team, call);
}

void sparse_node_bcast(struct sparse_plan *plan, struct sparse_ref data, size_t bytes)
{
    if (plan->node.delegated) {
        delegate(plan, &plan->node, plan->node_root, data, bytes);
        return;
    }
    size_t done = 0;
    do {
        size_t piece = sparse_min(plan->piece, bytes - done);
        down_tree(plan, &plan->node, &plan->domain_tree, sparse_plus(data, done), piece);
        sparse_pace(plan);
        done += piece;
    } while (done < bytes && plan->node.size > 1);
}

struct sparse_team sparse_team_from_hub(const struct sparse_plan *plan)
{
    struct sparse_team team = plan->network;
    team.rotation = plan->hub;
    team.me = sparse_around(team.me, -plan->hub, team.size);
    return team;
}

struct sparse_tree sparse_tree_from_hub(struct sparse_plan *plan)
{
    struct sparse_team team = sparse_team_from_hub(plan);
    size_t room = sparse_tree_capacity(SPARSE_BINOMIAL, team.size, 0);
    struct sparse_tree tree = {.children =
                                   sparse_take(plan, &plan->batch, room * sizeof *tree.children)};
    sparse_tree_build(&tree, SPARSE_BINOMIAL, team.size, 0, 0, team.me);
    return tree;
}

static void scatter_and_allgather(struct sparse_plan *plan, struct sparse_ref data, size_t bytes)
{
    struct sparse_team team = sparse_team_from_hub(plan);
    struct sparse_tree tree = sparse_tree_from_hub(plan);
    struct sparse_parts parts = sparse_even_parts(&team, bytes);
    sparse_spread(plan,
                  (struct sparse_transport){&team, &tree, &parts, 0, {0, bytes}, data, &data});
    /* The allgather writes again what a relay is sending. */
    if (tree.parent >= 0)
        sparse_wait_until(plan, plan->tickets);
    sparse_share_parts(plan, &team, SPARSE_DOUBLING, &parts, data, data, 0);
}

void sparse_network_bcast(struct sparse_plan *plan, struct sparse_ref data, size_t bytes)
{
    if (!sparse_is_leader(plan) || plan->network.size == 1)
        return;
    if (plan->network.delegated)
        delegate(plan, &plan->network, plan->hub, data, bytes);
    else if (sparse_network_algorithm(plan) == SPARSE_HALVING)
        scatter_and_allgather(plan, data, bytes);
    else
        down_tree(plan, &plan->network, &plan->network_tree, data, bytes);
}

static bool bcast_round(struct sparse_plan *plan)
{
    struct sparse_span segment = sparse_segment(plan, plan->round);
    struct sparse_ref data = sparse_ref(SPARSE_OUTPUT, segment.from);
    bool leader_lacks_it = plan->node_root != 0;
    if (leader_lacks_it)
        sparse_node_bcast(plan, data, sparse_length(segment));
    sparse_network_bcast(plan, data, sparse_length(segment));
    if (!leader_lacks_it)
        sparse_node_bcast(plan, data, sparse_length(segment));
    return true;
}

void sparse_plan_bcast(struct sparse_plan *plan)
{
    sparse_plant_trees(plan);
    /* A datatype with gaps is packed once for each child. */
    sparse_set_rounds(plan, plan->problem.bytes, 2 + sparse_network_fanin(plan));
    plan->plan_round = bcast_round;
}
