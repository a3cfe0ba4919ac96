/* Finds the best setup for one case. */
#ifndef SPARSE_SEARCH_H
#define SPARSE_SEARCH_H

#include "tools/tuner/tuning.h"

/* Among the choices that keep to the overlay's connections, or among those that need not. */
enum sparse_field { SPARSE_BOUNDED, SPARSE_UNBOUNDED };

/* The seconds for one call at each of the case's sizes, under its best setup. */
double sparse_case_seconds(const struct sparse_case *tuned);
/* The least time in which a search can find and confirm anything. */
double sparse_search_least_seconds(const struct sparse_case *tuned);

/* Needs every point surveyed. Collective. */
void sparse_search(const struct sparse_tuning *tuning, struct sparse_case *tuned,
                   enum sparse_field field, double seconds);

#endif
