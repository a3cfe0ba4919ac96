/* The fingerprints by which ranks compare what they hold. */
#ifndef SPARSE_HASH_H
#define SPARSE_HASH_H

#include <stddef.h>
#include <stdint.h>

enum { SPARSE_HASH_SEED = 1 };

/* Continues `hash` over the bytes. */
uint64_t sparse_hash_bytes(uint64_t hash, const void *bytes, size_t count);

#endif
