/* Turns one rank's part in a collective into steps.
 *
 * A collective runs in rounds, each on one segment of the data. A plan holds a bounded batch of
 * them. If they all fit it is `whole`, and can run any number of times. Otherwise, and where
 * lengths travel with the data, the batch ends in SPARSE_MORE.
 *
 * Plans cannot deadlock even if no send or publication completes before it is received.
 */
#ifndef SPARSE_PLAN_H
#define SPARSE_PLAN_H

#include "plan/commons.h"
#include "plan/pool.h"
#include "plan/step.h"
#include "rules/decide.h"
#include "topology/domains.h"
#include "topology/layout.h"

#include <setjmp.h>

/* The values of a plan's `failure`. */
extern const char sparse_no_memory[], sparse_off_the_overlay[], sparse_block_too_long[];

/* Larger elements are reduced from scratch, so that a slot never has to split one. */
enum { SPARSE_LARGEST_SLOT_ELEMENT = 4096 };

/* Of one publication, whose writer has to poll them all. */
enum { SPARSE_MOST_READERS = 32 };

struct sparse_problem {
    enum sparse_collective collective;
    const struct sparse_layout *layout;
    const struct sparse_place *places; /* of this rank's node, sorted; may be NULL */
    enum sparse_overlay overlay;
    int position, root; /* of this rank, and of the root */

    /* The vector; or one block where there is one for each rank; or this rank's own block in
     * gatherv and scatterv. */
    size_t bytes;
    size_t unit; /* an element of a reduction; else 1 */
    /* Where a buffer's blocks differ: the offset of each position's, and then the total. */
    const size_t *input_starts, *output_starts;

    struct sparse_choice choice[SPARSE_LEVELS];
    bool in_place, commutative, fixed_order;
    bool delegates;     /* some level on some node goes to another component */
    bool shared_memory; /* else steps inside the node are point-to-point, in the same order */
    struct sparse_commons commons;
    size_t max_scratch;
};

/* The ranks of this node, or the leaders of all nodes. */
struct sparse_team {
    enum sparse_level level;
    int size;
    int me;       /* -1 on a rank that is no leader */
    int rotation; /* member 0 is this node */
    bool delegated;
};

struct sparse_plan {
    struct sparse_step *steps;
    int *peers;
    size_t step_count;
    bool whole;
    const char *failure; /* why planning stopped */
    struct sparse_problem problem;
    size_t round, end_round;
    size_t batch_steps; /* a batch takes no further round past this; may be changed after start */

    /* The rest is the planners' own. */
    bool (*plan_round)(struct sparse_plan *plan);
    void *state;
    struct sparse_team node, network;
    int node_index, node_start;
    int hub, node_root; /* the node that trees hang from, and the top of the trees in this node */
    enum sparse_shape shape;
    struct sparse_tree domain_tree, row_tree, network_tree;
    struct sparse_fold *node_fold, *network_fold;
    size_t segment, piece; /* a round's bytes, and a message's inside the node */
    size_t segments, lag;
    size_t wrap; /* the length of the user's buffer, where offsets may pass it */

    size_t step_room, peer_count, peer_room;
    uint32_t tickets, waited, tickets_after[SPARSE_BANKS];
    bool published, used_bank[SPARSE_BANKS], mid_round, first_batch;
    uint32_t paced_tickets;
    size_t unpaced_bytes, reserve_step;
    struct sparse_ref landing; /* scratch for this round's reductions inside the node */
    size_t landing_bytes;
    struct sparse_pending *pending;
    size_t pending_count, pending_room;
    struct sparse_arena lasting, batch, cargo[2];
    struct sparse_plot plot;
    jmp_buf *escape;
};

/* Sets what follows from a decision to plan: the choices, `fixed_order` and `delegates`. */
void sparse_problem_adopt(struct sparse_problem *problem, const struct sparse_decision *decision);

/* `plan` is all zeros or was used before. These return false, and set `failure`, if they fail. */
bool sparse_plan_start(struct sparse_plan *plan, const struct sparse_problem *problem);
bool sparse_plan_more(struct sparse_plan *plan);

/* Gives back the data that a finished run of a plan that is not whole has relayed. */
void sparse_plan_finish(struct sparse_plan *plan);
void sparse_plan_free(struct sparse_plan *plan);
size_t sparse_plan_memory(const struct sparse_plan *plan);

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
        return false;
    }
}

#endif
