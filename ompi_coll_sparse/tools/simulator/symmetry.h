/* One node in place of all: if every node does as this one does, then what it sends is what it
 * receives. */
#ifndef SPARSE_SYMMETRY_H
#define SPARSE_SYMMETRY_H

#include "tools/query.h"
#include "tools/simulator/matching.h"

enum sparse_symmetry_kind {
    SPARSE_SHIFT, /* a send to node n + d stands for one from n - d */
    SPARSE_SWAP,  /* a send to a node stands for one from it */
};

/* The messages from one node on one rail. */
struct sparse_stream {
    struct sparse_unmatched unmatched;
    uint64_t sends, receives, sent;
    int receiver; /* an index on the node */
};

struct sparse_symmetry {
    enum sparse_symmetry_kind kind;
    struct sparse_links links;
    int node, rails;
    struct sparse_stream *streams;
};

/* False if the plans of the node's ranks lack this symmetry. The caller frees `streams`. */
bool sparse_symmetry_find(struct sparse_symmetry *symmetry, const struct sparse_query *query,
                          struct sparse_plan *const *of_ranks);

struct sparse_stream *sparse_stream_of(const struct sparse_symmetry *symmetry, int member,
                                       const struct sparse_step *transfer);

/* How many receives the stream's next send stands for. It is not always one, since a row of blocks
 * that passes the end of a buffer takes a message more. */
uint64_t sparse_stream_advance(struct sparse_stream *stream);

#endif
