/* Any range of the packed bytes of an array, through Open MPI's convertor. */
#ifndef SPARSE_PACK_H
#define SPARSE_PACK_H

#include "compat/compat.h"

/* An array of `bytes` packed bytes, and an offset into them. */
struct sparse_spot {
    char *array;
    ompi_datatype_t *type;
    size_t offset, bytes;
};

/* Lets a walk through an array go on where it stopped: seeking can cost as much as packing. */
struct sparse_cursor {
    opal_convertor_t convertor;
    bool constructed, resumes;
    const char *array;
    const ompi_datatype_t *type;
    size_t bytes, position;
};

struct sparse_cursors {
    struct sparse_cursor packing, unpacking;
};

/* With MPI_BOTTOM and absolute addresses, an array's own address is no pointer in C's sense. */
static inline char *sparse_displace(const void *address, ptrdiff_t offset)
{
    return (char *)((uintptr_t)address + offset);
}

static inline ptrdiff_t sparse_extent(const ompi_datatype_t *type)
{
    return type->super.ub - type->super.lb;
}

static inline bool sparse_is_contiguous(const ompi_datatype_t *type)
{
    const int both = OPAL_DATATYPE_FLAG_CONTIGUOUS | OPAL_DATATYPE_FLAG_NO_GAPS;
    return (type->super.flags & both) == both;
}

/* Where these bytes lie side by side in host memory, or NULL if they do not. */
static inline char *sparse_spot_pointer(struct sparse_spot spot, size_t bytes)
{
    const opal_datatype_t *type = &spot.type->super;
    uintptr_t address = (uintptr_t)spot.array + type->true_lb;
    if (sparse_is_contiguous(spot.type))
        address += spot.offset;
    else if ((type->flags & OPAL_DATATYPE_FLAG_CONTIGUOUS) &&
             spot.offset % type->size + bytes <= type->size)
        address += spot.offset / type->size * sparse_extent(spot.type) + spot.offset % type->size;
    else
        return NULL;
    return sparse_on_device((char *)address) ? NULL : (char *)address;
}

/* Copies between `packed` and the array. */
int sparse_spot_copy(struct sparse_cursors *cursors, struct sparse_spot spot, bool writing,
                     char *packed, size_t bytes);

/* The same for the whole of an array of our own. */
int sparse_array_copy(char *array, ompi_datatype_t *type, bool writing, char *packed, size_t bytes);

/* The bytes, in whole cache lines, that an array of `count` elements needs. The array's address is
 * `start` bytes from theirs. */
size_t sparse_array_room(const ompi_datatype_t *type, size_t count, ptrdiff_t *start);

/* Must be called before a datatype may have been freed. */
static inline void sparse_cursors_forget(struct sparse_cursors *cursors)
{
    cursors->packing.type = cursors->unpacking.type = NULL;
}

void sparse_cursors_free(struct sparse_cursors *cursors);

#endif
