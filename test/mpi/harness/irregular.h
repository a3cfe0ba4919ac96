/* Long datatypes of 4-byte words, and an op that sums them. One exists at a time. */
#ifndef HARNESS_IRREGULAR_H
#define HARNESS_IRREGULAR_H

#include "check.h"

enum irregular_kind {
    IRREGULAR_INDEXED,
    IRREGULAR_HINDEXED,
    IRREGULAR_STRUCT,
    IRREGULAR_COLUMN, /* of a square matrix: as many elements as blocks interleave */
    IRREGULAR_KINDS
};
extern const char *const irregular_names[IRREGULAR_KINDS];

struct irregular {
    MPI_Datatype type;
    MPI_Op sum;
    int blocks, *starts, *lengths; /* in words */
    size_t extent;
};

const struct irregular *irregular_new(enum irregular_kind kind, int blocks);
void irregular_free(void);

#endif
