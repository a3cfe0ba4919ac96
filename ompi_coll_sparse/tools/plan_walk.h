/* Reading a finished plan without running it. */
#ifndef SPARSE_PLAN_WALK_H
#define SPARSE_PLAN_WALK_H

#include "plan/program.h"

/* Visits each step once, from the last to the first, and tells how many `times` it runs. */
struct sparse_walk {
    const struct sparse_step *step;
    uint64_t times;
    const struct sparse_step *first, *loop_start;
};

static inline struct sparse_walk sparse_walk(const struct sparse_plan *plan)
{
    return (struct sparse_walk){plan->steps + plan->step_count, 1, plan->steps, plan->steps};
}

static inline bool sparse_walk_back(struct sparse_walk *walk)
{
    if (walk->step == walk->first)
        return false;
    if (walk->step-- == walk->loop_start)
        walk->times = 1;
    if (walk->step->kind == SPARSE_REPEAT) {
        walk->times = walk->step->count + UINT64_C(1);
        walk->loop_start = walk->step - walk->step->first;
    }
    return true;
}

/* The index on the node of a publication's reader. */
static inline int sparse_reader(const struct sparse_plan *plan, const struct sparse_step *step,
                                uint32_t index)
{
    return step->count > 1 ? plan->peers[step->first + index] : step->peer;
}

#endif
