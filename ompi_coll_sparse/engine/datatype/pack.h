/* Any range of the packed bytes of an array. */
#ifndef SPARSE_PACK_H
#define SPARSE_PACK_H

#include "engine/datatype/index.h"

/* An array of `bytes` packed bytes, and an offset into them. */
struct sparse_spot {
    char *array;
    ompi_datatype_t *type;
    size_t offset, bytes;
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
int sparse_spot_copy(struct sparse_indexes *indexes, struct sparse_spot spot, bool writing,
                     char *packed, size_t bytes);

/* Copies from one array to another without packing. False, and nothing is copied, if either is on a
 * device, or if their gaps may differ. */
bool sparse_spot_mirror(struct sparse_indexes *indexes, struct sparse_spot target,
                        struct sparse_spot source, size_t bytes);

/* Copies between `packed` and the whole of an array of our own. */
int sparse_array_copy(char *array, ompi_datatype_t *type, bool writing, char *packed, size_t bytes);

/* The bytes, in whole cache lines, that an array of `count` elements needs. The array's address is
 * `start` bytes from theirs. */
size_t sparse_array_room(const ompi_datatype_t *type, size_t count, ptrdiff_t *start);

#endif
