#include "plan/compositions/buffer.h"

struct sparse_block sparse_blocks_of_node(const struct sparse_layout *layout,
                                          const struct sparse_buffer *buffer, int node)
{
    size_t start = sparse_bytes_before(buffer, sparse_node_start(layout, node));
    return (struct sparse_block){sparse_plus(buffer->base, start),
                                 sparse_bytes_before(buffer, sparse_node_start(layout, node + 1)) -
                                     start};
}

size_t sparse_largest_part(const struct sparse_layout *layout, const struct sparse_buffer *buffer)
{
    if (!buffer->starts)
        return buffer->block * (layout->nodes > 1 ? layout->largest_node : 1);
    size_t largest = 0;
    for (int i = 0; i < (int)sparse_window_count(layout); i++)
        largest =
            sparse_max(largest, layout->nodes > 1 ? sparse_blocks_of_node(layout, buffer, i).bytes
                                                  : sparse_block_at(buffer, i).bytes);
    return largest;
}

double sparse_vacant_share(const struct sparse_layout *layout, const struct sparse_buffer *buffer)
{
    double room = (double)sparse_largest_part(layout, buffer) * (double)sparse_window_count(layout);
    return room ? 1 - (double)sparse_bytes_before(buffer, layout->ranks) / room : 0;
}

/* The part of a block that has `before` bytes ahead of it in what is cut into windows. */
static struct sparse_block in_window(const struct sparse_hierarchy *h, struct sparse_block block,
                                     size_t index, size_t before)
{
    size_t from = index * h->schedule.segment, to = from + h->schedule.segment;
    from = sparse_min(from - sparse_min(from, before), block.bytes);
    to = sparse_min(to - sparse_min(to, before), block.bytes);
    return (struct sparse_block){sparse_plus(block.at, from), to - from};
}

struct sparse_block *sparse_parts_of_nodes(const struct sparse_hierarchy *h,
                                           const struct sparse_buffer *buffer, size_t index)
{
    struct sparse_block *parts = sparse_temporary(h->builder, h->nodes.size, sizeof *parts);
    for (int node = 0; node < h->nodes.size; node++) {
        int first = sparse_node_start(h->problem->layout, node);
        parts[node] = in_window(h, sparse_blocks_of_node(h->problem->layout, buffer, node), index,
                                buffer->undivided ? sparse_bytes_before(buffer, first) : 0);
    }
    return parts;
}

/* The part of the block at `position`, on the node that starts at `first`. */
static struct sparse_block part_at(const struct sparse_hierarchy *h,
                                   const struct sparse_buffer *buffer, size_t index, int first,
                                   int position)
{
    int start = buffer->undivided ? 0 : h->nodes.size > 1 ? first : position;
    return in_window(h, sparse_block_at(buffer, position), index,
                     sparse_bytes_before(buffer, position) - sparse_bytes_before(buffer, start));
}

struct sparse_row sparse_parts_of_ranks(const struct sparse_hierarchy *h,
                                        const struct sparse_buffer *buffer, size_t index, int node)
{
    int first = sparse_node_start(h->problem->layout, node);
    int count = sparse_node_size(h->problem->layout, node);
    struct sparse_block *parts = sparse_temporary(h->builder, count, sizeof *parts);
    for (int i = 0; i < count; i++)
        parts[i] = part_at(h, buffer, index, first, first + i);
    return sparse_whole_row(parts, count);
}

struct sparse_block *sparse_by_member(const struct sparse_hierarchy *h,
                                      const struct sparse_block *by_rank)
{
    struct sparse_block *parts = sparse_temporary(h->builder, h->node.size, sizeof *parts);
    for (int member = 0; member < h->node.size; member++)
        parts[member] = by_rank[sparse_peer(&h->node, member)];
    return parts;
}

struct sparse_ref sparse_own_part(const struct sparse_hierarchy *h,
                                  const struct sparse_buffer *buffer, size_t index,
                                  struct sparse_ref block)
{
    int position = h->problem->position;
    struct sparse_block part = part_at(h, buffer, index, h->builder->node_start, position);
    return sparse_plus(block, part.at.offset - sparse_block_at(buffer, position).at.offset);
}
