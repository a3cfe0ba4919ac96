#include "engine/view.h"

#include "plan/pool.h"
#include "plan/step.h"

/* One block, and an offset into it. */
struct spot {
    char *array;
    ompi_datatype_t *type;
    size_t offset, bytes;
};

static ptrdiff_t extent_of(const ompi_datatype_t *type)
{
    return type->super.ub - type->super.lb;
}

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

static inline struct spot locate(const struct sparse_view *view, size_t offset)
{
    const struct sparse_side *side = view->side;
    const struct sparse_blocks *blocks = view->blocks;
    struct spot spot = {side->buffer, side->type, offset, blocks->total};
    if (blocks->in_a_row)
        return spot;
    int position = position_of(blocks, offset), rank = sparse_layout_rank(blocks->layout, position);
    size_t start = blocks->starts ? blocks->starts[position] : blocks->block * position;
    spot.offset -= start;
    spot.bytes = blocks->starts ? blocks->starts[position + 1] - start : blocks->block;
    if (side->types) {
        spot.type = side->types[rank];
        spot.array += side->offsets[rank];
    } else if (side->offsets) {
        spot.array += side->offsets[rank] * extent_of(spot.type);
    } else {
        size_t before = blocks->rank_starts ? blocks->rank_starts[rank] : blocks->block * rank;
        spot.array += (ptrdiff_t)(before / spot.type->super.size) * extent_of(spot.type);
    }
    return spot;
}

static inline char *pointer_to(struct spot spot, size_t bytes)
{
    const opal_datatype_t *type = &spot.type->super;
    char *pointer = spot.array + type->true_lb;
    if (sparse_is_contiguous(spot.type))
        pointer += spot.offset;
    else if ((type->flags & OPAL_DATATYPE_FLAG_CONTIGUOUS) &&
             spot.offset % type->size + bytes <= type->size)
        pointer +=
            (ptrdiff_t)(spot.offset / type->size) * extent_of(spot.type) + spot.offset % type->size;
    else
        return NULL;
    return sparse_on_device(pointer) ? NULL : pointer;
}

char *sparse_view_pointer(const struct sparse_view *view, size_t offset, size_t bytes)
{
    if (offset + bytes > view->blocks->total)
        return NULL;
    struct spot spot = locate(view, offset);
    return spot.offset + bytes <= spot.bytes ? pointer_to(spot, bytes) : NULL;
}

static int seek(struct sparse_cursor *cursor, struct spot spot, bool writing)
{
    if (cursor->type == spot.type && cursor->array == spot.array &&
        spot.offset <= cursor->position && spot.offset >= cursor->position - cursor->carried)
        return OMPI_SUCCESS;
    if (cursor->constructed)
        opal_convertor_cleanup(&cursor->convertor);
    else
        OBJ_CONSTRUCT(&cursor->convertor, opal_convertor_t);
    cursor->constructed = true;

    size_t size = spot.type->super.size, first = spot.offset / size, inside = spot.offset % size;
    size_t count = spot.bytes / size - first;
    char *from = spot.array + (ptrdiff_t)first * extent_of(spot.type);
    int status =
        writing
            ? opal_convertor_copy_and_prepare_for_recv(ompi_mpi_local_convertor, &spot.type->super,
                                                       count, from, 0, &cursor->convertor)
            : opal_convertor_copy_and_prepare_for_send(ompi_mpi_local_convertor, &spot.type->super,
                                                       count, from, 0, &cursor->convertor);
    if (status == OMPI_SUCCESS && inside)
        status = opal_convertor_set_position(&cursor->convertor, &inside);
    cursor->array = spot.array;
    cursor->type = spot.type;
    cursor->position = first * size + inside;
    cursor->carried = 0;
    return status;
}

/* Returns the bytes that were moved, or 0 on an error. */
static size_t convert(struct sparse_cursor *cursor, bool writing, char *packed, size_t bytes)
{
    struct iovec vector = {packed, bytes};
    uint32_t vectors = 1;
    int status = writing ? opal_convertor_unpack(&cursor->convertor, &vector, &vectors, &bytes)
                         : opal_convertor_pack(&cursor->convertor, &vector, &vectors, &bytes);
    cursor->position += bytes;
    cursor->carried = 0;
    return status < 0 ? 0 : bytes;
}

static int pack(struct sparse_cursor *cursor, struct spot spot, char *packed, size_t bytes)
{
    int status = seek(cursor, spot, false);
    for (size_t at = spot.offset, end = at + bytes; status == OMPI_SUCCESS && at < end;) {
        size_t moved = 0;
        if (at < cursor->position) {
            moved = sparse_min(end, cursor->position) - at;
            memcpy(packed, cursor->carry + cursor->carried - (cursor->position - at), moved);
        } else if (at == cursor->position &&
                   (end - at >= sizeof cursor->carry || end == spot.bytes)) {
            moved = convert(cursor, false, packed, end - at);
            status = moved ? OMPI_SUCCESS : OMPI_ERROR;
        } else {
            cursor->carried = convert(cursor, false, cursor->carry, sizeof cursor->carry);
            status = cursor->carried ? OMPI_SUCCESS : OMPI_ERROR;
        }
        at += moved;
        packed += moved;
    }
    return status;
}

static int copy_spot(struct sparse_cursors *cursors, struct spot spot, bool writing, char *packed,
                     size_t bytes)
{
    char *pointer = pointer_to(spot, bytes);
    if (writing && cursors->packing.array == spot.array && cursors->packing.carried)
        cursors->packing.type = NULL;
    if (pointer) {
        memcpy(writing ? pointer : packed, writing ? packed : pointer, bytes);
        return OMPI_SUCCESS;
    }
    if (!writing)
        return pack(&cursors->packing, spot, packed, bytes);
    int status = seek(&cursors->unpacking, spot, true);
    if (status == OMPI_SUCCESS && convert(&cursors->unpacking, true, packed, bytes) != bytes)
        return OMPI_ERROR;
    return status;
}

int sparse_view_copy(const struct sparse_view *view, struct sparse_cursors *cursors, bool writing,
                     size_t offset, char *packed, size_t bytes)
{
    int status = OMPI_SUCCESS;
    while (bytes && status == OMPI_SUCCESS) {
        if (offset >= view->blocks->total)
            offset -= view->blocks->total;
        struct spot spot = locate(view, offset);
        size_t part = sparse_min(bytes, spot.bytes - spot.offset);
        status = copy_spot(cursors, spot, writing, packed, part);
        offset += part;
        packed += part;
        bytes -= part;
    }
    return status;
}

int sparse_array_copy(char *array, ompi_datatype_t *type, bool writing, char *packed, size_t bytes)
{
    struct sparse_cursors cursors;
    cursors.packing.constructed = cursors.unpacking.constructed = false;
    cursors.packing.array = NULL;
    cursors.packing.carried = 0;
    sparse_cursors_forget(&cursors);
    int status = copy_spot(&cursors, (struct spot){array, type, 0, bytes}, writing, packed, bytes);
    sparse_cursors_free(&cursors);
    return status;
}

char *sparse_array_take(const ompi_datatype_t *type, size_t count, void **memory)
{
    enum { ALIGNMENT = 64 };
    /* An op may assign whole structs, padding and all. The extent may be negative. */
    const opal_datatype_t *t = &type->super;
    ptrdiff_t reach = ((ptrdiff_t)count - 1) * extent_of(type);
    ptrdiff_t low = (t->lb < t->true_lb ? t->lb : t->true_lb) + (reach < 0 ? reach : 0);
    ptrdiff_t high = (t->ub > t->true_ub ? t->ub : t->true_ub) + (reach > 0 ? reach : 0);
    low &= -ALIGNMENT;
    *memory = sparse_pool_take(high - low);
    return *memory ? (char *)*memory - low : NULL;
}

void sparse_cursors_free(struct sparse_cursors *cursors)
{
    if (cursors->packing.constructed)
        OBJ_DESTRUCT(&cursors->packing.convertor);
    if (cursors->unpacking.constructed)
        OBJ_DESTRUCT(&cursors->unpacking.convertor);
}
