/* Where a program's time goes, as its coll_sparse_report tells it. */
#ifndef SPARSE_PROFILE_H
#define SPARSE_PROFILE_H

#include "rules/rules.h"

enum { SPARSE_PROFILE_ENTRIES = 512 };

/* The calls of one collective, size of communicator and range of sizes, summed over the ranks. */
struct sparse_profile_entry {
    enum sparse_collective collective;
    int ranks, nodes; /* 0 for the whole job, and where the report does not say */
    struct sparse_range bytes;
    double calls;
    double mean_bytes; /* as rules see them; one block where they see 0, and negative if unknown */
    double seconds;    /* without the waiting for late ranks */
};

/* Holds no pointers, so that it can be sent. A 0 is what the report does not say. */
struct sparse_profile {
    int ranks, nodes;
    double run_seconds, collective_seconds;
    struct sparse_profile_entry entries[SPARSE_PROFILE_ENTRIES]; /* the costliest, and first */
    int count;
};

/* Takes the entries of those collectives (a set of SPARSE_BIT). Ends the program if the file is
 * wrong, or has none. */
void sparse_profile_read(struct sparse_profile *profile, const char *path, uint32_t collectives);

#endif
