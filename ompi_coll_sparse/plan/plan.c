#include "plan/pairs.h"

#include <stdlib.h>

/* Tuning constant: planning a batch of this many steps costs far less than running it. */
enum { BATCH_STEPS = 384 };

static void choose_planner(struct sparse_plan *plan)
{
    switch (plan->problem.collective) {
    case SPARSE_BCAST:
        sparse_plan_bcast(plan);
        break;
    case SPARSE_REDUCE:
        sparse_plan_reduce(plan);
        break;
    case SPARSE_BARRIER: /* an allreduce of nothing */
    case SPARSE_ALLREDUCE:
        sparse_plan_allreduce(plan);
        break;
    case SPARSE_ALLGATHER:
    case SPARSE_ALLGATHERV:
        sparse_plan_allgather(plan);
        break;
    case SPARSE_REDUCE_SCATTER:
    case SPARSE_REDUCE_SCATTER_BLOCK:
        sparse_plan_reduce_scatter(plan);
        break;
    case SPARSE_GATHER:
    case SPARSE_SCATTER:
        sparse_plan_gather_or_scatter(plan);
        break;
    case SPARSE_SCAN:
    case SPARSE_EXSCAN:
        sparse_plan_scan(plan);
        break;
    default:
        if (plan->network.size == 1 || sparse_pairs_span_nodes(plan))
            sparse_plan_pairs(plan);
        else if (sparse_has_trait(plan->problem.collective, SPARSE_ROOTED) &&
                 !plan->problem.delegates)
            sparse_plan_stream(plan);
        else
            sparse_plan_router(plan);
    }
}

/* Waits for the round that had this round's bank, which also bounds the transfers under way. */
static void open_round(struct sparse_plan *plan)
{
    size_t bank = plan->round % SPARSE_BANKS;
    sparse_wait_until(plan, plan->tickets_after[bank]);
    if (plan->used_bank[bank])
        sparse_drain(plan);
    plan->used_bank[bank] = false;
    plan->landing_bytes = 0;
}

static void plan_batch(struct sparse_plan *plan)
{
    plan->step_count = plan->peer_count = 0;
    sparse_arena_clear(&plan->batch);
    while (plan->round < plan->end_round && plan->step_count < plan->batch_steps) {
        if (!plan->mid_round)
            open_round(plan);
        plan->mid_round = !plan->plan_round(plan);
        sparse_arrive(plan);
        if (plan->mid_round)
            break;
        plan->tickets_after[plan->round++ % SPARSE_BANKS] = plan->tickets;
    }
    bool done = plan->round >= plan->end_round;
    sparse_emit(plan, done ? SPARSE_END : SPARSE_MORE, 0);
    plan->whole = done && plan->first_batch && !plan->cargo[0].taken && !plan->cargo[1].taken;
    plan->first_batch = false;
}

static void set_up(struct sparse_plan *plan)
{
    const struct sparse_problem *problem = &plan->problem;
    const struct sparse_layout *layout = problem->layout;
    plan->node_index = sparse_layout_node_at(layout, problem->position);
    plan->node_start = sparse_node_start(layout, plan->node_index);
    plan->node = (struct sparse_team){.level = SPARSE_INTRA_NODE,
                                      .size = sparse_node_size(layout, plan->node_index),
                                      .me = problem->position - plan->node_start};
    plan->network = (struct sparse_team){.level = SPARSE_INTER_NODE,
                                         .size = layout->nodes,
                                         .me = sparse_is_leader(plan) ? plan->node_index : -1};
    plan->node.delegated =
        plan->node.size > 1 && problem->choice[SPARSE_INTRA_NODE].algorithm == SPARSE_DELEGATE;
    plan->network.delegated =
        plan->network.size > 1 && sparse_network_algorithm(plan) == SPARSE_DELEGATE;
    choose_planner(plan);
}

bool sparse_plan_more(struct sparse_plan *plan)
{
    jmp_buf escape;
    plan->escape = &escape;
    if (setjmp(escape) == 0) {
        if (plan->first_batch)
            set_up(plan);
        plan_batch(plan);
    }
    plan->escape = NULL;
    return !plan->failure;
}

bool sparse_plan_start(struct sparse_plan *plan, const struct sparse_problem *problem)
{
    sparse_plan_finish(plan);
    sparse_arena_clear(&plan->lasting);
    sparse_arena_clear(&plan->batch);
    *plan = (struct sparse_plan){.problem = *problem,
                                 .batch_steps = BATCH_STEPS,
                                 .first_batch = true,
                                 .steps = plan->steps,
                                 .step_room = plan->step_room,
                                 .peers = plan->peers,
                                 .peer_room = plan->peer_room,
                                 .pending = plan->pending,
                                 .pending_room = plan->pending_room};
    return sparse_plan_more(plan);
}

void sparse_plan_finish(struct sparse_plan *plan)
{
    sparse_arena_clear(&plan->cargo[0]);
    sparse_arena_clear(&plan->cargo[1]);
    sparse_plot_clear(&plan->plot, &plan->problem.commons);
}

void sparse_plan_free(struct sparse_plan *plan)
{
    sparse_plan_finish(plan);
    sparse_arena_clear(&plan->lasting);
    sparse_arena_clear(&plan->batch);
    free(plan->steps);
    free(plan->peers);
    free(plan->pending);
    *plan = (struct sparse_plan){0};
}

size_t sparse_plan_memory(const struct sparse_plan *plan)
{
    return plan->step_room * sizeof *plan->steps + plan->peer_room * sizeof *plan->peers +
           plan->lasting.taken + plan->batch.taken;
}
