/* The tags of the lanes that last as long as their communicator. Each has a range, from which a
 * call's signature picks one. So a message matches only a receive of the same call. */
#ifndef SPARSE_RUN_TAGS_H
#define SPARSE_RUN_TAGS_H

#include "compat/compat.h"

enum { SPARSE_BLOCKING_LANE, SPARSE_INTERNAL_LANE, SPARSE_NONBLOCKING_LANE, SPARSE_LANES = 16 };

/* The ranges fill the lowest quarter of the PML's negative tags, far from those that Open MPI fixes
 * or hands out. That gives each 2^25 under ob1, and 2^17 under ucx. */
static inline uint32_t sparse_tags_per_lane(void)
{
    uint32_t share = ((uint32_t)mca_pml.pml_max_tag + 1) / 4 / SPARSE_LANES;
    return UINT32_C(1) << (31 - __builtin_clz(share));
}

/* The first tag of the lane's range. */
static inline int sparse_lane_tag(int lane)
{
    return -mca_pml.pml_max_tag + lane * (int)sparse_tags_per_lane();
}

/* 0 if the range is so small that different signatures would often pick the same tag. */
static inline uint32_t sparse_lane_tag_mask(void)
{
    return sparse_tags_per_lane() >= 1 << 16 ? sparse_tags_per_lane() - 1 : 0;
}

#endif
