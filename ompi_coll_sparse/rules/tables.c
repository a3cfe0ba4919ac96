#include "rules/tables.h"

#define ONLY(ID) SPARSE_BIT(SPARSE_##ID)
#define EVERY SPARSE_EVERY_COLLECTIVE
#define ALLGATHERS (ONLY(ALLGATHER) | ONLY(ALLGATHERV))
#define REDUCE_SCATTERS (ONLY(REDUCE_SCATTER) | ONLY(REDUCE_SCATTER_BLOCK))
#define ALLTOALLS (ONLY(ALLTOALL) | ONLY(ALLTOALLV) | ONLY(ALLTOALLW))
#define SCANS (ONLY(SCAN) | ONLY(EXSCAN))
#define EVERY_RANK_REDUCES (ONLY(ALLREDUCE) | REDUCE_SCATTERS)

const char *const sparse_level_names[SPARSE_LEVELS] = {"global", "intra_node", "inter_node"};

const struct sparse_algorithm_info sparse_algorithms[SPARSE_ALGORITHMS] = {
    [SPARSE_HIERARCHICAL] = {"hierarchical", SPARSE_GLOBAL, EVERY, 0, 0,
                             "inside each node, then between the nodes' leaders"},
    [SPARSE_FLAT] = {"flat", SPARSE_GLOBAL, EVERY, 0, 0,
                     "the overlay over all ranks, as if each were a node"},
    [SPARSE_PREVIOUS] = {"previous", SPARSE_GLOBAL, EVERY, 0, 0,
                         "the module that would run without sparse"},
    [SPARSE_SHM] = {"shm", SPARSE_INTRA_NODE, EVERY, 0, 0, "copies through shared memory"},
    [SPARSE_CMA] = {"cma", SPARSE_INTRA_NODE, EVERY, 0, 0,
                    "reads large messages straight from the sender's memory"},
    [SPARSE_P2P] = {"p2p", SPARSE_INTRA_NODE, EVERY, 0, 0, "Open MPI's point-to-point messages"},
    [SPARSE_TREE] = {"tree", SPARSE_INTER_NODE, EVERY, 0, 0,
                     "a binomial tree: the fewest messages, in log N rounds"},
    [SPARSE_SHORTEST] = {"shortest", SPARSE_INTER_NODE, EVERY, 0, SPARSE_NEEDS_SKIPS,
                         "short paths over the skips, in both directions: the least relaying"},
    [SPARSE_RING] = {"ring", SPARSE_INTER_NODE, EVERY, EVERY_RANK_REDUCES, 0,
                     "from neighbour to neighbour: the least load on a link, in N rounds"},
    [SPARSE_DOUBLING] = {"doubling", SPARSE_INTER_NODE,
                         ONLY(BARRIER) | ONLY(ALLREDUCE) | ALLGATHERS | ALLTOALLS | SCANS,
                         ONLY(ALLREDUCE), SPARSE_NEEDS_SKIPS,
                         "every node exchanges all that it has, at doubling distances"},
    [SPARSE_HALVING] = {"halving", SPARSE_INTER_NODE,
                        ONLY(BCAST) | ONLY(REDUCE) | EVERY_RANK_REDUCES,
                        ONLY(REDUCE) | EVERY_RANK_REDUCES, SPARSE_NEEDS_SKIPS,
                        "splits the vector among the nodes, in log N rounds"},
    [SPARSE_DIRECT] = {"direct", SPARSE_INTER_NODE, EVERY, EVERY_RANK_REDUCES, SPARSE_NEEDS_MESH,
                       "from each source straight to each destination"},
};

const struct sparse_pattern_info sparse_patterns[SPARSE_PATTERNS] = {
    [SPARSE_PATTERN_TREE] = {"tree", EVERY, "a tree over the caches, NUMA nodes and packages"},
    [SPARSE_PATTERN_EXCHANGE] =
        {"exchange", ONLY(BARRIER) | EVERY_RANK_REDUCES | ALLGATHERS | SCANS,
         "every rank reads every other, on a single node; in scans, every earlier one of its node"},
    [SPARSE_PATTERN_SLICES] = {"slices", ONLY(REDUCE) | EVERY_RANK_REDUCES,
                               "every rank reduces one slice of the vector"},
    [SPARSE_PATTERN_DOUBLING] = {"doubling", SCANS,
                                 "prefixes double in length, where the tree pattern is a chain"},
    [SPARSE_PATTERN_LEADER] = {"leader", SCANS, "the leader works out the prefixes of its node"},
};
