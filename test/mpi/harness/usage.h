/* What this process holds, as the kernel sees it. */
#ifndef HARNESS_USAGE_H
#define HARNESS_USAGE_H

enum { KIB = 1024, MIB = 1024 * 1024 };

struct usage {
    long heap;          /* bytes that malloc has handed out */
    long resident;      /* bytes in memory, shared ones included */
    long peak_resident; /* since the start, or since usage_reset_peak */
    long shared;        /* this rank's part of the bytes that back its node's coll_sparse files */
    long address_space;
    long mappings, descriptors;
};

struct usage usage_now(void);
void usage_reset_peak(void);

#endif
