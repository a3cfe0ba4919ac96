/* Our own loops for the common predefined ops.
 *
 * Unlike Open MPI's, they let the target be either operand or neither, so a reduction straight out
 * of a peer's slot needs no copy. They also wrap small integers on overflow, wherever the vector is
 * cut, and cost no dispatch on a single element.
 */
#ifndef SPARSE_KERNELS_H
#define SPARSE_KERNELS_H

#include "compat/compat.h"

typedef void sparse_kernel(void *target, const void *left, const void *right, size_t bytes);

enum { SPARSE_KERNEL_OPS = OMPI_OP_BASE_FORTRAN_OP_MAX };
extern const struct sparse_kernel_row {
    size_t size;
    sparse_kernel *kernels[SPARSE_KERNEL_OPS];
} sparse_kernels[OPAL_DATATYPE_MAX_PREDEFINED];

/* NULL where Open MPI's op has to do it. */
static inline sparse_kernel *sparse_kernel_for(const ompi_op_t *op, const ompi_datatype_t *type)
{
    int id = sparse_basic_type(type);
    if (!(op->o_flags & OMPI_OP_FLAGS_INTRINSIC) || !ompi_datatype_is_predefined(type) ||
        id >= OPAL_DATATYPE_MAX_PREDEFINED || sparse_kernels[id].size != type->super.size)
        return NULL;
    return sparse_kernels[id].kernels[op->o_f_to_c_index];
}

#endif
