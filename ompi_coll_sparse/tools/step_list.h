/* One rank's plan, in words. */
#ifndef SPARSE_STEP_LIST_H
#define SPARSE_STEP_LIST_H

#include "tools/query.h"

/* Prints the first batch of steps, for a call that is SPARSE_PLANNED. */
void sparse_print_steps(const struct sparse_query *query, int rank);

#endif
