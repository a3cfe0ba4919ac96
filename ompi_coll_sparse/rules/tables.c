#include "rules/tables.h"

#define ONLY(ID) SPARSE_BIT(SPARSE_##ID)
#define EVERY SPARSE_EVERY_COLLECTIVE
#define DENSE SPARSE_EVERY_DENSE_COLLECTIVE
#define ALLGATHERS (ONLY(ALLGATHER) | ONLY(ALLGATHERV))
#define REDUCE_SCATTERS (ONLY(REDUCE_SCATTER) | ONLY(REDUCE_SCATTER_BLOCK))
#define ALLTOALLS (ONLY(ALLTOALL) | ONLY(ALLTOALLV) | ONLY(ALLTOALLW))
#define SCANS (ONLY(SCAN) | ONLY(EXSCAN))
#define EVERY_RANK_REDUCES (ONLY(ALLREDUCE) | REDUCE_SCATTERS)

const char *const sparse_level_names[SPARSE_LEVELS] = {"global", "intra_node", "inter_node"};

const struct sparse_algorithm_info sparse_algorithms[SPARSE_ALGORITHMS] = {
#define SPARSE_ALGORITHM(ID, name, ...) [SPARSE_##ID] = {#name, SPARSE_INTER_NODE, __VA_ARGS__},
#include "rules/algorithms.def"
    [SPARSE_FASTEST] = {"fastest", SPARSE_INTER_NODE, EVERY,
                        .description = "the algorithm that the cost model expects to be fastest"},
    [SPARSE_HIERARCHICAL] = {"hierarchical", SPARSE_GLOBAL, EVERY,
                             .description = "inside each node, then between the nodes"},
    [SPARSE_FLAT] = {"flat", SPARSE_GLOBAL, DENSE,
                     .description = "the overlay over all ranks, as if each were a node"},
    [SPARSE_PREVIOUS] = {"previous", SPARSE_GLOBAL, EVERY,
                         .description = "the module that would run without sparse"},
    [SPARSE_SHM] = {"shm", SPARSE_INTRA_NODE, EVERY, .description = "copies through shared memory"},
    [SPARSE_CMA] = {"cma", SPARSE_INTRA_NODE, EVERY,
                    .description = "reads large messages straight from the sender's memory"},
    [SPARSE_P2P] = {"p2p", SPARSE_INTRA_NODE, EVERY,
                    .description = "Open MPI's point-to-point messages"},
};
