#include "engine/watch/watch.h"

#include "engine/run/awaited.h"
#include "engine/run/steps.h"
#include "engine/settings.h"
#include "engine/watch/control.h"
#include "engine/watch/election.h"
#include "engine/watch/mismatch.h"

#include <time.h>

/* Tuning constants, as parts of the stall limit. A run that gets no further asks after half a
 * second by default, and then at growing intervals of up to 15 seconds. */
enum { FIRST_QUESTION = 1200, LONGEST_INTERVAL = 40 };

_Thread_local struct sparse_watch *sparse_handed_over_watch;

/* It ticks every few milliseconds, and takes a few nanoseconds to read. */
static uint64_t coarse_time(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC_COARSE, &now);
    return now.tv_sec * SPARSE_SECOND + now.tv_nsec;
}

/* Returns whether time has passed. Time away from MPI counts only in small part: a request that
 * nobody tests, or a job that is suspended, is not stalled. */
static bool count_time(struct sparse_watch *watch)
{
    uint64_t now = coarse_time(), before = watch->wait.polled;
    if (now == before)
        return false;
    uint64_t passed = before ? sparse_min(now - before, sparse_answer_time() / 4) : 1;
    watch->wait.polled = now;
    atomic_store_explicit(&watch->journal.waited, watch->journal.waited + passed,
                          memory_order_relaxed);
    return before;
}

void sparse_watch_end_wait(struct sparse_watch *watch)
{
    if (watch->wait.inquiry)
        sparse_inquiry_free(watch->wait.inquiry);
    watch->wait = (struct sparse_wait){0};
    atomic_store_explicit(&watch->journal.waited, 0, memory_order_relaxed);
}

static bool has_inquiry(struct sparse_watch *watch)
{
    return watch->wait.inquiry || (watch->wait.inquiry = sparse_inquiry_new(&watch->journal));
}

/* The rank that sees a stall first may not be next to its cause. So it tells those that it waits
 * for how long it has waited, and they go on from there. */
static void watch_for_stall(struct sparse_watch *watch, struct sparse_run *run)
{
    struct sparse_wait *wait = &watch->wait;
    uint64_t waited = watch->journal.waited;
    uint64_t longest = wait->inquiry ? sparse_inquiry_take_peers_wait(wait->inquiry) : 0;
    if (longest > waited + wait->stall.head_start + sparse_answer_time() / 2)
        wait->stall.head_start = longest - waited;
    if (sparse_stall_is_near(&wait->stall, waited) && has_inquiry(watch))
        sparse_stall_advance(&wait->stall, &watch->journal, wait->inquiry, run);
}

static void ask_when_due(struct sparse_watch *watch, struct sparse_run *run,
                         const struct sparse_ranks *awaited)
{
    struct sparse_wait *wait = &watch->wait;
    uint64_t waited = watch->journal.waited, limit = sparse_stall_limit();
    bool strays = run->stray && !wait->strayed;
    if (wait->mark != sparse_run_mark(run) || strays)
        wait->moved = wait->asked = waited;
    wait->mark = sparse_run_mark(run);
    wait->strayed = run->stray;
    uint64_t interval = sparse_max(sparse_min(wait->asked - wait->moved, limit / LONGEST_INTERVAL),
                                   limit / FIRST_QUESTION);
    bool due = waited - wait->asked >= interval && wait->stall.stage == SPARSE_TO_ASK;
    if ((due || strays) && has_inquiry(watch)) {
        sparse_inquiry_ask(wait->inquiry, awaited->ranks, awaited->count, 0);
        wait->asked = waited;
    }
}

/* A freed communicator may have been another than this rank's, unless data of its calls has come
 * here. */
static bool has_sent_here(struct sparse_run *run, int rank, const struct sparse_excerpt *excerpt)
{
    struct sparse_signature own;
    int place = sparse_first_difference(&run->watch->journal, excerpt, &own);
    for (; run->tag_mask && place >= 0; place--)
        if (sparse_has_arrived(run, rank, sparse_signature_word(&excerpt->calls[place])))
            return true;
    return false;
}

static int check_answer(struct sparse_run *run, int rank)
{
    const struct sparse_journal *journal = &run->watch->journal;
    struct sparse_answer answer;
    if (sparse_inquiry_reply(run->watch->wait.inquiry, rank, &answer) != SPARSE_ANSWERED)
        return OMPI_SUCCESS;
    const struct sparse_excerpt *excerpt = &answer.excerpt, *sequence = &answer.sequence;
    bool strays = run->stray && rank == sparse_stray_rank(run);
    bool trusted = excerpt->state != SPARSE_FREED || strays || has_sent_here(run, rank, excerpt);
    int status = OMPI_SUCCESS;
    if (journal->sequence && (sequence->state != SPARSE_FREED || strays))
        status = sparse_check_excerpt(journal->sequence, rank, sequence);
    if (status == OMPI_SUCCESS && trusted)
        status = sparse_check_excerpt(journal, rank, excerpt);
    if (status != OMPI_SUCCESS)
        return status;
    if (strays && excerpt->newest >= journal->count &&
        excerpt->newest - excerpt->length < journal->count)
        return sparse_counts_differ(journal, rank);
    bool failed =
        (excerpt->state == SPARSE_FAILED && excerpt->count <= journal->count) ||
        (sequence->state == SPARSE_FAILED && sequence->count < sparse_journal_last(journal).number);
    return failed ? sparse_peer_failed(journal, rank) : OMPI_SUCCESS;
}

/* Data with the signature of a call that this rank has made is more than it expected there. */
static int check_surplus(struct sparse_run *run)
{
    const struct sparse_journal *journal = &run->watch->journal;
    struct sparse_signature call;
    for (uint64_t index = journal->count; sparse_journal_at(journal, index, &call); index--) {
        if (sparse_signature_word(&call) == run->stray_signature)
            return sparse_sent_too_much(journal, sparse_stray_rank(run), &call);
        if (journal->form == SPARSE_PERSISTENT)
            break;
    }
    return OMPI_SUCCESS;
}

__attribute__((cold)) static int look_into(struct sparse_run *run)
{
    struct sparse_watch *watch = run->watch;
    struct sparse_ranks awaited = {.most = SPARSE_MOST_ASKED};
    int status = run->stray && !watch->wait.strayed ? check_surplus(run) : OMPI_SUCCESS;
    if (status != OMPI_SUCCESS)
        return status;
    sparse_run_awaited(run, false, &awaited);
    ask_when_due(watch, run, &awaited);
    sparse_control_poll();
    for (int i = 0; watch->wait.inquiry && i < awaited.count; i++)
        if ((status = check_answer(run, awaited.ranks[i])) != OMPI_SUCCESS)
            return status;
    if (!run->stray)
        watch_for_stall(watch, run);
    else if (!sparse_control_comm() ||
             watch->journal.waited - watch->wait.moved > 2 * sparse_answer_time())
        return sparse_in_another_call(&watch->journal, sparse_stray_rank(run),
                                      sparse_collective_in_word(run->stray_signature));
    return SPARSE_BLOCKED;
}

int sparse_watch_blocked(struct sparse_run *run)
{
    bool passed = count_time(run->watch);
    return passed || (run->stray && !run->watch->wait.strayed) ? look_into(run) : SPARSE_BLOCKED;
}

static void take_message(int process, const void *message)
{
    static sparse_control_handler *const handlers[] = {[SPARSE_QUESTION] = sparse_take_question,
                                                       [SPARSE_ANSWER] = sparse_take_answer,
                                                       [SPARSE_FINDINGS] = sparse_take_findings};
    handlers[*(const enum sparse_control_kind *)message](process, message);
}

static int progress(void)
{
    struct sparse_watch *watch = sparse_handed_over_watch;
    sparse_control_poll();
    /* The other component may have called back, and then that run has the watch. */
    if (watch && watch->handed_over == watch->journal.count && count_time(watch)) {
        sparse_handed_over_watch = NULL;
        if (has_inquiry(watch))
            watch_for_stall(watch, NULL);
        sparse_handed_over_watch = watch;
    }
    return 0;
}

void sparse_watch_open(ompi_communicator_t *comm)
{
    sparse_control_open(comm, take_message);
    opal_progress_register_lp(progress);
}

void sparse_watch_close(const ompi_communicator_t *comm)
{
    sparse_journals_forget(comm);
    if (comm != sparse_control_comm())
        return;
    opal_progress_unregister(progress);
    sparse_control_close();
}
