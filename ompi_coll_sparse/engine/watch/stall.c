#include "engine/watch/stall.h"

#include "engine/run/awaited.h"
#include "engine/settings.h"
#include "engine/watch/control.h"
#include "engine/watch/election.h"
#include "engine/watch/mismatch.h"

/* Tuning constants, in seconds. */
enum { USUAL_LIMIT = 600, LONGEST_ANSWER_TIME = 5 };

void (*sparse_before_abort)(void);

struct suspect {
    struct sparse_finding finding;
    struct sparse_phrase charge; /* follows the rank's name */
    int rank;
};

struct suspects {
    int count;
    struct suspect list[SPARSE_MOST_ASKED];
};

uint64_t sparse_stall_limit(void)
{
    uint64_t warning = sparse_settings.stall_warning, abort = sparse_settings.stall_abort;
    return warning && abort   ? sparse_min(warning, abort)
           : warning || abort ? warning + abort
                              : USUAL_LIMIT * SPARSE_SECOND;
}

uint64_t sparse_answer_time(void)
{
    return sparse_min(sparse_stall_limit() / 4, LONGEST_ANSWER_TIME * SPARSE_SECOND);
}

/* Early enough to speak when the limit is reached. */
static bool nears(const struct sparse_stall *stall, uint64_t waited, uint64_t limit)
{
    return limit && waited + stall->head_start + 2 * sparse_answer_time() >= limit;
}

bool sparse_stall_is_near(const struct sparse_stall *stall, uint64_t waited)
{
    return nears(stall, waited, sparse_settings.stall_warning) ||
           nears(stall, waited, sparse_settings.stall_abort);
}

/* Whom another component waits for is unknown, so then each rank looks after those nearby. */
static struct sparse_ranks awaited(const struct sparse_journal *journal, struct sparse_run *run)
{
    struct sparse_ranks set = {.most = SPARSE_MOST_ASKED};
    if (run)
        sparse_run_awaited(run, true, &set);
    else
        sparse_nearby_ranks(journal->comm, &set);
    return set;
}

static struct sparse_phrase last_call(const struct sparse_journal *journal, const char *which,
                                      const struct sparse_signature *call)
{
    return sparse_phrase("; its %s call was %s, %s", which,
                         sparse_call_phrase(call, journal->form, NULL).text,
                         sparse_place_phrase(call, journal->comm).text);
}

/* This rank could not have ended a call that needs every rank, had the silent one not made it. */
static struct sparse_phrase silent(const struct sparse_journal *journal, bool needed)
{
    struct sparse_signature call;
    struct sparse_phrase known = {""};
    for (uint64_t index = journal->count - 1; !*known.text && journal->form != SPARSE_PERSISTENT &&
                                              sparse_journal_at(journal, index, &call);
         index--)
        if (sparse_needs_every_rank(sparse_signed_collective(&call)))
            known = last_call(journal, "last known", &call);
    if (!sparse_control_comm())
        return sparse_phrase("keeps rank %d waiting", ompi_comm_rank(journal->comm));
    return sparse_phrase("has not entered it, or %s: it is outside MPI or stopped%s",
                         needed ? "does not go on with it" : "has left it", known.text);
}

static enum sparse_blame judge(const struct sparse_journal *journal,
                               const struct sparse_answer *answer, bool needed,
                               struct sparse_phrase *charge)
{
    const struct sparse_excerpt *excerpt = &answer->excerpt;
    struct sparse_signature own;
    int me = ompi_comm_rank(journal->comm);
    int difference = sparse_first_difference(journal, excerpt, &own);
    bool freed = excerpt->state == SPARSE_FREED;
    if (!freed && difference >= 0) {
        *charge =
            sparse_phrase("has made %s as %s",
                          sparse_call_phrase(&excerpt->calls[difference], journal->form, &own).text,
                          sparse_place_phrase(&own, journal->comm).text);
        return SPARSE_ABSENT;
    }
    if (freed || excerpt->count < journal->count) {
        const struct sparse_excerpt *made = journal->sequence ? &answer->sequence : excerpt;
        if (journal->sequence)
            freed = made->state == SPARSE_FREED;
        *charge = sparse_phrase(
            "has not entered it%s: it is in %s%s", freed ? ", or has freed the communicator" : "",
            answer->activity.text,
            made->length && !freed ? last_call(journal, "last", made->calls).text : "");
        return answer->waits ? SPARSE_WAITS_ELSEWHERE : SPARSE_ABSENT;
    }
    if (excerpt->count == journal->count && excerpt->state == SPARSE_WAITS) {
        *charge =
            sparse_phrase("is in it too, and rank %d waits for it; no rank seems missing", me);
        return SPARSE_WAITS_HERE;
    }
    *charge = sparse_phrase("has left it while rank %d still waits%s", me,
                            needed ? " for it: their counts may differ" : "");
    return needed ? SPARSE_ABSENT : SPARSE_WAITS_HERE;
}

static void find_suspects(const struct sparse_stall *stall, const struct sparse_journal *journal,
                          struct sparse_inquiry *inquiry, struct sparse_run *run,
                          struct suspects *suspects)
{
    struct sparse_ranks set = awaited(journal, run);
    ompi_communicator_t *comm = journal->comm;
    uint64_t call = sparse_scramble(journal->id.comm.base + sparse_scramble(journal->id.comm.sub)) +
                    sparse_scramble(journal->count) + (uint32_t)journal->id.tag;
    suspects->count = 0;
    for (int i = 0; i < set.count; i++) {
        struct sparse_answer answer;
        enum sparse_reply reply = sparse_inquiry_reply(inquiry, set.ranks[i], &answer);
        if (reply == SPARSE_NOT_ASKED)
            continue;
        struct suspect *suspect = &suspects->list[suspects->count++];
        suspect->rank = set.ranks[i];
        suspect->finding =
            (struct sparse_finding){.fatal = stall->fatal,
                                    .said = stall->said,
                                    .culprit = sparse_process_of(comm, suspect->rank),
                                    .finder = sparse_process_of(comm, ompi_comm_rank(comm)),
                                    .call = call,
                                    .span = (int64_t)(sparse_stall_limit() / 4 * 3)};
        if (reply == SPARSE_ANSWERED)
            suspect->finding.blame = judge(journal, &answer, run, &suspect->charge);
        else
            suspect->charge = silent(journal, run);
    }
}

static void propose(struct suspects *suspects, bool said)
{
    struct sparse_finding findings[SPARSE_MOST_ASKED];
    for (int i = 0; i < suspects->count; i++) {
        findings[i] = suspects->list[i].finding;
        findings[i].said = said;
    }
    sparse_propose(findings, suspects->count);
}

static struct sparse_phrase headline(const struct sparse_stall *stall,
                                     const struct sparse_journal *journal)
{
    uint64_t limit = stall->fatal ? sparse_settings.stall_abort : sparse_settings.stall_warning;
    return sparse_phrase("stalled for %.10g s in %s", (double)limit / SPARSE_SECOND,
                         sparse_last_call_phrase(journal).text);
}

/* Returns whether this rank has the first of the findings. */
static bool speak(struct sparse_stall *stall, const struct sparse_journal *journal,
                  struct suspects *suspects)
{
    bool first = false;
    for (struct suspect *suspect = suspects->list; suspect < suspects->list + suspects->count;
         suspect++) {
        int place = sparse_place_in_election(&suspect->finding);
        if (place == SPARSE_MOST_SAID)
            sparse_say("%s: more ranks hold it up", headline(stall, journal).text);
        else if (place >= 0)
            sparse_say("%s: %s %s%s", headline(stall, journal).text,
                       sparse_rank_phrase(journal->comm, suspect->rank).text, suspect->charge.text,
                       sparse_world_rank_phrase(journal->comm, suspect->rank).text);
        stall->said = stall->said || place >= 0;
        first = first || place == 0;
    }
    if (stall->said)
        propose(suspects, true);
    return first;
}

static void end_job(const struct sparse_stall *stall, const struct sparse_journal *journal)
{
    if (!stall->said)
        sparse_say("%s", headline(stall, journal).text);
    if (sparse_before_abort)
        sparse_before_abort();
    sparse_say("error: %s ends the job, as coll_sparse_stall_abort asks",
               sparse_rank_phrase(journal->comm, ompi_comm_rank(journal->comm)).text);
    ompi_mpi_abort(journal->comm, EXIT_FAILURE);
}

void sparse_stall_advance(struct sparse_stall *stall, const struct sparse_journal *journal,
                          struct sparse_inquiry *inquiry, struct sparse_run *run)
{
    uint64_t waited = journal->waited, pause = sparse_answer_time();
    if (stall->stage == SPARSE_TO_ASK && !stall->fatal &&
        nears(stall, waited, sparse_settings.stall_abort))
        *stall = (struct sparse_stall){.head_start = stall->head_start, .fatal = true};
    if (waited < stall->due)
        return;
    struct suspects suspects;
    struct sparse_ranks set;
    switch (stall->stage++) {
    case SPARSE_TO_ASK:
        set = awaited(journal, run);
        sparse_inquiry_ask(inquiry, set.ranks, set.count, waited + stall->head_start);
        break;
    case SPARSE_TO_PROPOSE:
        find_suspects(stall, journal, inquiry, run, &suspects);
        propose(&suspects, stall->said);
        break;
    case SPARSE_TO_SPEAK:
        find_suspects(stall, journal, inquiry, run, &suspects);
        /* One rank ends the job, once the others have spoken. They do only if it has not. */
        pause = !stall->said && speak(stall, journal, &suspects) ? pause / 2
                                                                 : 4 * pause + 5 * SPARSE_SECOND;
        if (!stall->fatal) {
            stall->stage = SPARSE_TO_ASK;
            pause = sparse_stall_limit() / 2 - 2 * sparse_answer_time();
        }
        break;
    default:
        end_job(stall, journal);
    }
    stall->due = waited + pause;
}
