/* Mappings of shared memory, which stay out of core files and leave the program its room. */
#ifndef SPARSE_MAPPING_H
#define SPARSE_MAPPING_H

#include <stddef.h>
#include <stdint.h>
#include <sys/resource.h>

/* Tuning constant: shared memory takes at most one part in this many of the descriptors that the
 * process may have, and of the address space that the program has left. */
enum { SPARSE_SHARE_OF_LIMIT = 16 };

/* The soft limit, or SIZE_MAX. */
size_t sparse_limit(int resource);
/* Rounds up. */
size_t sparse_in_pages(size_t bytes);

/* NULL if it fails, or would take more than its share. */
char *sparse_map_shared(int descriptor, uint64_t offset, size_t bytes);
/* Takes NULL too. */
void sparse_unmap_shared(const char *memory, size_t bytes);

#endif
