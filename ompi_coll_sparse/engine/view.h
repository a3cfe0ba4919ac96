/* A user's buffer as plans see it: packed, with its blocks in order of position. */
#ifndef SPARSE_VIEW_H
#define SPARSE_VIEW_H

#include "engine/call.h"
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

/* Lets a walk through one array of a datatype go on where it stopped. */
struct sparse_cursor {
    opal_convertor_t convertor;
    bool constructed;
    const char *array; /* with `type`, what it stands in */
    const ompi_datatype_t *type;
    size_t position;
    /* Packing stops only between basic elements, so the last bytes before `position` wait here. */
    size_t carried;
    char carry[64];
};

struct sparse_cursors {
    struct sparse_cursor packing, unpacking;
};

static inline bool sparse_is_contiguous(const ompi_datatype_t *type)
{
    const int both = OPAL_DATATYPE_FLAG_CONTIGUOUS | OPAL_DATATYPE_FLAG_NO_GAPS;
    return (type->super.flags & both) == both;
}

/* Where these bytes lie side by side in host memory, or NULL if they do not. */
char *sparse_view_pointer(const struct sparse_view *view, size_t offset, size_t bytes);

/* Copies between `packed` and the buffer. */
int sparse_view_copy(const struct sparse_view *view, struct sparse_cursors *cursors, bool writing,
                     size_t offset, char *packed, size_t bytes);

/* The same for the whole of an array of our own. */
int sparse_array_copy(char *array, ompi_datatype_t *type, bool writing, char *packed, size_t bytes);

/* Room for `count` elements as the type lays them out. Returns the array, or NULL; `memory` is for
 * sparse_pool_give. */
char *sparse_array_take(const ompi_datatype_t *type, size_t count, void **memory);

/* Must be called before the buffers may have changed. */
static inline void sparse_cursors_forget(struct sparse_cursors *cursors)
{
    cursors->packing.type = cursors->unpacking.type = NULL;
}

void sparse_cursors_free(struct sparse_cursors *cursors);

#endif
