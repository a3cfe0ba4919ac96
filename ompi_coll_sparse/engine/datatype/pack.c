/* A convertor packs only whole basic elements, and can corrupt one that it has to unpack in two
 * parts. So it never sees a range that ends inside one: the bytes around such an end are packed,
 * changed, and unpacked again. */
#include "engine/datatype/pack.h"

#include "plan/step.h"

enum { EDGE_BYTES = 64 }; /* more than any basic element */
/* Tuning constants: in a description this long, packing a gap this wide beats seeking afresh. */
enum { LONG_DESCRIPTION = 256, WIDEST_GAP = 1 << 20 };

/* Returns the bytes that were moved, or 0 on an error. */
static size_t convert(opal_convertor_t *convertor, bool writing, char *packed, size_t bytes)
{
    struct iovec vector = {packed, bytes};
    uint32_t vectors = 1;
    int status = (writing ? opal_convertor_unpack : opal_convertor_pack)(convertor, &vector,
                                                                         &vectors, &bytes);
    return status < 0 ? 0 : bytes;
}

/* Open MPI's own seek loses its place if it starts inside a loop of the description. */
static int seek_afresh(struct sparse_cursor *cursor, struct sparse_spot spot, bool writing)
{
    const opal_datatype_t *type = &spot.type->super;
    size_t element = spot.offset / type->size, inside = spot.offset % type->size;
    const char *from = (char *)((uintptr_t)spot.array + element * sparse_extent(spot.type));
    if (cursor->constructed)
        opal_convertor_cleanup(&cursor->convertor);
    else
        OBJ_CONSTRUCT(&cursor->convertor, opal_convertor_t);
    int status = (writing ? opal_convertor_copy_and_prepare_for_recv
                          : opal_convertor_copy_and_prepare_for_send)(
        ompi_mpi_local_convertor, type, spot.bytes / type->size - element, from, 0,
        &cursor->convertor);
    if (status == OMPI_SUCCESS && inside)
        status = opal_convertor_set_position(&cursor->convertor, &inside);
    if (cursor->type != spot.type)
        cursor->resumes = sparse_convertor_resumes(type);
    cursor->constructed = true;
    cursor->array = spot.array;
    cursor->type = spot.type;
    cursor->bytes = spot.bytes;
    cursor->position = element * type->size + inside;
    return status;
}

/* Goes to the last boundary between basic elements at or before the spot. */
static int seek(struct sparse_cursor *cursor, struct sparse_spot spot, bool writing)
{
    bool behind = cursor->type == spot.type && cursor->resumes && cursor->array == spot.array &&
                  cursor->bytes == spot.bytes && cursor->position <= spot.offset;
    if (behind && cursor->position == spot.offset)
        return OMPI_SUCCESS;
    if (!behind || writing || spot.type->super.opt_desc.used < LONG_DESCRIPTION ||
        spot.offset - cursor->position > WIDEST_GAP)
        return seek_afresh(cursor, spot, writing);
    char ignored[64 * EDGE_BYTES];
    for (size_t moved = 1; moved && cursor->position < spot.offset; cursor->position += moved)
        moved = convert(&cursor->convertor, false, ignored,
                        sparse_min(spot.offset - cursor->position, sizeof ignored));
    return OMPI_SUCCESS;
}

/* Converts whole basic elements. The cursor moves on only if they are `done` with. */
static size_t convert_at(struct sparse_cursor *cursor, bool done, bool writing, char *packed,
                         size_t bytes)
{
    if (done) {
        bytes = convert(&cursor->convertor, writing, packed, bytes);
        cursor->position += bytes;
        return bytes;
    }
    opal_convertor_t copy;
    OBJ_CONSTRUCT(&copy, opal_convertor_t);
    bool cloned = opal_convertor_clone(&cursor->convertor, &copy, 1) == OMPI_SUCCESS;
    bytes = cloned ? convert(&copy, writing, packed, bytes) : 0;
    OBJ_DESTRUCT(&copy);
    return bytes;
}

/* Moves the few bytes from the spot on. */
static size_t copy_edge(struct sparse_cursors *cursors, struct sparse_spot spot, bool writing,
                        char *packed, size_t bytes)
{
    char edge[EDGE_BYTES];
    bool done = bytes >= sizeof edge;
    if (seek(&cursors->packing, spot, false) != OMPI_SUCCESS)
        return 0;
    size_t skip = spot.offset - cursors->packing.position;
    size_t whole = convert_at(&cursors->packing, done, false, edge, sizeof edge);
    if (whole <= skip)
        return 0;
    bytes = sparse_min(bytes, whole - skip);
    memcpy(writing ? edge + skip : packed, writing ? packed : edge + skip, bytes);
    spot.offset -= skip;
    if (writing && (seek(&cursors->unpacking, spot, true) != OMPI_SUCCESS ||
                    convert_at(&cursors->unpacking, done, true, edge, whole) != whole))
        return 0;
    return bytes;
}

/* The last boundary at or before `offset`, or SIZE_MAX on an error. */
static size_t boundary(struct sparse_cursors *cursors, struct sparse_spot spot, size_t offset)
{
    spot.offset = offset;
    if (offset % spot.type->super.size == 0)
        return offset;
    return seek(&cursors->packing, spot, false) == OMPI_SUCCESS ? cursors->packing.position
                                                                : SIZE_MAX;
}

/* Moves as much as it can in one way, and returns how much; 0 on an error. */
static size_t copy_some(struct sparse_cursors *cursors, struct sparse_spot spot, bool writing,
                        char *packed, size_t bytes)
{
    size_t from = boundary(cursors, spot, spot.offset), to = spot.offset + bytes;
    if (from == spot.offset && (writing || bytes < EDGE_BYTES) && to % spot.type->super.size)
        to = bytes < EDGE_BYTES ? from : boundary(cursors, spot, to);
    if (from == SIZE_MAX || to == SIZE_MAX)
        return 0;
    if (from < spot.offset || to == from)
        return copy_edge(cursors, spot, writing, packed, bytes);
    struct sparse_cursor *cursor = writing ? &cursors->unpacking : &cursors->packing;
    return seek(cursor, spot, writing) == OMPI_SUCCESS
               ? convert_at(cursor, true, writing, packed, to - from)
               : 0;
}

static inline void copy_elements(char *to, ptrdiff_t to_step, const char *from, ptrdiff_t from_step,
                                 size_t size, size_t count)
{
    for (; count > 0; count--, to += to_step, from += from_step)
        memcpy(to, from, size);
}

/* Small elements that have gaps only between them, as a pair or a resized type has: the convertor
 * would make a call for each. Returns the bytes that it has moved. */
static size_t copy_strided(struct sparse_spot spot, bool writing, char *packed, size_t bytes)
{
    size_t size = spot.type->super.size, count = bytes / size;
    char *first = spot.offset % size == 0 ? sparse_spot_pointer(spot, size) : NULL;
    char *to = writing ? first : packed, *from = writing ? packed : first;
    ptrdiff_t to_step = writing ? sparse_extent(spot.type) : (ptrdiff_t)size;
    ptrdiff_t from_step = writing ? (ptrdiff_t)size : sparse_extent(spot.type);
    switch (first ? size : 0) {
#define OF_SIZE(constant)                                                                          \
    case constant:                                                                                 \
        copy_elements(to, to_step, from, from_step, constant, count);                              \
        return count * size
        OF_SIZE(4);
        OF_SIZE(8);
        OF_SIZE(12);
        OF_SIZE(16);
    default:
        return 0;
    }
}

int sparse_spot_copy(struct sparse_cursors *cursors, struct sparse_spot spot, bool writing,
                     char *packed, size_t bytes)
{
    char *pointer = sparse_spot_pointer(spot, bytes);
    if (pointer) {
        memcpy(writing ? pointer : packed, writing ? packed : pointer, bytes);
        return OMPI_SUCCESS;
    }
    for (size_t moved; bytes; bytes -= moved, packed += moved, spot.offset += moved)
        if (!(moved = copy_strided(spot, writing, packed, bytes)) &&
            !(moved = copy_some(cursors, spot, writing, packed, bytes)))
            return OMPI_ERROR;
    return OMPI_SUCCESS;
}

int sparse_array_copy(char *array, ompi_datatype_t *type, bool writing, char *packed, size_t bytes)
{
    struct sparse_cursors cursors;
    cursors.packing.constructed = cursors.unpacking.constructed = false;
    sparse_cursors_forget(&cursors);
    int status = sparse_spot_copy(&cursors, (struct sparse_spot){array, type, 0, bytes}, writing,
                                  packed, bytes);
    sparse_cursors_free(&cursors);
    return status;
}

size_t sparse_array_room(const ompi_datatype_t *type, size_t count, ptrdiff_t *start)
{
    enum { ALIGNMENT = 64 };
    /* An op may assign whole structs, padding and all. The extent may be negative. */
    const opal_datatype_t *t = &type->super;
    ptrdiff_t reach = ((ptrdiff_t)count - 1) * sparse_extent(type);
    ptrdiff_t low = (t->lb < t->true_lb ? t->lb : t->true_lb) + (reach < 0 ? reach : 0);
    ptrdiff_t high = (t->ub > t->true_ub ? t->ub : t->true_ub) + (reach > 0 ? reach : 0);
    *start = -(low & -ALIGNMENT);
    return (high + *start + ALIGNMENT - 1) & -ALIGNMENT;
}

void sparse_cursors_free(struct sparse_cursors *cursors)
{
    if (cursors->packing.constructed)
        OBJ_DESTRUCT(&cursors->packing.convertor);
    if (cursors->unpacking.constructed)
        OBJ_DESTRUCT(&cursors->unpacking.convertor);
}
