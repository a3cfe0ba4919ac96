#include "engine/datatype/view.h"

#include "plan/step.h"

/* The last position that starts at or before `offset`, which passes over empty blocks. */
static int position_of(const struct sparse_blocks *blocks, size_t offset)
{
    if (!blocks->starts)
        return (int)(offset / blocks->block);
    int low = 0;
    for (int count = blocks->layout->ranks; count > 1; count -= count / 2)
        low += blocks->starts[low + count / 2] <= offset ? count / 2 : 0;
    return low;
}

static inline struct sparse_spot locate(const struct sparse_view *view, size_t offset)
{
    const struct sparse_side *side = view->side;
    const struct sparse_blocks *blocks = view->blocks;
    struct sparse_spot spot = {side->buffer, side->type, offset, blocks->total};
    if (blocks->in_a_row)
        return spot;
    int position = position_of(blocks, offset), rank = sparse_layout_rank(blocks->layout, position);
    size_t start = blocks->starts ? blocks->starts[position] : blocks->block * position;
    spot.offset -= start;
    spot.bytes = blocks->starts ? blocks->starts[position + 1] - start : blocks->block;
    if (side->offsets) {
        ptrdiff_t unit = side->types ? 1 : sparse_extent(spot.type);
        spot.type = side->types ? side->types[rank] : spot.type;
        spot.array = sparse_displace(spot.array, sparse_offset_at(side->offsets, rank) * unit);
    } else {
        size_t before = blocks->rank_starts ? blocks->rank_starts[rank] : blocks->block * rank;
        spot.array = sparse_displace(spot.array, (ptrdiff_t)(before / spot.type->super.size) *
                                                     sparse_extent(spot.type));
    }
    return spot;
}

char *sparse_view_pointer(const struct sparse_view *view, size_t offset, size_t bytes)
{
    if (offset + bytes > view->blocks->total)
        return NULL;
    struct sparse_spot spot = locate(view, offset);
    return spot.offset + bytes <= spot.bytes ? sparse_spot_pointer(spot, bytes) : NULL;
}

int sparse_view_copy(const struct sparse_view *view, struct sparse_indexes *indexes, bool writing,
                     size_t offset, char *packed, size_t bytes)
{
    int status = OMPI_SUCCESS;
    while (bytes && status == OMPI_SUCCESS) {
        struct sparse_spot spot = locate(view, offset);
        size_t part = sparse_min(bytes, spot.bytes - spot.offset);
        status = sparse_spot_copy(indexes, spot, writing, packed, part);
        offset += part;
        packed += part;
        bytes -= part;
    }
    return status;
}

size_t sparse_view_mirror(struct sparse_indexes *indexes, const struct sparse_view *target,
                          size_t target_offset, const struct sparse_view *source,
                          size_t source_offset, size_t bytes)
{
    struct sparse_spot to = locate(target, target_offset), from = locate(source, source_offset);
    bytes = sparse_min(bytes, sparse_min(to.bytes - to.offset, from.bytes - from.offset));
    return sparse_spot_mirror(indexes, to, from, bytes) ? bytes : 0;
}
