/* Turns one rank's part in a collective into steps. */
#ifndef SPARSE_PLAN_H
#define SPARSE_PLAN_H

#include "plan/program.h"

/* `plan` is all zeros or was used before. These return false, and set `failure`, if they fail. */
bool sparse_plan_start(struct sparse_plan *plan, const struct sparse_problem *problem);
bool sparse_plan_more(struct sparse_plan *plan);

/* Gives back what a plan that is not whole has kept for its run. */
void sparse_plan_finish(struct sparse_plan *plan);
void sparse_plan_free(struct sparse_plan *plan);
size_t sparse_plan_memory(const struct sparse_plan *plan);

#endif
