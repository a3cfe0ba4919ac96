/* The collectives, levels and algorithms that parameters, parsers, dispatch and tests share. */
#ifndef SPARSE_TABLES_H
#define SPARSE_TABLES_H

#include <stdbool.h>
#include <stdint.h>

/* In Open MPI's order, so that a collective's number here is its number in coll/han's files. */
#define SPARSE_FOR_COLLECTIVES(X)                                                                  \
    X(ALLGATHER, allgather, 0)                                                                     \
    X(ALLGATHERV, allgatherv, SPARSE_VARIES)                                                       \
    X(ALLREDUCE, allreduce, SPARSE_REDUCES)                                                        \
    X(ALLTOALL, alltoall, 0)                                                                       \
    X(ALLTOALLV, alltoallv, SPARSE_VARIES | SPARSE_UNSIZED)                                        \
    X(ALLTOALLW, alltoallw, SPARSE_VARIES | SPARSE_UNSIZED)                                        \
    X(BARRIER, barrier, SPARSE_UNSIZED)                                                            \
    X(BCAST, bcast, SPARSE_ROOTED)                                                                 \
    X(EXSCAN, exscan, SPARSE_REDUCES)                                                              \
    X(GATHER, gather, SPARSE_ROOTED)                                                               \
    X(GATHERV, gatherv, SPARSE_ROOTED | SPARSE_VARIES | SPARSE_UNSIZED)                            \
    X(REDUCE, reduce, SPARSE_ROOTED | SPARSE_REDUCES)                                              \
    X(REDUCE_SCATTER, reduce_scatter, SPARSE_REDUCES | SPARSE_VARIES)                              \
    X(REDUCE_SCATTER_BLOCK, reduce_scatter_block, SPARSE_REDUCES)                                  \
    X(SCAN, scan, SPARSE_REDUCES)                                                                  \
    X(SCATTER, scatter, SPARSE_ROOTED)                                                             \
    X(SCATTERV, scatterv, SPARSE_ROOTED | SPARSE_VARIES | SPARSE_UNSIZED)                          \
    X(NEIGHBOR_ALLGATHER, neighbor_allgather, SPARSE_ALONG_EDGES | SPARSE_ONE_BLOCK_OUT)           \
    X(NEIGHBOR_ALLGATHERV, neighbor_allgatherv,                                                    \
      SPARSE_ALONG_EDGES | SPARSE_ONE_BLOCK_OUT | SPARSE_VARIES)                                   \
    X(NEIGHBOR_ALLTOALL, neighbor_alltoall, SPARSE_ALONG_EDGES)                                    \
    X(NEIGHBOR_ALLTOALLV, neighbor_alltoallv, SPARSE_ALONG_EDGES | SPARSE_VARIES)                  \
    X(NEIGHBOR_ALLTOALLW, neighbor_alltoallw, SPARSE_ALONG_EDGES | SPARSE_VARIES)
#define SPARSE_ALONG_EDGES (SPARSE_NEIGHBORS | SPARSE_UNSIZED)

enum sparse_trait {
    SPARSE_ROOTED = 1,
    SPARSE_REDUCES = 2,
    SPARSE_VARIES = 4,         /* takes an array of counts */
    SPARSE_UNSIZED = 8,        /* ranks share no size: rules see 0 bytes */
    SPARSE_NEIGHBORS = 16,     /* has a block for each edge of the communicator's topology */
    SPARSE_ONE_BLOCK_OUT = 32, /* and sends the same along all */
};

enum sparse_collective {
#define SPARSE_ENUMERATE(ID, name, traits) SPARSE_##ID,
    SPARSE_FOR_COLLECTIVES(SPARSE_ENUMERATE) SPARSE_COLLECTIVES
#undef SPARSE_ENUMERATE
};

/* Those that involve all ranks come before the neighbour collectives. */
#define SPARSE_DENSE_COLLECTIVES SPARSE_NEIGHBOR_ALLGATHER

#define SPARSE_BIT(index) (UINT32_C(1) << (index))
#define SPARSE_EVERY_COLLECTIVE (SPARSE_BIT(SPARSE_COLLECTIVES) - 1)
#define SPARSE_EVERY_DENSE_COLLECTIVE (SPARSE_BIT(SPARSE_DENSE_COLLECTIVES) - 1)

/* Defined here so that the traits of a constant collective fold away in the entry points. */
static const struct sparse_collective_info {
    const char *name;
    unsigned traits;
} sparse_collectives[SPARSE_COLLECTIVES] = {
#define SPARSE_DESCRIBE(ID, name, traits) {#name, traits},
    SPARSE_FOR_COLLECTIVES(SPARSE_DESCRIBE)
#undef SPARSE_DESCRIBE
};

static inline bool sparse_has_trait(enum sparse_collective collective, enum sparse_trait trait)
{
    return sparse_collectives[collective].traits & trait;
}

static inline bool sparse_has_a_type_for_each_block(enum sparse_collective collective)
{
    return collective == SPARSE_ALLTOALLW || collective == SPARSE_NEIGHBOR_ALLTOALLW;
}

enum sparse_level { SPARSE_GLOBAL, SPARSE_INTRA_NODE, SPARSE_INTER_NODE, SPARSE_LEVELS };
extern const char *const sparse_level_names[SPARSE_LEVELS];

/* What a rule can choose. The rows of algorithms.def come first, so that 0 is the tree. */
enum sparse_algorithm {
#define SPARSE_ALGORITHM(ID, ...) SPARSE_##ID,
#include "rules/algorithms.def"
    SPARSE_FASTEST,
    SPARSE_HIERARCHICAL,
    SPARSE_FLAT,
    SPARSE_PREVIOUS,
    SPARSE_SHM,
    SPARSE_CMA,
    SPARSE_P2P,
    SPARSE_ALGORITHMS,
    SPARSE_DELEGATE = SPARSE_ALGORITHMS, /* another coll component, which rules call by its name */
};

enum sparse_need {
    SPARSE_NEEDS_SKIPS = 1,     /* the links n +- 2^k: any overlay but ring_tree */
    SPARSE_NEEDS_ALL_PAIRS = 2, /* a link between every two nodes */
};

/* The sets have the SPARSE_BIT of each collective in them. */
struct sparse_algorithm_info {
    const char *name;
    enum sparse_level level;
    uint32_t collectives; /* what it implements as the choice of that level */
    uint32_t as_pattern;  /* and inside a node, as the `pattern` of an intra_node choice */
    uint32_t reorders;    /* those whose operands it combines out of rank order */
    unsigned needs;
    const char *description;
};
extern const struct sparse_algorithm_info sparse_algorithms[SPARSE_ALGORITHMS];

#endif
