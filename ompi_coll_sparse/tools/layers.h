/* Rules as rectangles of sizes and bytes that lie on one another, the earliest on top. Finds what
 * shows in each of many regions, in O(n log² n) steps however they overlap. */
#ifndef SPARSE_LAYERS_H
#define SPARSE_LAYERS_H

#include "rules/rules.h"

struct sparse_region {
    struct sparse_range size, bytes;
};

/* Of the layers that are on top somewhere in a region: the last, and the first marked one. */
struct sparse_showing {
    uint32_t last, first_marked;
};

enum {
    SPARSE_GROUND = INT32_MAX - 1, /* the index of a marked layer under all others */
    SPARSE_NO_LAYER = INT32_MAX,
};

struct sparse_layer {
    struct sparse_region region;
    uint32_t index;
    bool covers, marked;
    bool asks; /* for `showing`, in its region */
    struct sparse_showing showing;
};

/* The layers that cover must be in the order of their indices. */
void sparse_layers_survey(struct sparse_layer *layers, size_t count);

#endif
