#include "engine/watch/inquiry.h"

#include "engine/watch/control.h"

#include <pthread.h>

struct question {
    enum sparse_control_kind kind;
    uint64_t serial, waited;
    struct sparse_call_id call;
    uint64_t in_sequence; /* the call's index there, or 0 */
};

struct answer {
    enum sparse_control_kind kind;
    uint64_t serial;
    struct sparse_answer answer;
};
_Static_assert(sizeof(struct answer) <= SPARSE_CONTROL_BYTES, "raise SPARSE_CONTROL_BYTES");

struct sparse_inquiry {
    struct sparse_inquiry *next;
    const struct sparse_journal *journal;
    uint64_t serial; /* a late answer to an earlier wait may be about another communicator */
    struct sparse_call_id call;
    uint64_t peers_wait;
    int count;
    struct asked {
        int rank, process;
        enum sparse_reply reply;
    } asked[SPARSE_MOST_ASKED];
    struct sparse_answer answers[SPARSE_MOST_ASKED];
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct sparse_inquiry *first;
static uint64_t serials;

struct sparse_inquiry *sparse_inquiry_new(const struct sparse_journal *journal)
{
    struct sparse_inquiry *inquiry = calloc(1, sizeof *inquiry);
    if (!inquiry)
        return NULL;
    inquiry->journal = journal;
    int rank = ompi_comm_rank(journal->comm);
    inquiry->call = (struct sparse_call_id){journal->id, rank,
                                            sparse_process_of(journal->comm, rank), journal->count};
    pthread_mutex_lock(&lock);
    inquiry->serial = ++serials;
    inquiry->next = first;
    first = inquiry;
    pthread_mutex_unlock(&lock);
    return inquiry;
}

void sparse_inquiry_free(struct sparse_inquiry *inquiry)
{
    pthread_mutex_lock(&lock);
    struct sparse_inquiry **link = &first;
    while (*link != inquiry)
        link = &(*link)->next;
    *link = inquiry->next;
    pthread_mutex_unlock(&lock);
    free(inquiry);
}

static int place_of(const struct sparse_inquiry *inquiry, int rank)
{
    int place = inquiry->count - 1;
    while (place >= 0 && inquiry->asked[place].rank != rank)
        place--;
    return place;
}

void sparse_inquiry_ask(struct sparse_inquiry *inquiry, const int *ranks, int count,
                        uint64_t nanoseconds)
{
    ompi_communicator_t *comm = inquiry->journal->comm;
    struct question question = {
        SPARSE_QUESTION, inquiry->serial, nanoseconds, inquiry->call,
        inquiry->journal->sequence ? sparse_journal_last(inquiry->journal).number : 0};
    struct asked asked[SPARSE_MOST_ASKED];
    pthread_mutex_lock(&lock);
    for (int i = 0; i < count; i++) {
        int place = place_of(inquiry, ranks[i]);
        asked[i] = (struct asked){ranks[i], sparse_process_of(comm, ranks[i]), SPARSE_UNANSWERED};
        if (place < 0 || inquiry->asked[place].reply == SPARSE_ANSWERED)
            sparse_control_send(asked[i].process, &question, sizeof question);
    }
    memcpy(inquiry->asked, asked, count * sizeof *asked);
    inquiry->count = count;
    pthread_mutex_unlock(&lock);
}

enum sparse_reply sparse_inquiry_reply(struct sparse_inquiry *inquiry, int rank,
                                       struct sparse_answer *answer)
{
    pthread_mutex_lock(&lock);
    int place = place_of(inquiry, rank);
    enum sparse_reply reply = place < 0 ? SPARSE_NOT_ASKED : inquiry->asked[place].reply;
    if (reply == SPARSE_ANSWERED)
        *answer = inquiry->answers[place];
    pthread_mutex_unlock(&lock);
    return reply;
}

uint64_t sparse_inquiry_take_peers_wait(struct sparse_inquiry *inquiry)
{
    pthread_mutex_lock(&lock);
    uint64_t nanoseconds = inquiry->peers_wait;
    inquiry->peers_wait = 0;
    pthread_mutex_unlock(&lock);
    return nanoseconds;
}

/* A blocking call tells more than a request does, which may just be left pending. */
static void note_activity(const struct sparse_journal *journal, void *context)
{
    struct sparse_answer *answer = context;
    if (!journal->waited || (answer->waits && journal->form != SPARSE_BLOCKING))
        return;
    answer->waits = true;
    answer->activity = sparse_last_call_phrase(journal);
}

void sparse_take_question(int process, const void *message)
{
    const struct question *question = message;
    struct answer answer = {.kind = SPARSE_ANSWER, .serial = question->serial};
    answer.answer.excerpt = sparse_journal_excerpt(&question->call);
    struct sparse_call_id in_sequence = question->call;
    in_sequence.lane.tag = SPARSE_SEQUENCE_TAG;
    if ((in_sequence.index = question->in_sequence))
        answer.answer.sequence = sparse_journal_excerpt(&in_sequence);
    answer.answer.activity = sparse_phrase(
        ompi_mpi_state >= OMPI_MPI_STATE_FINALIZE_STARTED ? "MPI_Finalize" : "another MPI call");
    sparse_journals_visit(note_activity, &answer.answer);
    sparse_control_send(process, &answer, sizeof answer);

    pthread_mutex_lock(&lock);
    for (struct sparse_inquiry *own = first; own; own = own->next)
        if (sparse_same_lane(own->call.lane, question->call.lane) &&
            own->call.index == question->call.index)
            own->peers_wait = sparse_max(own->peers_wait, question->waited);
    pthread_mutex_unlock(&lock);
}

void sparse_take_answer(int process, const void *message)
{
    const struct answer *answer = message;
    pthread_mutex_lock(&lock);
    struct sparse_inquiry *inquiry = first;
    while (inquiry && inquiry->serial != answer->serial)
        inquiry = inquiry->next;
    for (int i = 0; inquiry && i < inquiry->count; i++) {
        if (inquiry->asked[i].process == process) {
            inquiry->asked[i].reply = SPARSE_ANSWERED;
            inquiry->answers[i] = answer->answer;
        }
    }
    pthread_mutex_unlock(&lock);
}
