#include "shapes.h"

#include <stdio.h>
#include <stdlib.h>

enum { FAR_OFFSET = 4096 };

const char *const layout_names[LAYOUTS] = {"plain",   "contiguous",  "vector",     "resized",
                                           "shifted", "negative",    "straddling", "reversed",
                                           "any",     "alternating", "descending"};

struct shape shape_of(enum unit unit, enum layout layout, int count)
{
    ptrdiff_t width = units[unit].extent;
    if (layout == LAYOUT_PLAIN)
        count = 1;
    struct shape shape = {unit, layout, count, 0, width, count * width, 0, MPI_DATATYPE_NULL};
    switch (count ? layout : LAYOUT_CONTIGUOUS) {
    case LAYOUT_VECTOR:
        shape.step *= 2;
        shape.extent = 2 * shape.extent - width;
        break;
    case LAYOUT_RESIZED:
        shape.extent += 2 * width;
        break;
    case LAYOUT_SHIFTED:
        shape.first = FAR_OFFSET;
        break;
    case LAYOUT_NEGATIVE:
        shape.first = -FAR_OFFSET;
        break;
    case LAYOUT_STRADDLING:
        shape.first = -2 * width;
        shape.step *= 3;
        shape.extent *= 3;
        break;
    case LAYOUT_REVERSED:
        shape.first = shape.extent - width;
        shape.step = -width;
        break;
    case LAYOUT_DESCENDING:
        shape.extent = -shape.extent;
        break;
    default:
        break;
    }
    return shape;
}

static void release(MPI_Datatype *type, enum unit unit)
{
    if (*type != predefined_type(unit) && *type != MPI_DATATYPE_NULL)
        MPI_Type_free(type);
}

static MPI_Datatype unit_type(enum unit unit)
{
    MPI_Datatype type = predefined_type(unit);
    if (type != MPI_DATATYPE_NULL)
        return type;
    int ones[MAX_FIELDS];
    MPI_Aint offsets[MAX_FIELDS];
    MPI_Datatype types[MAX_FIELDS];
    for (int i = 0; i < units[unit].fields; i++) {
        ones[i] = 1;
        offsets[i] = units[unit].field[i].offset;
        types[i] = field_type(units[unit].field[i].kind);
    }
    MPI_Type_create_struct(units[unit].fields, ones, offsets, types, &type);
    return type;
}

static MPI_Datatype repeat(const struct shape *shape, MPI_Datatype unit)
{
    MPI_Datatype type;
    int stride = (int)(shape->step / units[shape->unit].extent);
    if (stride == 1) {
        MPI_Type_contiguous(shape->units, unit, &type);
    } else if (stride > 1) {
        MPI_Type_vector(shape->units, 1, stride, unit, &type);
    } else { /* Open MPI takes a stride of -1 byte for "the default", so list the places */
        int *places = allocate(shape->units, sizeof *places);
        for (int i = 0; i < shape->units; i++)
            places[i] = i * stride;
        MPI_Type_create_indexed_block(shape->units, 1, places, unit, &type);
        free(places);
    }
    return type;
}

static void replace(struct shape *shape, MPI_Datatype type)
{
    release(&shape->type, shape->unit);
    shape->type = type;
}

void shape_commit(struct shape *shape, MPI_Aint origin)
{
    MPI_Aint start = shape->first + origin;
    MPI_Aint lower_bound;
    MPI_Aint extent;
    MPI_Datatype type;
    shape->origin = origin;
    shape->type = unit_type(shape->unit);
    if (shape->layout != LAYOUT_PLAIN)
        replace(shape, repeat(shape, shape->type));
    if (start != 0) {
        MPI_Type_create_hindexed_block(1, 1, &start, shape->type, &type);
        replace(shape, type);
    }
    MPI_Type_get_extent(shape->type, &lower_bound, &extent);
    if (extent != shape->extent) {
        MPI_Type_create_resized(shape->type, lower_bound, shape->extent, &type);
        replace(shape, type);
    }
    if (shape->type == predefined_type(shape->unit))
        return;
    /* Unlike an attribute, the name outlives MPI_Type_free while a request uses the type. */
    char name[MPI_MAX_OBJECT_NAME];
    snprintf(name, sizeof name, "shape %p", (void *)shape);
    MPI_Type_set_name(shape->type, name);
    MPI_Type_commit(&shape->type);
}

void shape_free(struct shape *shape)
{
    release(&shape->type, shape->unit);
}

void shape_cover(const struct shape *shape, size_t count, ptrdiff_t displacement, ptrdiff_t *low,
                 ptrdiff_t *high)
{
    for (int corner = 0; corner < 4 && count && shape->units; corner++) {
        ptrdiff_t start = displacement + shape_offset(shape, corner & 1 ? count - 1 : 0,
                                                      corner & 2 ? shape->units - 1 : 0);
        ptrdiff_t end = start + units[shape->unit].extent;
        *low = start < *low ? start : *low;
        *high = end > *high ? end : *high;
    }
}

static struct shape shape_behind(MPI_Datatype type)
{
    for (enum unit unit = 0; unit < UNITS; unit++)
        if (type == predefined_type(unit))
            return shape_of(unit, LAYOUT_PLAIN, 1);
    char name[MPI_MAX_OBJECT_NAME];
    int length;
    void *shape;
    MPI_Type_get_name(type, name, &length);
    REQUIRE(sscanf(name, "shape %p", &shape) == 1, "an op got the foreign datatype \"%s\"", name);
    return *(struct shape *)shape;
}

static char *address(void *buffer, ptrdiff_t offset)
{
    /* The buffer may be MPI_BOTTOM, to which C lets nothing be added. */
    return (char *)((uintptr_t)buffer + (uintptr_t)offset);
}

static void apply(enum op op, void *in, void *inout, int count, MPI_Datatype type)
{
    struct shape shape = shape_behind(type);
    for (int element = 0; element < count; element++)
        for (int unit = 0; unit < shape.units; unit++) {
            ptrdiff_t offset = shape.origin + shape_offset(&shape, element, unit);
            struct value left = value_load(shape.unit, address(in, offset));
            struct value right = value_load(shape.unit, address(inout, offset));
            value_combine(op, &left, &right);
            value_store(shape.unit, address(inout, offset), &right);
        }
}

static void user_sum(void *in, void *inout, int *count, MPI_Datatype *type)
{
    apply(OP_USER_SUM, in, inout, *count, *type);
}

static void user_product(void *in, void *inout, int *count, MPI_Datatype *type)
{
    apply(OP_USER_PRODUCT, in, inout, *count, *type);
}

MPI_Op op_create(enum op op)
{
    MPI_Op handle = predefined_op(op);
    if (op == OP_USER_SUM || op == OP_USER_PRODUCT)
        MPI_Op_create(op == OP_USER_SUM ? user_sum : user_product, op == OP_USER_SUM, &handle);
    return handle;
}

void op_free(MPI_Op *op)
{
    for (enum op known = 0; known <= OP_USER_SUM; known++)
        if (*op == predefined_op(known))
            return;
    MPI_Op_free(op);
}
