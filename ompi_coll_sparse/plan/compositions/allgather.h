/* The allgather, for compositions that start with one. */
#ifndef SPARSE_ALLGATHER_H
#define SPARSE_ALLGATHER_H

#include "plan/compositions/buffer.h"

struct sparse_demand sparse_allgather_demand(const struct sparse_layout *layout,
                                             const struct sparse_buffer *buffer);
/* Fills a segment of every rank's `buffer`. This rank's block is at `block`. */
void sparse_allgather_segment(const struct sparse_hierarchy *h, const struct sparse_buffer *buffer,
                              struct sparse_ref block, size_t index);

#endif
