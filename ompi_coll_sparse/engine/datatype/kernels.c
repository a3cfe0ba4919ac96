#include "engine/datatype/kernels.h"

#include <math.h>

/* ThreadSanitizer cannot run the resolvers, which the loader calls before it is ready. */
#if defined(__x86_64__) && !defined(__SANITIZE_THREAD__)
#define FOR_THIS_CPU __attribute__((target_clones("avx512f", "avx2", "default")))
#else
#define FOR_THIS_CPU
#endif

enum { VECTOR_BYTES = 64 };

#define FOR_EACH_LANE(T, width)                                                                    \
    _Pragma("GCC unroll 64") for (size_t i = 0; i < (width) / sizeof(T); i++)

/* Going through a local array makes any aliasing right. Unrolled, it stays in vector registers. */
#define APPLY(T, width, expression)                                                                \
    for (; at + (width) <= bytes; at += (width)) {                                                 \
        typedef T unaligned __attribute__((aligned(1), may_alias));                                \
        const unaligned *as = (const void *)((const char *)left + at);                             \
        const unaligned *bs = (const void *)((const char *)right + at);                            \
        unaligned *out = (void *)((char *)target + at);                                            \
        T results[(width) / sizeof(T)];                                                            \
        FOR_EACH_LANE(T, width)                                                                    \
        {                                                                                          \
            T a = as[i], b = bs[i];                                                                \
            results[i] = (T)(expression);                                                          \
        }                                                                                          \
        FOR_EACH_LANE(T, width)                                                                    \
        {                                                                                          \
            out[i] = results[i];                                                                   \
        }                                                                                          \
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
/* Of two NaNs a processor returns one by its place in the instruction, and the compiler may swap
 * the places in each loop. So the left one is made both operands. */
#define RIGHT_OR_LEFT_NAN (a != a ? a : b)
#define REAL(T)                                                                                    \
    COMPARISONS(T) KERNEL(sum, T, a + RIGHT_OR_LEFT_NAN) KERNEL(prod, T, (a)*RIGHT_OR_LEFT_NAN)
/* Here any of four parts may be a NaN, so the result gets the standard one. There is one version
 * for all processors, since fused multiply-adds would round differently. */
#define COMPLEX_PRODUCT(T, C)                                                                      \
    static void prod_complex_##T(void *target, const void *left, const void *right, size_t bytes)  \
    {                                                                                              \
        for (size_t at = 0; at < bytes; at += sizeof(C)) {                                         \
            C a, b;                                                                                \
            T parts[2];                                                                            \
            memcpy(&a, (const char *)left + at, sizeof a);                                         \
            memcpy(&b, (const char *)right + at, sizeof b);                                        \
            b *= a;                                                                                \
            memcpy(parts, &b, sizeof b);                                                           \
            for (int i = 0; i < 2; i++)                                                            \
                parts[i] = parts[i] != parts[i] ? NAN : parts[i];                                  \
            memcpy((char *)target + at, parts, sizeof parts);                                      \
        }                                                                                          \
    }
/* Signed sums and products are the unsigned ones. */
#define INTEGERS(bits)                                                                             \
    COMPARISONS(int##bits##_t)                                                                     \
    COMPARISONS(uint##bits##_t)                                                                    \
    KERNEL(sum, uint##bits##_t, a + b)                                                             \
    KERNEL(prod, uint##bits##_t, 1U * a * b)

REAL(float)
REAL(double)
COMPLEX_PRODUCT(float, float _Complex)
COMPLEX_PRODUCT(double, double _Complex)
INTEGERS(8)
INTEGERS(16)
INTEGERS(32)
INTEGERS(64)
KERNEL(band, uint8_t, (a) & (b))
KERNEL(bor, uint8_t, a | b)
KERNEL(bxor, uint8_t, a ^ b)

#if defined(HAVE_OPAL_SHORT_FLOAT_T) && SIZEOF_OPAL_SHORT_FLOAT_T == 2
#define HALF_PRECISION
/* Without the instructions that convert them, which AVX2 does not imply, each takes a call. */
#if defined(__x86_64__) && !defined(__SANITIZE_THREAD__) && __GNUC__ >= 12
#undef FOR_THIS_CPU
#define FOR_THIS_CPU __attribute__((target_clones("arch=x86-64-v3", "default")))
#endif
typedef opal_short_float_t half;
REAL(half)
#endif

#define ARITHMETIC(T, U)                                                                           \
    [OMPI_OP_BASE_FORTRAN_MAX] = max_##T, [OMPI_OP_BASE_FORTRAN_MIN] = min_##T,                    \
    [OMPI_OP_BASE_FORTRAN_SUM] = sum_##U, [OMPI_OP_BASE_FORTRAN_PROD] = prod_##U
#define BITWISE                                                                                    \
    [OMPI_OP_BASE_FORTRAN_BAND] = band_uint8_t, [OMPI_OP_BASE_FORTRAN_BOR] = bor_uint8_t,          \
    [OMPI_OP_BASE_FORTRAN_BXOR] = bxor_uint8_t
#define COMPLEX_ARITHMETIC(T)                                                                      \
    [OMPI_OP_BASE_FORTRAN_SUM] = sum_##T, [OMPI_OP_BASE_FORTRAN_PROD] = prod_complex_##T
#define INTEGER_ROWS(bytes, bits)                                                                  \
    [OPAL_DATATYPE_INT##bytes] = {bytes, {ARITHMETIC(int##bits##_t, uint##bits##_t), BITWISE}},    \
    [OPAL_DATATYPE_UINT##bytes] = {bytes, {ARITHMETIC(uint##bits##_t, uint##bits##_t), BITWISE}}

const struct sparse_kernel_row sparse_kernels[OPAL_DATATYPE_MAX_PREDEFINED] = {
    INTEGER_ROWS(1, 8),
    INTEGER_ROWS(2, 16),
    INTEGER_ROWS(4, 32),
    INTEGER_ROWS(8, 64),
#ifdef HALF_PRECISION
    [OPAL_DATATYPE_FLOAT2] = {sizeof(half), {ARITHMETIC(half, half)}},
#endif
    [OPAL_DATATYPE_FLOAT4] = {sizeof(float), {ARITHMETIC(float, float)}},
    [OPAL_DATATYPE_FLOAT8] = {sizeof(double), {ARITHMETIC(double, double)}},
    [OPAL_DATATYPE_FLOAT_COMPLEX] = {2 * sizeof(float), {COMPLEX_ARITHMETIC(float)}},
    [OPAL_DATATYPE_DOUBLE_COMPLEX] = {2 * sizeof(double), {COMPLEX_ARITHMETIC(double)}},
};

#ifdef SPARSE_QUADRUPLE_KERNELS
typedef float quad __attribute__((mode(TF)));
typedef float _Complex quad_complex __attribute__((mode(TC)));
REAL(quad)
COMPLEX_PRODUCT(quad, quad_complex)

const struct sparse_kernel_row sparse_real16_kernels = {sizeof(quad), {ARITHMETIC(quad, quad)}};
const struct sparse_kernel_row sparse_complex32_kernels = {sizeof(quad_complex),
                                                           {COMPLEX_ARITHMETIC(quad)}};
#endif
