/* Scan and exscan: a scan inside each node, an exscan of the nodes' totals, and a bcast inside each
 * of what came before it.
 *
 * That regroups the operands. Where it may not, because a node's ranks are not consecutive or the
 * order is fixed, every rank's prefix is combined from the left: by each rank itself after an
 * allgather, or along the chain of the ranks.
 */
#include "plan/compositions/allgather.h"
#include "plan/compositions/compositions.h"
#include "plan/compositions/rank_by_rank.h"

static bool is_exclusive(const struct sparse_hierarchy *h)
{
    return h->problem->collective == SPARSE_EXSCAN;
}

/* Returns where every rank has the total of the earlier nodes. The last rank knows this node's. */
static struct sparse_ref earlier_nodes(const struct sparse_hierarchy *h, struct sparse_ref total,
                                       size_t bytes)
{
    int last = h->node.size - 1, holder = sparse_is_delegated(&h->nodes) ? 0 : last;
    struct sparse_team nodes = sparse_held_by(&h->nodes, holder);
    if (holder != last && h->node.me == last) {
        sparse_local_send(h->builder, &holder, 1, total, bytes);
    } else if (holder != last && nodes.holds) {
        total = sparse_scratch(h->builder, bytes);
        sparse_local_receive(h->builder, last, sparse_store(total), bytes);
    }
    struct sparse_ref before = sparse_scratch(h->builder, nodes.me > 0 ? bytes : 0);
    sparse_scan(&nodes, total, before, bytes, true);
    if (nodes.me > 0)
        sparse_bcast(&h->node, holder, before, bytes);
    return before;
}

static void plan_segment(void *context, size_t index)
{
    const struct sparse_hierarchy *h = context;
    struct sparse_block result = sparse_result_segment(h, index);
    size_t bytes = result.bytes;
    struct sparse_ref operand =
        sparse_apart_from(&h->node, sparse_operand_segment(h, index), result.at, bytes);
    bool exclusive = is_exclusive(h), has_local = !exclusive || h->node.me > 0;
    struct sparse_ref local = h->nodes.me == 0   ? result.at
                              : h->node.size > 1 ? sparse_scratch(h->builder, bytes)
                                                 : operand;
    sparse_scan(&h->node, operand, local, bytes, exclusive);
    if (h->nodes.size == 1)
        return;
    struct sparse_ref total = h->node.size > 1 ? local : operand;
    if (exclusive && has_local && h->node.me == h->node.size - 1) {
        total = sparse_scratch(h->builder, bytes);
        sparse_emit_combine(h->builder, total, local, operand, bytes);
    }
    struct sparse_ref before = earlier_nodes(h, total, bytes);
    if (h->nodes.me > 0 && has_local)
        sparse_emit_combine(h->builder, result.at, before, local, bytes);
    else if (h->nodes.me > 0)
        sparse_emit_copy(h->builder, result.at, before, bytes);
}

static void gather_and_combine(void *context, size_t index)
{
    const struct sparse_hierarchy *h = context;
    const struct sparse_layout *layout = h->problem->layout;
    size_t bytes = h->problem->bytes;
    struct sparse_buffer all = {sparse_scratch(h->builder, bytes * layout->ranks), .block = bytes};
    struct sparse_ref own = sparse_block_at(&all, h->problem->position).at;
    sparse_emit_copy(h->builder, own, sparse_operand_segment(h, 0), bytes);
    sparse_allgather_segment(h, &all, own, index);
    struct sparse_ref result = sparse_ref(SPARSE_OUTPUT, 0), prefix = all.base;
    int count = sparse_layout_rank(layout, h->problem->position) + !is_exclusive(h);
    for (int rank = 1; rank < count; rank++, prefix = result)
        sparse_emit_combine(h->builder, result, prefix,
                            sparse_block_at(&all, sparse_layout_position(layout, rank)).at, bytes);
    if (count == 1)
        sparse_emit_copy(h->builder, result, prefix, bytes);
}

/* The allgather takes all operands through each port; the chain pays a latency for each message. */
static bool is_worth_gathering(const struct sparse_problem *problem)
{
    enum { COPIES = 8 };
    const struct sparse_layout *layout = problem->layout;
    const struct sparse_network *network = &problem->network;
    size_t all = problem->bytes * layout->ranks,
           segment = problem->choice[SPARSE_INTER_NODE].segment;
    double messages = sparse_layout_consecutive(layout) ? layout->nodes : layout->ranks;
    double each = network->latency + 2 * network->overhead +
                  (double)sparse_min(problem->bytes, 64 << 10) / network->bandwidth;
    return all <= problem->max_scratch / COPIES && (!segment || problem->bytes <= segment) &&
           problem->choice[SPARSE_INTER_NODE].algorithm != SPARSE_RING &&
           (double)all / network->bandwidth < messages * each;
}

void sparse_plan_scan(struct sparse_builder *builder)
{
    const struct sparse_problem *problem = builder->problem;
    const struct sparse_layout *layout = problem->layout;
    struct sparse_demand demand = sparse_reduction_demand(problem, SPARSE_SCAN, problem->bytes, 1);
    demand.node_copies = 8 + (size_t)layout->largest_node;
    bool in_stages = layout->nodes == 1 || sparse_may_regroup(problem);
    if (!in_stages && is_worth_gathering(problem)) {
        demand = sparse_allgather_demand(layout, &(struct sparse_buffer){.block = problem->bytes});
        demand.one_segment = true;
        sparse_plan_once(builder, gather_and_combine, sparse_hierarchy(builder, demand));
        return;
    }
    struct sparse_hierarchy *h = sparse_hierarchy(builder, demand);
    if (in_stages && h->fits)
        sparse_in_segments(h, problem->bytes, plan_segment, h);
    else
        sparse_scan_rank_by_rank(h);
}
