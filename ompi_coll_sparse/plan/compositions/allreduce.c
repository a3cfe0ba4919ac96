/* Allreduce and barrier: a reduce inside each node, an allreduce between the nodes, and a bcast
 * inside each. If a node's pattern leaves its total on every rank, all of them hold it between the
 * nodes too, and need no bcast. */
#include "plan/compositions/bcast.h"
#include "plan/compositions/compositions.h"
#include "plan/compositions/rank_by_rank.h"

static void plan_segment(void *context, size_t index)
{
    struct sparse_hierarchy *h = context;
    struct sparse_ref operand = sparse_operand_segment(h, index);
    struct sparse_block result = sparse_result_segment(h, index);
    if (h->nodes.size == 1) {
        sparse_allreduce(&h->node, operand, result.at, result.bytes);
    } else if (h->node.size > 1 && h->node.algorithm->replicates && sparse_node_is_flat(h)) {
        struct sparse_team nodes = sparse_held_by(&h->nodes, SPARSE_EVERY_RANK);
        struct sparse_ref total = sparse_scratch(h->builder, result.bytes);
        sparse_allreduce(&h->node, sparse_apart_from(&h->node, operand, result.at, result.bytes),
                         total, result.bytes);
        sparse_allreduce(&nodes, total, result.at, result.bytes);
    } else {
        struct sparse_ref total =
            sparse_reduce(&h->node, h->leader, operand, &result.at, result.bytes);
        sparse_allreduce(&h->nodes, total, result.at, result.bytes);
        sparse_bcast(&h->node, h->leader, result.at, result.bytes);
    }
}

void sparse_plan_allreduce(struct sparse_builder *builder)
{
    size_t bytes = builder->problem->bytes;
    struct sparse_hierarchy *h = sparse_hierarchy(
        builder, sparse_reduction_demand(builder->problem, SPARSE_ALLREDUCE, bytes, 1));
    if (h->fits) {
        sparse_in_segments(h, bytes, plan_segment, h);
        return;
    }
    sparse_reduce_rank_by_rank(h, (struct sparse_block){sparse_operand_segment(h, 0), bytes}, 0,
                               sparse_ref(SPARSE_OUTPUT, 0));
    sparse_bcast_output(builder, 0);
}
