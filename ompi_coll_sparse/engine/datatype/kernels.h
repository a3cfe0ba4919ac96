/* Our own loops for the common predefined ops.
 *
 * Unlike Open MPI's, they let the target be either operand or neither, so a reduction straight out
 * of a peer's slot needs no copy. They also wrap small integers on overflow and pick the same NaN,
 * wherever the vector is cut, and cost no dispatch on a single element.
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

/* On x86, Open MPI computes Fortran's REAL*16 as a long double, which has another format. */
#if defined(__x86_64__) && defined(MPI_REAL16) && defined(MPI_COMPLEX32)
#define SPARSE_QUADRUPLE_KERNELS
extern const struct sparse_kernel_row sparse_real16_kernels, sparse_complex32_kernels;
#endif

/* NULL where Open MPI's op has to do it. */
static inline sparse_kernel *sparse_kernel_for(const ompi_op_t *op, const ompi_datatype_t *type)
{
    if (!(op->o_flags & OMPI_OP_FLAGS_INTRINSIC) || !ompi_datatype_is_predefined(type))
        return NULL;
#ifdef SPARSE_QUADRUPLE_KERNELS
    if (type == MPI_REAL16)
        return sparse_real16_kernels.kernels[op->o_f_to_c_index];
    if (type == MPI_COMPLEX32)
        return sparse_complex32_kernels.kernels[op->o_f_to_c_index];
#endif
    int id = sparse_basic_type(type);
    if (id >= OPAL_DATATYPE_MAX_PREDEFINED || sparse_kernels[id].size != type->super.size)
        return NULL;
    return sparse_kernels[id].kernels[op->o_f_to_c_index];
}

/* See `uncut` in struct sparse_run. */
static inline bool sparse_op_is_uncut(const ompi_op_t *op, const ompi_datatype_t *type)
{
    return !(op->o_flags & OMPI_OP_FLAGS_INTRINSIC) && ompi_datatype_is_predefined(type);
}

#endif
