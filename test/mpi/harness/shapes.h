/* Shapes: the ways to lay units out in memory, each as plain arithmetic and as an MPI datatype. */
#ifndef HARNESS_SHAPES_H
#define HARNESS_SHAPES_H

#include "units.h"

enum layout {
    LAYOUT_PLAIN, /* one unit: a predefined type, where there is one */
    LAYOUT_CONTIGUOUS,
    LAYOUT_VECTOR,
    LAYOUT_RESIZED,
    LAYOUT_SHIFTED,  /* dense, from offset 4096 */
    LAYOUT_NEGATIVE, /* dense, from offset -4096 */
    LAYOUT_STRADDLING,
    LAYOUT_REVERSED,    /* dense, but the last unit first */
    LAYOUT_ANY,         /* one of the above, drawn by each rank for each buffer */
    LAYOUT_ALTERNATING, /* plain on every other rank, and a vector on the rest */
    LAYOUT_DESCENDING,  /* a negative extent */
    LAYOUTS
};
extern const char *const layout_names[LAYOUTS];

/* Unit u of element e lies at e * extent + first + u * step. */
struct shape {
    enum unit unit;
    enum layout layout;
    int units;
    ptrdiff_t first, step, extent;
    MPI_Aint origin; /* what the datatype adds to that: an address, for MPI_BOTTOM */
    MPI_Datatype type;
};

struct shape shape_of(enum unit unit, enum layout layout, int count);
/* The shape must stay where it is while its datatype is in use. */
void shape_commit(struct shape *shape, MPI_Aint origin);
void shape_free(struct shape *shape);
/* Widens [*low, *high) to hold `count` elements at `displacement`. */
void shape_cover(const struct shape *shape, size_t count, ptrdiff_t displacement, ptrdiff_t *low,
                 ptrdiff_t *high);

static inline ptrdiff_t shape_offset(const struct shape *shape, size_t element, int unit)
{
    return (ptrdiff_t)element * shape->extent + shape->first + unit * shape->step;
}

/* A user's op works on any committed shape. */
MPI_Op op_create(enum op op);
void op_free(MPI_Op *op);

#endif
