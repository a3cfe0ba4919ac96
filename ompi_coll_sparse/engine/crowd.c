#include "engine/crowd.h"

#include "engine/bell.h"

#include <sched.h>

/* Tuning constants. Waking a rank costs more than a few turns do. A nap holds up whoever needs
 * Open MPI's progress from this rank, so once one has run out there are no more in that wait. */
enum { TURNS_WITHOUT_PROGRESS = 4, TURNS_BEFORE_A_NAP = 12, NAP_MICROSECONDS = 2000 };

_Thread_local bool sparse_yields_itself;

void sparse_progress_without_yielding(void)
{
    sparse_yields_itself = true;
    opal_progress();
    sparse_yields_itself = false;
}

int sparse_crowd_advance(struct sparse_run *run)
{
    int status = sparse_run_advance(run);
    if (run->channel && run->channel->crowded && sparse_bells_ring(run->channel))
        run->idle_turns = 0;
    if (status != SPARSE_BLOCKED)
        run->polled = NULL;
    return status;
}

static bool waits_for_node(const struct sparse_run *run)
{
    return run->channel && run->channel->crowded && run->oldest_ticket == run->next_ticket;
}

/* Inside one node all ranks have like shares of the work, and sleeping would leave cores idle.
 * And while another component waits, nobody rings. */
static bool is_worth_a_nap(const struct sparse_run *run)
{
    return run->plan->network.size > 1 && !run->plan->problem.delegates;
}

static int nap(struct sparse_run *run)
{
    bool reads = run->step->kind == SPARSE_READ || run->step->kind == SPARSE_READ_COMBINE;
    sparse_bell_arm(run->channel, (reads ? SPARSE_AWAITS_MESSAGE : 0) |
                                      (!reads || run->unsent ? SPARSE_AWAITS_ROOM : 0));
    int status = sparse_crowd_advance(run);
    if (status != SPARSE_BLOCKED || run->idle_turns == 0) {
        sparse_bell_arm(run->channel, 0);
        return status;
    }
    if (sparse_bell_await(run->channel, NAP_MICROSECONDS))
        run->idle_turns--;
    return sparse_crowd_advance(run);
}

static int take_turns(struct sparse_run *run)
{
    int status;
    do {
        if (++run->idle_turns == TURNS_BEFORE_A_NAP && waits_for_node(run) && is_worth_a_nap(run))
            return nap(run);
        sched_yield();
        status = sparse_crowd_advance(run);
    } while (status == SPARSE_BLOCKED && waits_for_node(run) &&
             run->idle_turns < TURNS_WITHOUT_PROGRESS);
    return status;
}

int sparse_crowd_give_way(struct sparse_run *run)
{
    /* What the PML holds already, or can send now, comes out only through progress. */
    bool unpolled = run->step->kind == SPARSE_WAIT && run->step != run->polled;
    int status = unpolled ? SPARSE_BLOCKED : take_turns(run);
    if (status == SPARSE_BLOCKED)
        run->polled = run->step;
    return status;
}

/* Open MPI yields at the end of progress even if a socket has just delivered what we wait for, and
 * that costs a turn of every process. So we yield first, and look afterwards. */
int sparse_crowd_wait(struct sparse_run *run)
{
    int status = sparse_crowd_advance(run);
    while (status == SPARSE_BLOCKED && (status = sparse_crowd_give_way(run)) == SPARSE_BLOCKED) {
        sparse_progress_without_yielding();
        status = sparse_crowd_advance(run);
    }
    return status;
}
