/* Casts the ranks of one simulation, and adds up what they did.
 *
 * A node that is played whole is the *witness* for those of its size that only have their leader.
 * Such a leader starts as late as the witness's was held up by its node, and its node ends as long
 * after it as the witness does. */
#include "tools/simulator/stage.h"

#include <err.h>
#include <math.h>
#include <stdlib.h>

struct witness {
    struct sparse_actor *leader;
    double end;
};

static int rank_on(const struct sparse_layout *layout, int node, int member)
{
    return sparse_layout_rank(layout, sparse_node_start(layout, node) + member);
}

static struct sparse_actor *cast_rank(struct sparse_stage *stage, int rank, double start)
{
    const struct sparse_layout *layout = &stage->query->layout;
    struct sparse_actor *actor = stage->actors[rank] = sparse_tool_zeroed(1, sizeof *actor);
    sparse_query_plan(stage->query, rank, &actor->plan);
    actor->step = actor->plan.steps;
    actor->rank = rank;
    actor->node = sparse_node_of_rank(layout, rank);
    actor->clock = start;
    actor->bandwidth = stage->model->bandwidth;
    if (actor->plan.problem.layout != layout)
        actor->bandwidth /= sparse_node_size(layout, actor->node);
    sparse_stage_wake(stage, actor);
    return actor;
}

static struct sparse_actor *cast_node(struct sparse_stage *stage, int node)
{
    const struct sparse_layout *layout = &stage->query->layout;
    for (int member = 1; member < sparse_node_size(layout, node); member++)
        cast_rank(stage, rank_on(layout, node, member), 0);
    return cast_rank(stage, rank_on(layout, node, 0), 0);
}

static void cast_leaders(struct sparse_stage *stage, struct witness *witnesses)
{
    const struct sparse_layout *layout = &stage->query->layout;
    int home = sparse_node_of_rank(layout, stage->query->root);
    cast_node(stage, home);
    for (int node = layout->nodes; node-- > 0;)
        if (node != home && !witnesses[sparse_node_size(layout, node)].leader)
            witnesses[sparse_node_size(layout, node)].leader = cast_node(stage, node);
    /* With the other leaders missing, the witnesses get as far as the network. */
    sparse_stage_run(stage);
    for (int node = 0; node < layout->nodes; node++)
        if (!stage->actors[rank_on(layout, node, 0)])
            cast_rank(stage, rank_on(layout, node, 0),
                      witnesses[sparse_node_size(layout, node)].leader->lead_in);
}

/* When the last of the node's played ranks ended. */
static double end_of_node(const struct sparse_stage *stage, int node, struct sparse_cost *cost)
{
    const struct sparse_layout *layout = &stage->query->layout;
    double end = 0;
    for (int member = 0; member < sparse_node_size(layout, node); member++) {
        const struct sparse_actor *actor = stage->actors[rank_on(layout, node, member)];
        if (!actor)
            break;
        if (!actor->ended)
            errx(EXIT_FAILURE, "rank %d waits for a message that no plan sends", actor->rank);
        end = fmax(end, actor->clock);
        cost->rounds = fmax(cost->rounds, actor->hops);
    }
    return end;
}

static struct sparse_cost add_up(const struct sparse_stage *stage, struct witness *witnesses)
{
    const struct sparse_layout *layout = &stage->query->layout;
    struct sparse_cost cost = {.messages = stage->messages};
    for (int size = 1; size <= layout->largest_node; size++)
        if (witnesses[size].leader)
            witnesses[size].end = end_of_node(stage, witnesses[size].leader->node, &cost);
    for (int node = 0; node < layout->nodes; node++) {
        int size = sparse_node_size(layout, node);
        double end = end_of_node(stage, node, &cost);
        if (witnesses[size].leader && !stage->actors[rank_on(layout, node, size - 1)])
            end += witnesses[size].end - witnesses[size].leader->clock;
        cost.seconds = fmax(cost.seconds, end);
    }
    for (size_t i = 0; i < stage->links.room; i++) {
        const struct sparse_link *link = &stage->links.places[i];
        cost.connections += link->remote;
        for (int way = 0; link->remote && way < 2; way++)
            cost.busiest_link = fmax(cost.busiest_link, link->ways[way].bytes);
    }
    if (stage->mirrored) {
        cost.messages *= layout->nodes;
        cost.connections *= layout->nodes / 2.0;
    }
    return cost;
}

static void dismiss(struct sparse_stage *stage)
{
    for (int rank = 0; rank < stage->query->layout.ranks; rank++) {
        struct sparse_actor *actor = stage->actors[rank];
        if (actor) {
            sparse_plan_free(&actor->plan);
            free(actor->tickets);
            free(actor);
        }
    }
    while (stage->mirror.oldest)
        free(sparse_way_match(&stage->mirror, false));
    sparse_pairs_free(&stage->links);
    free(stage->actors);
}

struct sparse_cost sparse_play(const struct sparse_query *query, const struct sparse_model *model,
                               enum sparse_scope scope, double step_limit)
{
    const struct sparse_layout *layout = &query->layout;
    struct sparse_stage stage = {.query = query,
                                 .model = model,
                                 .mirrored = scope == SPARSE_ONE_NODE,
                                 .actors = sparse_tool_zeroed(layout->ranks, sizeof(void *)),
                                 .steps_left = step_limit};
    struct witness *witnesses = sparse_tool_zeroed(layout->largest_node + 1, sizeof *witnesses);
    if (scope == SPARSE_LEADERS)
        cast_leaders(&stage, witnesses);
    else if (scope == SPARSE_ONE_NODE)
        cast_node(&stage, layout->nodes / 2);
    for (int node = 0; scope == SPARSE_EVERY_RANK && node < layout->nodes; node++)
        cast_node(&stage, node);
    sparse_stage_run(&stage);
    struct sparse_cost cost = add_up(&stage, witnesses);
    dismiss(&stage);
    free(witnesses);
    return cost;
}
