#include "plan/pairs.h"

static struct sparse_block block_in(const struct sparse_problem *problem, enum sparse_space space,
                                    int position)
{
    const size_t *starts = space == SPARSE_INPUT ? problem->input_starts : problem->output_starts;
    if (starts)
        return (struct sparse_block){sparse_ref(space, starts[position]),
                                     starts[position + 1] - starts[position]};
    return (struct sparse_block){sparse_ref(space, problem->bytes * position), problem->bytes};
}

/* `whole` is the collective in which this rank's buffer in that space is a single block. */
static struct sparse_block block_for(const struct sparse_plan *plan, enum sparse_space space,
                                     enum sparse_collective whole, int position)
{
    const struct sparse_problem *problem = &plan->problem;
    struct sparse_block none = {sparse_ref(space, 0), 0};
    if (problem->in_place && position == problem->position)
        return none;
    if (problem->collective == whole)
        return position == problem->root ? (struct sparse_block){none.at, problem->bytes} : none;
    if (sparse_has_trait(problem->collective, SPARSE_ROOTED))
        return sparse_is_root(plan) ? block_in(problem, space, position) : none;
    return block_in(problem, problem->in_place ? SPARSE_OUTPUT : space, position);
}

struct sparse_block sparse_outgoing(const struct sparse_plan *plan, int position)
{
    return block_for(plan, SPARSE_INPUT, SPARSE_GATHERV, position);
}

struct sparse_block sparse_incoming(const struct sparse_plan *plan, int position)
{
    return block_for(plan, SPARSE_OUTPUT, SPARSE_SCATTERV, position);
}

static struct sparse_block piece_of(const struct sparse_plan *plan, struct sparse_block block,
                                    size_t round)
{
    struct sparse_span piece =
        sparse_window((struct sparse_span){0, block.bytes}, round, plan->piece);
    return (struct sparse_block){sparse_plus(block.at, piece.from), sparse_length(piece)};
}

bool sparse_pairs_span_nodes(const struct sparse_plan *plan)
{
    return plan->problem.layout->largest_node == 1 &&
           sparse_network_algorithm(plan) == SPARSE_DIRECT;
}

static const struct sparse_team *team_of(const struct sparse_plan *plan)
{
    return sparse_pairs_span_nodes(plan) ? &plan->network : &plan->node;
}

static int position_of(const struct sparse_plan *plan, int member)
{
    return plan->problem.position - team_of(plan)->me + member;
}

size_t sparse_prepare_pairs(struct sparse_plan *plan)
{
    size_t largest = 0;
    const struct sparse_team *team = team_of(plan);
    for (int position = position_of(plan, 0); position < position_of(plan, team->size); position++)
        largest = sparse_max(largest, sparse_max(sparse_outgoing(plan, position).bytes,
                                                 sparse_incoming(plan, position).bytes));
    plan->piece = sparse_segment_for(plan, team->level, 4 * (size_t)team->size);
    return sparse_divide_up(largest, plan->piece);
}

static bool overwrites_input(const struct sparse_plan *plan)
{
    return plan->problem.in_place && !sparse_has_trait(plan->problem.collective, SPARSE_ROOTED);
}

size_t sparse_pairs_spare(const struct sparse_plan *plan)
{
    size_t bytes = 0;
    for (int member = 0; overwrites_input(plan) && member < team_of(plan)->size; member++)
        bytes += piece_of(plan, sparse_outgoing(plan, position_of(plan, member)), 0).bytes;
    return bytes;
}

void sparse_pairs_round(struct sparse_plan *plan, size_t round, struct sparse_ref spare)
{
    const struct sparse_team *team = team_of(plan);
    for (int step = 1; step < team->size; step++) {
        int member = sparse_around(team->me, step, team->size);
        struct sparse_block out =
            piece_of(plan, sparse_outgoing(plan, position_of(plan, member)), round);
        if (out.bytes && overwrites_input(plan)) {
            sparse_copy(plan, spare, out.at, out.bytes);
            out.at = spare;
            spare = sparse_plus(spare, out.bytes);
        }
        if (out.bytes)
            sparse_send(plan, team, member, out.at, out.bytes);
    }
    struct sparse_block out = piece_of(plan, sparse_outgoing(plan, plan->problem.position), round);
    struct sparse_block in = piece_of(plan, sparse_incoming(plan, plan->problem.position), round);
    sparse_copy(plan, in.at, out.at, sparse_min(in.bytes, out.bytes));
    for (int step = 1; step < team->size; step++) {
        int member = sparse_around(team->me, -step, team->size);
        in = piece_of(plan, sparse_incoming(plan, position_of(plan, member)), round);
        if (in.bytes)
            sparse_receive(plan, team, member, in.at, in.bytes);
    }
    sparse_arrive(plan);
}

static bool pairs_round(struct sparse_plan *plan)
{
    sparse_pairs_round(plan, plan->round, sparse_scratch(plan, sparse_pairs_spare(plan)));
    return true;
}

void sparse_plan_pairs(struct sparse_plan *plan)
{
    /* Programs give receive counts that are too long, and the ends would then cut differently. */
    if (sparse_has_trait(plan->problem.collective, SPARSE_VARIES))
        plan->problem.choice[SPARSE_INTER_NODE].message = 0;
    plan->end_round = sparse_prepare_pairs(plan);
    plan->plan_round = pairs_round;
}
