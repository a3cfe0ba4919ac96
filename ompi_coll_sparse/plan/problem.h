/* All that one rank's plan for a call depends on. */
#ifndef SPARSE_PROBLEM_H
#define SPARSE_PROBLEM_H

#include "plan/neighborhood.h"
#include "plan/step.h"
#include "rules/decide.h"
#include "topology/domains.h"
#include "topology/network.h"

struct sparse_problem {
    enum sparse_collective collective;
    const struct sparse_layout *layout;
    const struct sparse_place *places; /* of this rank's node, sorted; may be NULL */
    enum sparse_overlay overlay;
    int max_peers; /* 0 for the default */
    struct sparse_network network;
    int position, root; /* of this rank, and of the root */

    /* The vector; or one block where there is one for each rank; or this rank's own block in
     * gatherv and scatterv. */
    size_t bytes;
    size_t received_bytes; /* a block of the output, in a neighbour collective without counts */
    size_t unit;           /* an element of a reduction; else 1 */
    /* Where a buffer's blocks differ: the offset of each position's, and then the total. */
    const size_t *input_starts, *output_starts;

    struct sparse_choice choice[SPARSE_LEVELS];
    bool in_place, commutative, fixed_order;
    bool uncut;         /* the op is to get the vector in as few pieces as the scratch allows */
    bool delegates;     /* some level on some node goes to another component */
    bool background;    /* the program may come to advance it only now and then */
    bool shared_memory; /* else steps inside the node are point-to-point, in the same order */
    size_t max_scratch;
    struct sparse_history *history; /* of the lane's alltoallvs, which add to it; may be NULL */
    struct sparse_neighborhood *neighborhood; /* for a neighbour collective */
    size_t most_segments; /* if not 0, the plan stops after so many: a sample, for estimates */
};

/* Sets what follows from a decision to plan: the choices, `fixed_order` and `delegates`. Clears
 * `uncut` if a rule of the user's names a segment. */
void sparse_problem_adopt(struct sparse_problem *problem, const struct sparse_decision *decision);

/* Makes the unit of an `uncut` vector as large as the scratch allows. */
void sparse_problem_settle_unit(struct sparse_problem *problem);

/* Whether operands must be combined in rank order. */
static inline bool sparse_keeps_order(const struct sparse_problem *problem)
{
    return !problem->commutative || problem->fixed_order || problem->collective == SPARSE_SCAN ||
           problem->collective == SPARSE_EXSCAN;
}

/* Whether a node's operands may be combined before they meet those of other nodes. */
static inline bool sparse_may_regroup(const struct sparse_problem *problem)
{
    return !problem->fixed_order &&
           (!sparse_keeps_order(problem) || sparse_layout_consecutive(problem->layout));
}

static inline int sparse_most_rails(const struct sparse_choice *between)
{
    return between->rails ? between->rails : SPARSE_MOST_RAILS;
}

/* A position for each block of a space that has them; and their size, where all are equal. */
static inline const struct sparse_layout *sparse_block_layout(const struct sparse_problem *problem,
                                                              enum sparse_space space)
{
    if (!problem->neighborhood)
        return problem->layout;
    return &problem->neighborhood->blocks[space == SPARSE_INPUT ? SPARSE_OUTWARD : SPARSE_INWARD];
}

static inline size_t sparse_equal_block(const struct sparse_problem *problem,
                                        enum sparse_space space)
{
    return problem->neighborhood && space == SPARSE_OUTPUT ? problem->received_bytes
                                                           : problem->bytes;
}

/* The lengths of SPARSE_INPUT and SPARSE_OUTPUT. */
size_t sparse_input_bytes(const struct sparse_problem *problem);
size_t sparse_output_bytes(const struct sparse_problem *problem);

/* Whether that space holds a block for every rank, at this rank. */
static inline bool sparse_has_blocks(enum sparse_collective collective, enum sparse_space space,
                                     bool is_root, bool in_place)
{
    switch (collective) {
    case SPARSE_ALLGATHER:
    case SPARSE_ALLGATHERV:
        return space == SPARSE_OUTPUT;
    case SPARSE_GATHER:
    case SPARSE_GATHERV:
        return space == SPARSE_OUTPUT && is_root;
    case SPARSE_SCATTER:
    case SPARSE_SCATTERV:
        return space == SPARSE_INPUT && is_root;
    case SPARSE_REDUCE_SCATTER:
    case SPARSE_REDUCE_SCATTER_BLOCK: /* in place, both spaces lie in the receive buffer */
        return space == SPARSE_INPUT;
    case SPARSE_ALLTOALL:
    case SPARSE_ALLTOALLV:
    case SPARSE_ALLTOALLW:
        return space == SPARSE_OUTPUT || !in_place;
    default:
        return sparse_has_trait(collective, SPARSE_NEIGHBORS) &&
               (space == SPARSE_OUTPUT || !sparse_has_trait(collective, SPARSE_ONE_BLOCK_OUT));
    }
}

#endif
