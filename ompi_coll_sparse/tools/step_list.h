/* One rank's plan, in words. */
#ifndef SPARSE_STEP_LIST_H
#define SPARSE_STEP_LIST_H

#include "tools/query.h"

/* For a call that is SPARSE_PLANNED. Unless `all` are wanted, a long list is shortened. */
void sparse_print_steps(const struct sparse_query *query, int rank, bool all);

#endif
