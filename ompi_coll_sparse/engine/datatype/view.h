/* A user's buffer as plans see it: packed, with its blocks in order of position. */
#ifndef SPARSE_VIEW_H
#define SPARSE_VIEW_H

#include "engine/dispatch/call.h"
#include "engine/datatype/pack.h"
#include "topology/layout.h"

/* How a buffer is divided. */
struct sparse_blocks {
    const struct sparse_layout *layout;
    bool in_a_row; /* it is one array of its type, whose order is that of the positions */
    size_t total;
    size_t block;        /* where all are equal */
    size_t *starts;      /* else, by position */
    size_t *rank_starts; /* and by rank, where the user gives counts but no offsets */
};

struct sparse_view {
    const struct sparse_side *side;
    const struct sparse_blocks *blocks;
};

/* Where these bytes lie side by side in host memory, or NULL if they do not. */
char *sparse_view_pointer(const struct sparse_view *view, size_t offset, size_t bytes);

/* Copies between `packed` and the buffer. */
int sparse_view_copy(const struct sparse_view *view, struct sparse_indexes *indexes, bool writing,
                     size_t offset, char *packed, size_t bytes);

/* Copies as many of the bytes as it can without packing them, and returns their number. */
size_t sparse_view_mirror(struct sparse_indexes *indexes, const struct sparse_view *target,
                          size_t target_offset, const struct sparse_view *source,
                          size_t source_offset, size_t bytes);

#endif
