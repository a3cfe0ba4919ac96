/* The fixed graphs over which the leaders of the nodes talk. */
#ifndef SPARSE_OVERLAY_H
#define SPARSE_OVERLAY_H

#include <stdbool.h>

enum sparse_overlay { SPARSE_CIRCULANT, SPARSE_RING_TREE, SPARSE_MESH, SPARSE_OVERLAYS };
extern const char *const sparse_overlay_names[SPARSE_OVERLAYS];

/* The circulant links every pair of up to this many nodes. */
enum { SPARSE_COMPLETE_CIRCULANT = 5 };

/* SPARSE_OVERLAYS for a name that is none of them. */
enum sparse_overlay sparse_overlay_named(const char *name);

bool sparse_overlay_linked(enum sparse_overlay overlay, int nodes, int a, int b);

/* The index that `offset` steps along a circle of `size` lead to; |offset| is at most size. */
static inline int sparse_around(int index, int offset, int size)
{
    int sum = index + offset;
    return sum < 0 ? sum + size : sum >= size ? sum - size : sum;
}

#endif
