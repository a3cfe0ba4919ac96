#include "plan/plan.h"

#include "plan/builder/lengths.h"
#include "plan/compositions/compositions.h"

#include <stdlib.h>

static void (*const compositions[SPARSE_COLLECTIVES])(struct sparse_builder *) = {
    [SPARSE_ALLGATHER] = sparse_plan_allgather,
    [SPARSE_ALLGATHERV] = sparse_plan_allgather,
    [SPARSE_ALLREDUCE] = sparse_plan_allreduce,
    [SPARSE_ALLTOALL] = sparse_plan_alltoall,
    [SPARSE_ALLTOALLV] = sparse_plan_alltoallv,
    [SPARSE_ALLTOALLW] = sparse_plan_alltoallv,
    [SPARSE_BARRIER] = sparse_plan_allreduce, /* of nothing */
    [SPARSE_BCAST] = sparse_plan_bcast,
    [SPARSE_EXSCAN] = sparse_plan_scan,
    [SPARSE_GATHER] = sparse_plan_gather,
    [SPARSE_GATHERV] = sparse_plan_gatherv,
    [SPARSE_REDUCE] = sparse_plan_reduce,
    [SPARSE_REDUCE_SCATTER] = sparse_plan_reduce_scatter,
    [SPARSE_REDUCE_SCATTER_BLOCK] = sparse_plan_reduce_scatter,
    [SPARSE_SCAN] = sparse_plan_scan,
    [SPARSE_SCATTER] = sparse_plan_gather,
    [SPARSE_SCATTERV] = sparse_plan_gatherv,
    [SPARSE_NEIGHBOR_ALLGATHER] = sparse_plan_neighbor,
    [SPARSE_NEIGHBOR_ALLGATHERV] = sparse_plan_neighbor,
    [SPARSE_NEIGHBOR_ALLTOALL] = sparse_plan_neighbor,
    [SPARSE_NEIGHBOR_ALLTOALLV] = sparse_plan_neighbor,
    [SPARSE_NEIGHBOR_ALLTOALLW] = sparse_plan_neighbor,
};

/* Appends the steps of one part. */
static bool build(struct sparse_builder *builder, bool first)
{
    jmp_buf escape;
    builder->escape = &escape;
    builder->plan->step_count = 0;
    sparse_arena_clear(&builder->plan->delegations);
    if (setjmp(escape) == 0) {
        if (first)
            compositions[builder->problem->collective](builder);
        else
            builder->resume(builder->context);
        sparse_append(builder, sparse_step(first && builder->resume ? SPARSE_MORE : SPARSE_END, 0));
    }
    builder->escape = NULL;
    return !builder->plan->failure;
}

static void switch_parts(struct sparse_plan *plan)
{
    struct sparse_part part = {plan->steps, plan->step_count, plan->step_room};
    plan->steps = plan->idle_part.steps;
    plan->step_count = plan->idle_part.count;
    plan->step_room = plan->idle_part.room;
    plan->idle_part = part;
    plan->in_second_part = !plan->in_second_part;
}

static void drop_builder(struct sparse_plan *plan)
{
    if (plan->builder)
        sparse_builder_free(plan->builder);
    plan->builder = NULL;
}

bool sparse_plan_start(struct sparse_plan *plan, const struct sparse_problem *problem)
{
    sparse_plan_finish(plan);
    drop_builder(plan);
    plan->problem = *problem;
    sparse_problem_settle_unit(&plan->problem);
    plan->whole = false;
    plan->segments = plan->peer_count = plan->idle_part.count = 0;
    struct sparse_builder *builder = plan->builder = sparse_builder_new(plan);
    plan->failure = builder ? NULL : sparse_no_memory;
    if (!builder || !build(builder, true))
        return false;
    plan->whole = !builder->resume;
    if (plan->whole) {
        drop_builder(plan);
        return true;
    }
    builder->of_first_part = builder->lasting;
    builder->lasting = (struct sparse_arena){0};
    builder->after_first_part = builder->started;
    return true;
}

bool sparse_plan_more(struct sparse_plan *plan)
{
    struct sparse_builder *builder = plan->builder;
    switch_parts(plan);
    if (sparse_lengths_changed(builder) || !plan->step_count) {
        builder->started = builder->after_first_part;
        build(builder, false);
        sparse_arena_clear(&builder->lasting);
    }
    if (builder->remember && !plan->failure)
        builder->remember(builder->context);
    return !plan->failure;
}

bool sparse_plan_lasts(const struct sparse_plan *plan)
{
    const struct sparse_builder *builder = plan->builder;
    if (!builder)
        return plan->whole;
    /* The second part's delegations take the place of the first's. */
    return !plan->failure && !plan->problem.delegates &&
           (!builder->still_suits || builder->still_suits(builder->context));
}

void sparse_plan_finish(struct sparse_plan *plan)
{
    if (plan->in_second_part)
        switch_parts(plan);
}

void sparse_plan_free(struct sparse_plan *plan)
{
    drop_builder(plan);
    sparse_arena_clear(&plan->delegations);
    free(plan->steps);
    free(plan->idle_part.steps);
    free(plan->peers);
    *plan = (struct sparse_plan){0};
}

size_t sparse_plan_memory(const struct sparse_plan *plan)
{
    return (plan->step_room + plan->idle_part.room) * sizeof *plan->steps +
           plan->peer_room * sizeof *plan->peers + plan->delegations.taken +
           (plan->builder ? plan->builder->of_first_part.taken : 0);
}
