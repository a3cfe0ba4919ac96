#include "engine/run/awaited.h"

#include "engine/run/steps.h"

enum { STEPS_AHEAD = 256 }; /* a tuning constant */

static int rank_of_member(const struct sparse_run *run, int member)
{
    const struct sparse_problem *problem = &run->plan->problem;
    int node = sparse_layout_node_at(problem->layout, problem->position);
    return sparse_layout_rank(problem->layout, sparse_node_start(problem->layout, node) + member);
}

/* The reader whose ring is full, or else the one that has the oldest claim on a payload. */
static void add_slow_reader(const struct sparse_run *run, struct sparse_ranks *set)
{
    struct sparse_channel *channel = run->channel;
    const struct sparse_step *step = run->unsent;
    for (uint32_t i = 0; step && i < step->count; i++) {
        int reader = step->count == 1 ? step->peer : run->plan->peers[step->first + i];
        if (!sparse_link_has_room(channel, &channel->links[reader])) {
            sparse_ranks_add(set, rank_of_member(run, reader));
            return;
        }
    }
    if (channel->first_claim != channel->next_claim)
        sparse_ranks_add(
            set, rank_of_member(
                     run, channel->claims[channel->first_claim & channel->claim_mask].member));
}

static void add_later_writers(struct sparse_run *run, struct sparse_ranks *set)
{
    const struct sparse_step *step = run->step;
    for (int steps = 0; steps < STEPS_AHEAD && step->kind < SPARSE_REPEAT; steps++, step++) {
        if (sparse_step_reads(step) &&
            sparse_link_is_empty(run->channel, &run->channel->links[step->peer]))
            sparse_ranks_add(set, rank_of_member(run, step->peer));
        if (step->kind == SPARSE_RECEIVE && !sparse_has_arrived(run, step->peer, run->signature))
            sparse_ranks_add(set, step->peer);
    }
}

void sparse_run_awaited(struct sparse_run *run, bool ahead, struct sparse_ranks *set)
{
    const struct sparse_step *step = run->step;
    bool drains = run->unsent || (run->channel && run->channel->cma_pending &&
                                  (step->kind == SPARSE_DRAIN || step->kind == SPARSE_END));
    if (sparse_step_reads(step))
        sparse_ranks_add(set, rank_of_member(run, step->peer));
    else if (step->kind == SPARSE_WAIT || (step->kind == SPARSE_END && !drains))
        sparse_ranks_add(set, run->blocking_peer);
    if (drains)
        add_slow_reader(run, set);
    if (ahead) {
        sparse_transfers_awaited(run, set);
        add_later_writers(run, set);
    }
}

int sparse_stray_rank(const struct sparse_run *run)
{
    if (run->plan->failure != sparse_block_too_long)
        return sparse_step_reads(run->step) ? rank_of_member(run, run->step->peer)
                                            : run->blocking_peer;
    return sparse_layout_rank(run->plan->problem.layout, run->plan->long_sender);
}
