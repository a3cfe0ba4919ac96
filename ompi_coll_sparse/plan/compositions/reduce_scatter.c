/* Reduce_scatter: a reduce inside each node, a reduce_scatter between the nodes, and a scatter
 * inside each.
 *
 * A segment of that holds a window for every node. Where operands may not be regrouped, or are too
 * large for that, a segment is one window of the whole vector, which is reduced and then scattered.
 */
#include "plan/compositions/buffer.h"
#include "plan/compositions/compositions.h"
#include "plan/compositions/rank_by_rank.h"

enum { SCATTER_COPIES = 4 };
/* Tuning constant: up to this size, work that every rank repeats costs less than two more hops. */
enum { SHORT_VECTOR = 2 << 10 };

struct reduce_scatter {
    struct sparse_hierarchy *h;
    struct sparse_buffer input;
    struct sparse_block result;
};

/* Returns where the leader has this node's totals of the parts, side by side. */
static struct sparse_ref reduce_in_node(const struct sparse_hierarchy *h,
                                        struct sparse_row operands)
{
    struct sparse_ref totals = sparse_team_scratch(&h->nodes, sparse_row_bytes(operands)),
                      at = totals;
    for (struct sparse_block run; (run = sparse_next_run(&operands)).bytes;
         at = sparse_plus(at, run.bytes))
        sparse_reduce(&h->node, h->leader, run.at, h->nodes.holds ? &at : NULL, run.bytes);
    return totals;
}

/* The leader has this node's part of the segment at `ours`. */
static void scatter_in_node(const struct reduce_scatter *call, size_t index, struct sparse_ref ours)
{
    const struct sparse_hierarchy *h = call->h;
    struct sparse_row of_ranks = sparse_parts_of_ranks(h, &call->input, index, h->builder->node);
    sparse_scatter(
        &h->node, h->leader, sparse_own_part(h, &call->input, index, call->result.at),
        sparse_by_member(h, sparse_side_by_side(&h->node, of_ranks.blocks, of_ranks.count, ours)));
}

/* Every rank gets the node's totals, and then its own result straight from the carriers. */
static void on_every_rank(const struct reduce_scatter *call, size_t index,
                          struct sparse_block *of_nodes)
{
    const struct sparse_hierarchy *h = call->h;
    struct sparse_team nodes = sparse_held_by(&h->nodes, SPARSE_EVERY_RANK);
    struct sparse_block all = sparse_packed(&h->node, sparse_whole_row(of_nodes, nodes.size));
    struct sparse_ref totals = sparse_scratch(h->builder, all.bytes);
    struct sparse_ref ours = sparse_scratch(h->builder, of_nodes[nodes.me].bytes);
    sparse_allreduce(&h->node, all.at, totals, all.bytes);
    sparse_reduce_scatter(&nodes, sparse_side_by_side(&nodes, of_nodes, nodes.size, totals), ours);
    struct sparse_row of_ranks = sparse_parts_of_ranks(h, &call->input, index, nodes.me);
    struct sparse_block mine =
        sparse_side_by_side(&h->node, of_ranks.blocks, of_ranks.count, ours)[h->builder->me];
    sparse_copy(&h->node, sparse_own_part(h, &call->input, index, call->result.at), mine.at,
                mine.bytes);
}

static void plan_segment(void *context, size_t index)
{
    const struct reduce_scatter *call = context;
    const struct sparse_hierarchy *h = call->h;
    struct sparse_ref result = sparse_own_part(h, &call->input, index, call->result.at);
    if (h->nodes.size == 1) {
        struct sparse_row of_ranks = sparse_parts_of_ranks(h, &call->input, index, 0);
        sparse_reduce_scatter(&h->node, sparse_by_member(h, of_ranks.blocks), result);
        return;
    }
    struct sparse_block *of_nodes = sparse_parts_of_nodes(h, &call->input, index);
    if (h->node.size == 1) {
        sparse_reduce_scatter(&h->nodes, of_nodes, result);
        return;
    }
    if (h->node.algorithm->replicates && sparse_node_is_flat(h) &&
        sparse_input_bytes(h->problem) <= SHORT_VECTOR) {
        on_every_rank(call, index, of_nodes);
        return;
    }
    struct sparse_ref totals = reduce_in_node(h, sparse_whole_row(of_nodes, h->nodes.size));
    struct sparse_ref ours = sparse_team_scratch(&h->nodes, of_nodes[h->nodes.me].bytes);
    sparse_reduce_scatter(&h->nodes,
                          sparse_side_by_side(&h->nodes, of_nodes, h->nodes.size, totals), ours);
    scatter_in_node(call, index, ours);
}

static void reduce_and_scatter(void *context, size_t index)
{
    const struct reduce_scatter *call = context;
    const struct sparse_hierarchy *h = call->h;
    struct sparse_block all = {call->input.base, sparse_input_bytes(h->problem)};
    struct sparse_block operand = sparse_window(all, index, h->schedule.segment);
    struct sparse_ref total = sparse_reduce(&h->node, h->leader, operand.at, NULL, operand.bytes);
    total = sparse_reduce(&h->nodes, 0, total, NULL, operand.bytes);
    struct sparse_block *of_nodes =
        sparse_side_by_side(&h->nodes, sparse_parts_of_nodes(h, &call->input, index), h->nodes.size,
                            h->problem->position == 0 ? total : sparse_nowhere());
    sparse_find_room(&h->nodes, (struct sparse_row){of_nodes, h->nodes.size, h->nodes.me, 1});
    struct sparse_ref ours = of_nodes[h->nodes.me].at;
    sparse_next_round(&h->nodes);
    sparse_scatter(&h->nodes, 0, ours, of_nodes);
    scatter_in_node(call, index, ours);
}

static void put_in_place(void *context, size_t index)
{
    const struct reduce_scatter *call = context;
    (void)index;
    sparse_emit_copy(call->h->builder, sparse_ref(SPARSE_OUTPUT, 0), call->result.at,
                     call->result.bytes);
}

void sparse_plan_reduce_scatter(struct sparse_builder *builder)
{
    const struct sparse_problem *problem = builder->problem;
    const struct sparse_layout *layout = problem->layout;
    struct reduce_scatter call = {
        .input = sparse_users_buffer(problem, SPARSE_INPUT),
        .result = {sparse_ref(SPARSE_OUTPUT, 0), sparse_output_bytes(problem)}};
    size_t largest = sparse_largest_part(layout, &call.input);
    struct sparse_demand demand = sparse_reduction_demand(problem, SPARSE_REDUCE_SCATTER, largest,
                                                          sparse_window_count(layout));
    demand.vacant = sparse_vacant_share(layout, &call.input);
    call.h = sparse_hierarchy(builder, demand);
    call.input.undivided = !call.h->fits || (layout->nodes > 1 && !sparse_may_regroup(problem));
    if (call.input.undivided) {
        largest = sparse_input_bytes(problem);
        demand = sparse_reduction_demand(problem, SPARSE_REDUCE, largest, 1);
        demand.node_copies += SCATTER_COPIES;
        call.h = sparse_hierarchy(builder, demand);
    }
    /* In place, the result would overwrite operands that have yet to leave. */
    bool aside = problem->in_place && call.result.bytes;
    if (aside) {
        struct sparse_step reserve = sparse_step(SPARSE_RESERVE, call.result.bytes);
        reserve.target = call.result.at = sparse_ref(SPARSE_KEPT, 0);
        sparse_append(builder, reserve);
    }
    if (call.h->fits)
        sparse_in_segments(call.h, largest,
                           call.input.undivided ? reduce_and_scatter : plan_segment, &call);
    for (int target = 0; !call.h->fits && target < layout->ranks; target++)
        sparse_reduce_rank_by_rank(call.h, sparse_block_at(&call.input, target), target,
                                   call.result.at);
    if (aside)
        sparse_plan_once(builder, put_in_place, &call);
}
