/* Sums up repeated measurements. */
#ifndef SPARSE_STATISTICS_H
#define SPARSE_STATISTICS_H

#include <math.h>
#include <stdlib.h>

static inline int sparse_ascending(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

/* Sorts the values. `share` is below 1. */
static inline double sparse_quantile(double *values, int count, double share)
{
    qsort(values, count, sizeof *values, sparse_ascending);
    return values[(int)(share * count)];
}

/* A geometric mean, which is 1 while it is empty. */
struct sparse_mean {
    double logarithms;
    int count;
};

static inline void sparse_mean_add(struct sparse_mean *mean, double value)
{
    mean->logarithms += log(value);
    mean->count++;
}

static inline double sparse_mean_of(struct sparse_mean mean)
{
    return mean.count > 0 ? exp(mean.logarithms / mean.count) : 1;
}

#endif
