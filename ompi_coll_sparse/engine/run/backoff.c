#include "engine/run/backoff.h"

#include "engine/run/steps.h"
#include "engine/shm/doorbell.h"
#include "engine/watch/watch.h"

#include <sched.h>

/* Tuning constants. Spinning on a cell lasts about as long as a few calls of Open MPI's progress.
 * Waking a rank costs more than a few turns at the scheduler do. */
enum { SPINS = 200, POLLS_PER_YIELD = 256 };
enum { TURNS_WITHOUT_PROGRESS = 4, TURNS_BEFORE_SLEEP = 12, SLEEP_MICROSECONDS = 8000 };
/* A sleep that times out may have held up someone who needs Open MPI's progress from this rank. So
 * that wait sleeps no more, and on average only one long wait in WAITS_PER_TIMEOUT may end so. */
enum { WAITS_PER_TIMEOUT = 128, MOST_DEBT = 4 * WAITS_PER_TIMEOUT };
/* Of non-blocking calls, only those that take long anyway may sleep. */
enum { BACKGROUND_BYTES = 256 << 10 };

_Thread_local bool sparse_yields_itself;

void sparse_progress_without_yielding(void)
{
    sparse_yields_itself = true;
    opal_progress();
    sparse_yields_itself = false;
}

__attribute__((noinline)) static int tell_watch(struct sparse_run *run, int status)
{
    if (status == SPARSE_BLOCKED && (status = sparse_watch_blocked(run)) != SPARSE_BLOCKED)
        sparse_run_abandon(run);
    run->watched = status == SPARSE_BLOCKED;
    if (!run->watched)
        sparse_watch_end_wait(run->watch);
    return status;
}

inline int sparse_backoff_advance(struct sparse_run *run)
{
    int status = sparse_run_advance(run);
    if (run->channel && run->channel->oversubscribed && sparse_doorbells_ring(run->channel))
        run->backoff.idle_turns = 0;
    if (status != SPARSE_BLOCKED)
        run->backoff.polled = NULL;
    if (SPARSE_UNLIKELY(status == SPARSE_BLOCKED || run->watched) && run->watch)
        return tell_watch(run, status);
    return status;
}

/* A rank with a transfer under way needs Open MPI's progress, whatever its present step is. */
static bool waits_for_node(const struct sparse_run *run)
{
    return run->channel && run->channel->oversubscribed && !sparse_transfers_under_way(run);
}

/* On a single node all ranks have equal shares of the work, and sleeping would leave cores idle.
 * A peer that is inside another component's collective rings no doorbell until it returns. */
static bool is_worth_sleeping(const struct sparse_run *run)
{
    const struct sparse_problem *problem = &run->plan->problem;
    return problem->layout->nodes > 1 && !problem->delegates &&
           (!run->backoff.in_background ||
            sparse_max(sparse_input_bytes(problem), sparse_output_bytes(problem)) >=
                BACKGROUND_BYTES);
}

static bool can_afford_sleep(struct sparse_backoff *backoff)
{
    backoff->debt -= backoff->debt > 0;
    return backoff->debt < MOST_DEBT;
}

static int sleep_on_doorbell(struct sparse_run *run)
{
    const struct sparse_step *step = run->step;
    bool reads = sparse_step_reads(step);
    sparse_doorbell_arm(run->channel, (reads ? SPARSE_AWAITS_MESSAGE : 0) |
                                          (!reads || run->unsent ? SPARSE_AWAITS_ROOM : 0));
    int status = sparse_backoff_advance(run);
    if (status != SPARSE_BLOCKED || run->step != step || run->backoff.idle_turns == 0) {
        sparse_doorbell_arm(run->channel, 0);
        return status;
    }
    if (sparse_doorbell_await(run->channel, SLEEP_MICROSECONDS))
        run->backoff.idle_turns--;
    else
        run->backoff.debt += WAITS_PER_TIMEOUT;
    return sparse_backoff_advance(run);
}

static int take_turns(struct sparse_run *run)
{
    int status;
    do {
        if (++run->backoff.idle_turns == TURNS_BEFORE_SLEEP && waits_for_node(run) &&
            is_worth_sleeping(run) && can_afford_sleep(&run->backoff))
            return sleep_on_doorbell(run);
        sched_yield();
        status = sparse_backoff_advance(run);
    } while (status == SPARSE_BLOCKED && waits_for_node(run) &&
             run->backoff.idle_turns < TURNS_WITHOUT_PROGRESS);
    return status;
}

__attribute__((noinline)) int sparse_backoff_give_way(struct sparse_run *run)
{
    /* Progress may complete a transfer at once, so each wait for one tries that before it yields.
     */
    bool unpolled = run->step->kind == SPARSE_WAIT && run->step != run->backoff.polled;
    int status = unpolled ? SPARSE_BLOCKED : take_turns(run);
    if (status == SPARSE_BLOCKED)
        run->backoff.polled = run->step;
    return status;
}

/* Open MPI yields at the end of progress even if a socket has just delivered what we wait for, and
 * every other process then gets a turn first. So we yield before progress, and poll after it. */
int sparse_run_wait(struct sparse_run *run)
{
    bool yields = opal_progress_yield_when_idle || run->backoff.always_yields;
    run->spins = yields ? 0 : SPINS;
    for (unsigned polls = 1;; polls++) {
        int status = sparse_backoff_advance(run);
        if (SPARSE_LIKELY(status != SPARSE_BLOCKED))
            return status;
        /* Open MPI does not notice a cpuset or a quota that has fewer cores than ranks. */
        if ((yields || polls % POLLS_PER_YIELD == 0) &&
            (status = sparse_backoff_give_way(run)) != SPARSE_BLOCKED)
            return status;
        sparse_progress_without_yielding();
    }
}
