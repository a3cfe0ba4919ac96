/* Lists of blocks that need not lie side by side, and how they travel. */
#ifndef SPARSE_BLOCKS_H
#define SPARSE_BLOCKS_H

#include "plan/teams/team.h"

struct sparse_block {
    struct sparse_ref at;
    size_t bytes;
};

/* The index-th window of `step` bytes. It is empty past the block's end. */
static inline struct sparse_block sparse_window(struct sparse_block block, size_t index,
                                                size_t step)
{
    size_t from = sparse_min(index * step, block.bytes);
    return (struct sparse_block){sparse_plus(block.at, from), sparse_min(step, block.bytes - from)};
}

/* `count` of the `size` blocks, from `first`. Past the last they go on at block 0. */
struct sparse_row {
    struct sparse_block *blocks;
    int size, first, count;
};

static inline struct sparse_row sparse_whole_row(struct sparse_block *blocks, int count)
{
    return (struct sparse_row){blocks, count, 0, count};
}

static inline struct sparse_block *sparse_row_at(struct sparse_row row, int index)
{
    return &row.blocks[sparse_around(row.first, index, row.size)];
}

size_t sparse_row_bytes(struct sparse_row row);

/* Takes the blocks that lie side by side off the front of the row. Empty once none is left. */
struct sparse_block sparse_next_run(struct sparse_row *row);

/* Cuts a vector into `count` parts of whole elements, as equal as they can be. */
struct sparse_block *sparse_split(const struct sparse_team *team, struct sparse_ref vector,
                                  size_t bytes, int count);
/* Blocks of the same sizes, side by side from `at`. */
struct sparse_block *sparse_side_by_side(const struct sparse_team *team,
                                         const struct sparse_block *blocks, int count,
                                         struct sparse_ref at);

/* Gives the blocks that are nowhere a place in scratch, side by side. */
void sparse_find_room(const struct sparse_team *team, struct sparse_row row);

/* The row's bytes in one piece: where they are, or else in scratch. The second copies them
 * there. */
struct sparse_block sparse_room_for(const struct sparse_team *team, struct sparse_row row);
struct sparse_block sparse_packed(const struct sparse_team *team, struct sparse_row row);
void sparse_unpack(const struct sparse_team *team, struct sparse_row row, struct sparse_ref packed);

/* Small blocks share a message, and large ones travel uncopied. Empty ones take no message. */
void sparse_send_row(const struct sparse_team *team, int member, struct sparse_row row);
/* With `operands`, an array like the row's, each block becomes the message op its operand. */
void sparse_receive_row(const struct sparse_team *team, int member, struct sparse_row row,
                        struct sparse_block *operands);

#endif
