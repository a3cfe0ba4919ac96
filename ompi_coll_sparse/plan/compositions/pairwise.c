#include "plan/compositions/pairwise.h"

#include "plan/algorithms/direct.h"

/* Tuning constant, for rules that give no `segment`. */
enum { NETWORK_PIECE = 504 << 10 };

/* `lone` is the collective in which this rank's buffer in that space is a single block. */
static struct sparse_block block_for(const struct sparse_problem *problem, enum sparse_space space,
                                     enum sparse_collective lone, int position)
{
    struct sparse_block none = {sparse_ref(space, 0), 0};
    bool rooted = sparse_has_trait(problem->collective, SPARSE_ROOTED);
    if (problem->in_place && position == problem->position)
        return none;
    if (problem->collective == lone)
        return position == problem->root ? (struct sparse_block){none.at, problem->bytes} : none;
    if (rooted && problem->position != problem->root)
        return none;
    struct sparse_buffer buffer =
        sparse_users_buffer(problem, problem->in_place && !rooted ? SPARSE_OUTPUT : space);
    return sparse_block_at(&buffer, position);
}

struct sparse_block sparse_outgoing(const struct sparse_problem *problem, int position)
{
    return block_for(problem, SPARSE_INPUT, SPARSE_GATHERV, position);
}

struct sparse_block sparse_incoming(const struct sparse_problem *problem, int position)
{
    return block_for(problem, SPARSE_OUTPUT, SPARSE_SCATTERV, position);
}

struct pairwise {
    const struct sparse_hierarchy *h;
    struct sparse_team team; /* whose members are the positions */
};

static void plan_segment(void *context, size_t index)
{
    const struct pairwise *call = context;
    const struct sparse_problem *problem = call->h->problem;
    int size = call->team.size;
    struct sparse_block *outgoing =
        sparse_temporary(call->h->builder, 2 * (size_t)size, sizeof *outgoing);
    struct sparse_block *incoming = outgoing + size;
    for (int position = 0; position < size; position++) {
        outgoing[position] =
            sparse_window(sparse_outgoing(problem, position), index, call->h->schedule.segment);
        incoming[position] =
            sparse_window(sparse_incoming(problem, position), index, call->h->schedule.segment);
    }
    sparse_direct_alltoall(&call->team, outgoing, incoming,
                           problem->in_place &&
                               !sparse_has_trait(problem->collective, SPARSE_ROOTED));
    sparse_exchange_overlapped(&call->team);
}

void sparse_plan_pairwise(struct sparse_hierarchy *h)
{
    const struct sparse_problem *problem = h->problem;
    struct pairwise call = {h, h->nodes.size > 1 ? h->nodes : h->node};
    call.team.members = NULL;
    call.team.me = problem->position;
    /* Programs give receive counts that are too long, and the ends would then cut differently. */
    if (sparse_has_trait(problem->collective, SPARSE_VARIES))
        call.team.message = call.team.stripe = SIZE_MAX;
    size_t largest = 0, piece = problem->choice[SPARSE_INTER_NODE].segment;
    if (h->nodes.size == 1)
        piece = h->node.piece;
    for (int position = 0; position < call.team.size; position++)
        largest = sparse_max(largest, sparse_max(sparse_outgoing(problem, position).bytes,
                                                 sparse_incoming(problem, position).bytes));
    h->schedule = sparse_fit(problem, (struct sparse_demand){.unit = 1, .unknown_size = true},
                             piece ? piece : NETWORK_PIECE, 2 * (size_t)call.team.size,
                             h->nodes.size > 1, &h->fits);
    sparse_in_segments(h, largest, plan_segment, &call);
}
