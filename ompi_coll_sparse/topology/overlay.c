#include "topology/overlay.h"

#include <strings.h>

const char *const sparse_overlay_names[SPARSE_OVERLAYS] = {"circulant", "ring_tree", "mesh"};

enum sparse_overlay sparse_overlay_named(const char *name)
{
    int overlay = 0;
    while (overlay < SPARSE_OVERLAYS && strcasecmp(name, sparse_overlay_names[overlay]) != 0)
        overlay++;
    return overlay;
}

static bool is_power_of_two(int value)
{
    return (value & (value - 1)) == 0;
}

bool sparse_overlay_linked(enum sparse_overlay overlay, int nodes, int a, int b)
{
    int low = a < b ? a : b, high = a < b ? b : a;
    int forward = high - low, backward = nodes - forward;
    if (forward == 0)
        return false;
    switch (overlay) {
    case SPARSE_CIRCULANT:
        return is_power_of_two(forward) || is_power_of_two(backward);
    case SPARSE_RING_TREE:
        return forward == 1 || backward == 1 || low == (high & (high - 1));
    default:
        return true;
    }
}
