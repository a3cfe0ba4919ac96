#include "tools/simulator/plans.h"

#include <stdlib.h>

struct sparse_plans sparse_plans_new(const struct sparse_query *query, size_t most_segments,
                                     bool shares)
{
    return (struct sparse_plans){
        query, most_segments,
        .shared = shares ? sparse_tool_zeroed(query->layout.largest_node, sizeof(void *)) : NULL};
}

static struct sparse_plan *make(struct sparse_plans *plans, int node, int member)
{
    struct sparse_plan *plan = sparse_tool_zeroed(1, sizeof *plan);
    sparse_query_plan(plans->query, sparse_rank_on(&plans->query->layout, node, member),
                      plans->most_segments, plan);
    if (plans->count == plans->room) {
        plans->room = 2 * plans->room + 64;
        plans->made = sparse_tool_resize(plans->made, plans->room, sizeof(void *));
    }
    return plans->made[plans->count++] = plan;
}

static bool can_be_shared(const struct sparse_plan *plan)
{
    for (size_t i = 0; i < plan->step_count; i++)
        if (plan->steps[i].kind == SPARSE_SEND || plan->steps[i].kind == SPARSE_RECEIVE)
            return false;
    return plan->whole;
}

static void book(uint64_t *balances, int writer, int reader, size_t bytes, uint64_t times)
{
    uint64_t hash = ((uint64_t)writer << 44 ^ (uint64_t)reader << 24 ^ bytes) + 1;
    hash *= UINT64_C(0x9e3779b97f4a7c15);
    hash ^= hash >> 31;
    balances[writer] += times * hash;
    balances[reader] += times * hash;
}

/* A publication adds its hash to the balances of both ends, and the read takes it off again. So a
 * rank's balance is 0 if its plan and the others agree on what passes between them. */
static void book_plan(uint64_t *balances, const struct sparse_plan *plan, int member, int sign)
{
    for (struct sparse_walk walk = sparse_walk(plan); sparse_walk_back(&walk);) {
        const struct sparse_step *step = walk.step;
        uint64_t times = sign * walk.times;
        for (uint32_t i = 0; step->kind == SPARSE_PUBLISH && i < step->count; i++)
            book(balances, member, sparse_reader(plan, step, i), step->bytes, times);
        if (sparse_step_reads(step))
            book(balances, step->peer, member, step->bytes, -times);
    }
}

/* Starts from the shared plans, and replaces each that does not agree with the others. */
static void adapt_shared(struct sparse_plans *plans, int node, struct sparse_plan **of_ranks)
{
    int size = plans->query->layout.largest_node;
    uint64_t *balances = sparse_tool_zeroed(size, sizeof *balances);
    for (int member = 0; member < size; member++) {
        /* The first and the last rank hold a node's data. */
        bool own = !plans->shared[member] || member == 0 || member == size - 1;
        of_ranks[member] = own ? make(plans, node, member) : plans->shared[member];
        book_plan(balances, of_ranks[member], member, 1);
    }
    for (int member = 0; member < size; member++) {
        if (balances[member] == 0 || of_ranks[member] != plans->shared[member])
            continue;
        book_plan(balances, of_ranks[member], member, -1);
        of_ranks[member] = make(plans, node, member);
        book_plan(balances, of_ranks[member], member, 1);
        member = 0;
    }
    free(balances);
}

void sparse_plans_of_node(struct sparse_plans *plans, int node, struct sparse_plan **of_ranks)
{
    const struct sparse_layout *layout = &plans->query->layout;
    int size = sparse_node_size(layout, node);
    if (!plans->shared || size < layout->largest_node || node == 0 ||
        node == sparse_node_of_rank(layout, plans->query->root)) {
        for (int member = 0; member < size; member++)
            of_ranks[member] = make(plans, node, member);
        return;
    }
    adapt_shared(plans, node, of_ranks);
    /* Of two plans, the shorter is the one that relays nothing for a carrier. */
    for (int member = 1; member < size; member++) {
        struct sparse_plan **shared = &plans->shared[member];
        if ((!*shared || of_ranks[member]->step_count < (*shared)->step_count) &&
            can_be_shared(of_ranks[member]))
            *shared = of_ranks[member];
    }
}

void sparse_plans_free(struct sparse_plans *plans)
{
    for (size_t i = 0; i < plans->count; i++) {
        sparse_plan_free(plans->made[i]);
        free(plans->made[i]);
    }
    free(plans->made);
    free(plans->shared);
}
