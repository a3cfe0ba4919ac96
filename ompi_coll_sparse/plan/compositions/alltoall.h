/* The alltoall, for its v and w forms: blocks for the same node go straight to their targets, and
 * the router takes the others. */
#ifndef SPARSE_ALLTOALL_H
#define SPARSE_ALLTOALL_H

#include "plan/compositions/router.h"

/* A pass of the router, and how many of its windows have something for this rank to do. */
struct sparse_busy_pass {
    size_t pass, windows;
};

struct sparse_alltoall {
    struct sparse_router router; /* the first member */
    struct sparse_hierarchy *h;
    size_t block; /* where all are equal */
    size_t windows, local_piece, local_segments;
    const struct sparse_busy_pass *busy; /* in ascending order; NULL if all are */
    size_t busy_count;
};

/* For blocks of about this size. Returns false if it has planned the whole call, without a
 * router. */
bool sparse_alltoall_prepare(struct sparse_builder *builder, struct sparse_alltoall *call,
                             size_t block);

/* Sets the size of the segments. All ranks give the same `largest`, which no block exceeds. */
void sparse_alltoall_shape(struct sparse_alltoall *call, size_t largest);

/* `local` is the longest block that this rank has with its own node. */
void sparse_alltoall_route(struct sparse_alltoall *call, size_t local);

#endif
