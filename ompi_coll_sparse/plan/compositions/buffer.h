/* A buffer that has a block for every rank, and the part of it that one segment moves.
 *
 * Between nodes, a segment takes one window of each node's blocks, so that all nodes are busy at
 * once. On a single node it takes one window of each rank's block. A buffer that is `undivided`
 * has one window of all its blocks in a segment.
 */
#ifndef SPARSE_BUFFER_H
#define SPARSE_BUFFER_H

#include "plan/compositions/hierarchy.h"

struct sparse_buffer {
    struct sparse_ref base;
    size_t block;         /* where all are equal */
    const size_t *starts; /* else the sum of the sizes before each position, and then the total */
    const size_t *places; /* each block's offset, if the blocks do not lie side by side */
    bool undivided;
};

static inline struct sparse_buffer sparse_users_buffer(const struct sparse_problem *problem,
                                                       enum sparse_space space)
{
    return (struct sparse_buffer){
        sparse_ref(space, 0), sparse_equal_block(problem, space),
        space == SPARSE_INPUT ? problem->input_starts : problem->output_starts, .places = NULL};
}

static inline size_t sparse_bytes_before(const struct sparse_buffer *buffer, int position)
{
    return buffer->starts ? buffer->starts[position] : buffer->block * position;
}

static inline struct sparse_block sparse_block_at(const struct sparse_buffer *buffer, int position)
{
    size_t start = sparse_bytes_before(buffer, position);
    return (struct sparse_block){
        sparse_plus(buffer->base, buffer->places ? buffer->places[position] : start),
        sparse_bytes_before(buffer, position + 1) - start};
}

struct sparse_block sparse_blocks_of_node(const struct sparse_layout *layout,
                                          const struct sparse_buffer *buffer, int node);

/* What is cut into windows, at its longest. */
size_t sparse_largest_part(const struct sparse_layout *layout, const struct sparse_buffer *buffer);

/* As in a demand. */
double sparse_vacant_share(const struct sparse_layout *layout, const struct sparse_buffer *buffer);

/* How many such windows a segment has. */
static inline size_t sparse_window_count(const struct sparse_layout *layout)
{
    return layout->nodes > 1 ? layout->nodes : layout->ranks;
}

/* Each node's part of a segment. Its place is right only if the blocks lie side by side. */
struct sparse_block *sparse_parts_of_nodes(const struct sparse_hierarchy *h,
                                           const struct sparse_buffer *buffer, size_t index);
/* That part of one node, rank by rank. */
struct sparse_row sparse_parts_of_ranks(const struct sparse_hierarchy *h,
                                        const struct sparse_buffer *buffer, size_t index, int node);
/* This node's, in the order of its team. */
struct sparse_block *sparse_by_member(const struct sparse_hierarchy *h,
                                      const struct sparse_block *by_rank);
/* Where this rank's part of a segment is, if its block alone is at `block`. */
struct sparse_ref sparse_own_part(const struct sparse_hierarchy *h,
                                  const struct sparse_buffer *buffer, size_t index,
                                  struct sparse_ref block);

#endif
