/* What an algorithm is: functions over a team. rules/algorithms.def has a row for each.
 *
 * A function that is left out is made from the others, in the end from the algorithm's tree (see
 * stages.c). Each is called by every member of a team of at least two, for one segment.
 */
#ifndef SPARSE_ALGORITHM_H
#define SPARSE_ALGORITHM_H

#include "plan/model/cost.h"
#include "plan/teams/blocks.h"
#include "topology/route.h"

/* Returns where the root has the total: at `result`, if that is given and the operands could all be
 * combined. Other members may use `result` as working space. It may be the operand. */
typedef struct sparse_ref sparse_reduce_fn(const struct sparse_team *team, int root,
                                           struct sparse_ref operand,
                                           const struct sparse_ref *result, size_t bytes);

/* `parts` has a block for each member, of which only the root need know the places; the others may
 * be nowhere. `own` is this member's. */
typedef void sparse_rooted_parts_fn(const struct sparse_team *team, int root, struct sparse_ref own,
                                    struct sparse_block *parts);

struct sparse_algorithm_code {
    enum sparse_tree_kind tree;   /* SPARSE_KNOMIAL stands for the team's usual one */
    enum sparse_route_kind route; /* for the alltoalls */
    bool widest;                  /* its radix is the largest that the links allow */
    bool replicates;              /* inside a node, it leaves every rank with the node's data */

    void (*bcast)(const struct sparse_team *team, int root, struct sparse_ref data, size_t bytes);
    sparse_reduce_fn *reduce;
    /* All members get the same bits. `result` may be the operand. */
    void (*allreduce)(const struct sparse_team *team, struct sparse_ref operand,
                      struct sparse_ref result, size_t bytes);
    sparse_rooted_parts_fn *gather, *scatter;
    /* Each member starts with its part at `own`, and ends with all of `parts`. */
    void (*allgather)(const struct sparse_team *team, struct sparse_ref own,
                      struct sparse_block *parts);
    /* Each member has an operand for every member, and ends with the total of its own. */
    void (*reduce_scatter)(const struct sparse_team *team, struct sparse_block *operands,
                           struct sparse_ref result);
    /* `result` is not the operand. If `exclusive`, member 0 gets none. */
    void (*scan)(const struct sparse_team *team, struct sparse_ref operand,
                 struct sparse_ref result, size_t bytes, bool exclusive);

    /* The cost of each function above that it has; without this, that of its tree is assumed.
     * `bytes` is the vector, or one member's part. */
    struct sparse_cost (*cost)(const struct sparse_model *model, enum sparse_collective stage,
                               double bytes);
};

#define SPARSE_ALGORITHM(ID, name, ...)                                                            \
    extern const struct sparse_algorithm_code sparse_##name##_algorithm;
#include "rules/algorithms.def"
extern const struct sparse_algorithm_code sparse_delegate_algorithm;

/* Whether every two members can talk to each other. */
static inline bool sparse_all_linked(const struct sparse_team *team)
{
    return team->level == SPARSE_INTRA_NODE || sparse_links_complete(&team->builder->links);
}

#endif
