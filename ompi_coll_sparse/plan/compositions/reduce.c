/* Reduce: inside each node, and then between the nodes. */
#include "plan/compositions/compositions.h"
#include "plan/compositions/rank_by_rank.h"

/* The leader holds even the root's total, if the way from the carriers to the root may cross
 * domains. */
static int holder_of(const struct sparse_hierarchy *h)
{
    bool to_root = h->nodes.size == 1 || (!h->node.places && !sparse_is_delegated(&h->nodes));
    return to_root ? sparse_rooted_holder(h) : 0;
}

static void plan_segment(void *context, size_t index)
{
    struct sparse_hierarchy *h = context;
    int holder = holder_of(h), me = h->builder->me;
    struct sparse_team nodes = sparse_held_by(&h->nodes, holder);
    struct sparse_block output = sparse_result_segment(h, index);
    const struct sparse_ref *result = me == h->root ? &output.at : NULL;
    struct sparse_ref total = sparse_reduce(&h->node, sparse_member(&h->node, holder),
                                            sparse_operand_segment(h, index), result, output.bytes);
    total = sparse_reduce(&nodes, h->root_node, total, result, output.bytes);
    if (h->root >= 0 && h->root != holder && me == holder)
        sparse_local_send(h->builder, &h->root, 1, total, output.bytes);
    else if (h->root != holder && me == h->root)
        sparse_local_receive(h->builder, holder, sparse_store(output.at), output.bytes);
}

void sparse_plan_reduce(struct sparse_builder *builder)
{
    const struct sparse_problem *problem = builder->problem;
    struct sparse_hierarchy *h = sparse_hierarchy(
        builder, sparse_reduction_demand(problem, SPARSE_REDUCE, problem->bytes, 1));
    if (h->fits)
        sparse_in_segments(h, problem->bytes, plan_segment, h);
    else
        sparse_reduce_rank_by_rank(
            h, (struct sparse_block){sparse_operand_segment(h, 0), problem->bytes}, problem->root,
            sparse_ref(SPARSE_OUTPUT, 0));
}
