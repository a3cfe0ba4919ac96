#include "engine/datatype/kernels.h"

/* ThreadSanitizer cannot run the resolvers, which the loader calls before it is ready. */
#if defined(__x86_64__) && !defined(__SANITIZE_THREAD__)
#define FOR_THIS_CPU __attribute__((target_clones("avx512f", "avx2", "default")))
#else
#define FOR_THIS_CPU
#endif

enum { VECTOR_BYTES = 64 };

/* Going through local arrays makes any alignment and aliasing right, and compiles to plain vector
 * loads and stores. */
#define APPLY(T, width, expression)                                                                \
    for (; at + (width) <= bytes; at += (width)) {                                                 \
        T as[(width) / sizeof(T)], bs[(width) / sizeof(T)];                                        \
        memcpy(as, (const char *)left + at, width);                                                \
        memcpy(bs, (const char *)right + at, width);                                               \
        for (size_t i = 0; i < (width) / sizeof(T); i++) {                                         \
            T a = as[i], b = bs[i];                                                                \
            bs[i] = (T)(expression);                                                               \
        }                                                                                          \
        memcpy((char *)target + at, bs, width);                                                    \
    }

#define KERNEL(name, T, expression)                                                                \
    FOR_THIS_CPU static void name##_##T(void *target, const void *left, const void *right,         \
                                        size_t bytes)                                              \
    {                                                                                              \
        size_t at = 0;                                                                             \
        APPLY(T, VECTOR_BYTES, expression)                                                         \
        APPLY(T, sizeof(T), expression)                                                            \
    }

#define COMPARISONS(T) KERNEL(max, T, a > b ? a : b) KERNEL(min, T, a < b ? a : b)
#define REAL(T) COMPARISONS(T) KERNEL(sum, T, a + b) KERNEL(prod, T, (a) * (b))
/* Signed sums and products are the unsigned ones. */
#define INTEGERS(bits)                                                                             \
    COMPARISONS(int##bits##_t)                                                                     \
    COMPARISONS(uint##bits##_t)                                                                    \
    KERNEL(sum, uint##bits##_t, a + b)                                                             \
    KERNEL(prod, uint##bits##_t, 1U * a * b)

REAL(float)
REAL(double)
INTEGERS(8)
INTEGERS(16)
INTEGERS(32)
INTEGERS(64)
KERNEL(band, uint8_t, (a) & (b))
KERNEL(bor, uint8_t, a | b)
KERNEL(bxor, uint8_t, a ^ b)

#define ARITHMETIC(T, U)                                                                           \
    [OMPI_OP_BASE_FORTRAN_MAX] = max_##T, [OMPI_OP_BASE_FORTRAN_MIN] = min_##T,                    \
    [OMPI_OP_BASE_FORTRAN_SUM] = sum_##U, [OMPI_OP_BASE_FORTRAN_PROD] = prod_##U
#define BITWISE                                                                                    \
    [OMPI_OP_BASE_FORTRAN_BAND] = band_uint8_t, [OMPI_OP_BASE_FORTRAN_BOR] = bor_uint8_t,          \
    [OMPI_OP_BASE_FORTRAN_BXOR] = bxor_uint8_t
#define INTEGER_ROWS(bytes, bits)                                                                  \
    [OPAL_DATATYPE_INT##bytes] = {bytes, {ARITHMETIC(int##bits##_t, uint##bits##_t), BITWISE}},    \
    [OPAL_DATATYPE_UINT##bytes] = {bytes, {ARITHMETIC(uint##bits##_t, uint##bits##_t), BITWISE}}

const struct sparse_kernel_row sparse_kernels[OPAL_DATATYPE_MAX_PREDEFINED] = {
    INTEGER_ROWS(1, 8),
    INTEGER_ROWS(2, 16),
    INTEGER_ROWS(4, 32),
    INTEGER_ROWS(8, 64),
    [OPAL_DATATYPE_FLOAT4] = {sizeof(float), {ARITHMETIC(float, float)}},
    [OPAL_DATATYPE_FLOAT8] = {sizeof(double), {ARITHMETIC(double, double)}},
};
