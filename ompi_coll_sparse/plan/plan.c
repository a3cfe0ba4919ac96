#include "plan/plan.h"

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
};

static void build(struct sparse_builder *builder, bool first)
{
    void (*resume)(void *) = builder->resume;
    builder->resume = NULL;
    if (first)
        compositions[builder->problem->collective](builder);
    else
        resume(builder->context);
    sparse_append(builder, sparse_step(builder->resume ? SPARSE_MORE : SPARSE_END, 0));
    builder->plan->whole = first && !builder->resume;
}

bool sparse_plan_more(struct sparse_plan *plan)
{
    jmp_buf escape;
    plan->step_count = plan->peer_count = 0;
    sparse_arena_clear(&plan->delegations);
    plan->builder->escape = &escape;
    if (setjmp(escape) == 0)
        build(plan->builder, !plan->builder->resume);
    plan->builder->escape = NULL;
    if (plan->whole)
        sparse_plan_finish(plan);
    return !plan->failure;
}

bool sparse_plan_start(struct sparse_plan *plan, const struct sparse_problem *problem)
{
    sparse_plan_finish(plan);
    plan->problem = *problem;
    plan->whole = false;
    plan->segments = 0;
    plan->builder = sparse_builder_new(plan);
    plan->failure = plan->builder ? NULL : sparse_no_memory;
    return plan->builder && sparse_plan_more(plan);
}

void sparse_plan_finish(struct sparse_plan *plan)
{
    if (plan->builder)
        sparse_builder_free(plan->builder);
    plan->builder = NULL;
}

void sparse_plan_free(struct sparse_plan *plan)
{
    sparse_plan_finish(plan);
    sparse_arena_clear(&plan->delegations);
    free(plan->steps);
    free(plan->peers);
    *plan = (struct sparse_plan){0};
}

size_t sparse_plan_memory(const struct sparse_plan *plan)
{
    return plan->step_room * sizeof *plan->steps + plan->peer_room * sizeof *plan->peers +
           plan->delegations.taken;
}
