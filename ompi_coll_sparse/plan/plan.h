/* Turns one rank's part in a collective into steps. */
#ifndef SPARSE_PLAN_H
#define SPARSE_PLAN_H

#include "plan/program.h"

/* `plan` is all zeros or was used before. These return false, and set `failure`, if they fail. */
bool sparse_plan_start(struct sparse_plan *plan, const struct sparse_problem *problem);
/* At SPARSE_MORE: makes `steps` the second part. */
bool sparse_plan_more(struct sparse_plan *plan);
/* At SPARSE_END: makes them the first again. */
void sparse_plan_finish(struct sparse_plan *plan);

/* Whether it can run again, for the same counts. */
bool sparse_plan_lasts(const struct sparse_plan *plan);

void sparse_plan_free(struct sparse_plan *plan);
size_t sparse_plan_memory(const struct sparse_plan *plan);

#endif
