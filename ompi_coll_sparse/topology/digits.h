/* Distances on a circle, written with signed digits. Trees, routes and Bruck's exchanges all take
 * one digit a round.
 *
 * In radix k the digits run from -(k - 1) / 2 to k / 2, so a round needs only the links
 * +-d * k^j with d <= k / 2. With radix 4 the digits are -1, 0, 1 and 2, and 7 = -1 + 2 * 4.
 */
#ifndef SPARSE_DIGITS_H
#define SPARSE_DIGITS_H

#include "topology/arithmetic.h"

struct sparse_digit {
    int stride;       /* radix^j */
    int low, high;    /* its values run from -low to high */
    int below, above; /* the lower digits together reach from -below to above */
};

/* The number of digits that tell `size` distances apart. */
static inline int sparse_digit_count(int size, int radix)
{
    int count = 0;
    for (long long reach = 1; reach < size; reach *= radix)
        count++;
    return count;
}

/* The top digit has only as many values as `size` needs. */
static inline struct sparse_digit sparse_digit(int size, int radix, int index)
{
    struct sparse_digit digit = {.stride = 1};
    for (; index > 0; index--, digit.stride *= radix) {
        digit.below += (radix - 1) / 2 * digit.stride;
        digit.above += radix / 2 * digit.stride;
    }
    int values = sparse_smaller(radix, (size - 1) / digit.stride + 1);
    digit.low = (values - 1) / 2;
    digit.high = values / 2;
    return digit;
}

/* The `size` distances are counted from this one, which is 0 or negative. */
static inline int sparse_least_distance(int size, int radix)
{
    struct sparse_digit top = sparse_digit(size, radix, sparse_digit_count(size, radix) - 1);
    return -top.low * top.stride - top.below;
}

#endif
