/* For the path of a small collective, where every call and every taken branch shows. */
#ifndef SPARSE_INLINE_H
#define SPARSE_INLINE_H

#define SPARSE_INLINE static inline __attribute__((always_inline))
#define SPARSE_LIKELY(condition) __builtin_expect(!!(condition), 1)
#define SPARSE_UNLIKELY(condition) __builtin_expect(!!(condition), 0)

#endif
