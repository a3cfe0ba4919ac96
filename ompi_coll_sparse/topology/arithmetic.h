/* Integer arithmetic that graphs and plans share. */
#ifndef SPARSE_ARITHMETIC_H
#define SPARSE_ARITHMETIC_H

#include <stddef.h>

static inline size_t sparse_min(size_t a, size_t b)
{
    return a < b ? a : b;
}

static inline size_t sparse_max(size_t a, size_t b)
{
    return a > b ? a : b;
}

static inline int sparse_smaller(int a, int b)
{
    return a < b ? a : b;
}

static inline int sparse_larger(int a, int b)
{
    return a > b ? a : b;
}

static inline size_t sparse_divide_up(size_t a, size_t b)
{
    return a / b + (a % b != 0);
}

/* The least k with 2^k >= value. */
static inline int sparse_log2(int value)
{
    return value <= 1 ? 0 : 32 - __builtin_clz((unsigned)value - 1);
}

/* The index that `offset` steps along a circle of `size` lead to; |offset| is at most size. */
static inline int sparse_around(int index, int offset, int size)
{
    int sum = index + offset;
    return sum < 0 ? sum + size : sum >= size ? sum - size : sum;
}

/* Where part `index` starts, if `total` is cut into `parts` that differ by one at most. */
static inline int sparse_share_start(int total, int parts, int index)
{
    return (int)((long long)total * index / parts);
}

/* The part that holds item `item`. */
static inline int sparse_share_of(int total, int parts, int item)
{
    return (int)(((long long)(item + 1) * parts - 1) / total);
}

#endif
