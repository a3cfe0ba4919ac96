/* Finds the best setup for one case. */
#ifndef SPARSE_SEARCH_H
#define SPARSE_SEARCH_H

#include "tools/tuner/tuning.h"

/* The seconds for one call at each of the case's sizes, under the defaults. */
double sparse_case_seconds(const struct sparse_case *tuned);
/* The least time in which a search can find and confirm anything. */
double sparse_search_least_seconds(const struct sparse_case *tuned);

/* Needs the points' `before`. Collective. */
void sparse_search(const struct sparse_tuning *tuning, struct sparse_case *tuned, double seconds);

#endif
