#include "engine/watch/journal.h"

#include <pthread.h>

/* Tuning constants. A rank that only sends can be some 256 calls ahead of its peer. */
enum { KEPT_CALLS = 512, KEPT_CLOSED = 16 };

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct sparse_journal *first;
static struct sparse_checksum of_closed;

/* Copies of the latest that were closed. Their `comm` is NULL once that is freed too. */
static struct closed {
    struct sparse_journal journal;
    struct sparse_signature ring[SPARSE_EXCERPT_CALLS];
} closed[KEPT_CLOSED];
static size_t closed_count;

bool sparse_journal_open(struct sparse_journal *journal, ompi_communicator_t *comm,
                         enum sparse_form form, int tag)
{
    journal->mask = form == SPARSE_PERSISTENT ? 0 : KEPT_CALLS - 1;
    if (!(journal->ring = malloc((journal->mask + 1) * sizeof *journal->ring)))
        return false;
    journal->form = form;
    journal->id = (struct sparse_lane_id){sparse_comm_id(comm), tag};
    journal->comm = comm;
    pthread_mutex_lock(&lock);
    if ((journal->next = first))
        first->link = &journal->next;
    journal->link = &first;
    first = journal;
    pthread_mutex_unlock(&lock);
    return true;
}

bool sparse_journal_at(const struct sparse_journal *journal, uint64_t index,
                       struct sparse_signature *call)
{
    const struct sparse_signature *entry = &journal->ring[index & journal->mask];
    if (index == 0 || index > journal->count)
        return false;
    *call = (struct sparse_signature){__atomic_load_n(&entry->hash, __ATOMIC_ACQUIRE),
                                      __atomic_load_n(&entry->number, __ATOMIC_ACQUIRE),
                                      __atomic_load_n(&entry->bytes, __ATOMIC_ACQUIRE),
                                      __atomic_load_n(&entry->what, __ATOMIC_ACQUIRE)};
    /* The entry after the last may be half written. */
    return journal->form == SPARSE_PERSISTENT || journal->count - index < journal->mask;
}

struct sparse_signature sparse_journal_last(const struct sparse_journal *journal)
{
    struct sparse_signature call = {0};
    sparse_journal_at(journal, journal->count, &call);
    return call;
}

static void excerpt_of(const struct sparse_journal *journal, uint64_t index,
                       struct sparse_excerpt *excerpt)
{
    excerpt->count = journal->count;
    excerpt->state = !journal->comm    ? SPARSE_FREED
                     : journal->failed ? SPARSE_FAILED
                     : journal->waited ? SPARSE_WAITS
                                       : SPARSE_IDLE;
    excerpt->newest = sparse_min(index, excerpt->count);
    excerpt->length = 0;
    while (excerpt->length < SPARSE_EXCERPT_CALLS &&
           sparse_journal_at(journal, excerpt->newest - excerpt->length,
                             &excerpt->calls[excerpt->length]))
        excerpt->length++;
}

/* The weights of a communicator's ranks add up to 0. */
static void add_to_checksum(const struct sparse_journal *journal, struct sparse_checksum *sum)
{
    int64_t weight = journal->comm->c_my_rank == 0 ? 1 - ompi_comm_size(journal->comm) : 1;
    sum->calls += (uint64_t)weight * sparse_scramble(journal->hash);
    sum->counts += (uint64_t)weight * sparse_scramble(journal->count);
    sum->failures += journal->failed;
}

static void keep_copy(const struct sparse_journal *journal)
{
    struct closed *copy = &closed[closed_count++ % KEPT_CLOSED];
    uint64_t count = journal->count;
    uint32_t mask = journal->mask & (SPARSE_EXCERPT_CALLS - 1);
    copy->journal = *journal;
    copy->journal.sequence = NULL;
    copy->journal.ring = copy->ring;
    copy->journal.mask = mask;
    for (uint64_t index = count; index > 0 && count - index <= mask; index--)
        copy->ring[index & mask] = journal->ring[index & journal->mask];
}

void sparse_journal_close(struct sparse_journal *journal)
{
    pthread_mutex_lock(&lock);
    add_to_checksum(journal, &of_closed);
    keep_copy(journal);
    if ((*journal->link = journal->next))
        journal->next->link = journal->link;
    pthread_mutex_unlock(&lock);
    free(journal->ring);
    journal->ring = NULL;
}

void sparse_journals_forget(const ompi_communicator_t *comm)
{
    pthread_mutex_lock(&lock);
    for (int i = 0; i < KEPT_CLOSED; i++)
        if (closed[i].journal.comm == comm)
            closed[i].journal.comm = NULL;
    pthread_mutex_unlock(&lock);
}

struct sparse_checksum sparse_journals_checksum(void)
{
    pthread_mutex_lock(&lock);
    struct sparse_checksum sum = of_closed;
    for (const struct sparse_journal *journal = first; journal; journal = journal->next)
        add_to_checksum(journal, &sum);
    pthread_mutex_unlock(&lock);
    return sum;
}

static bool may_have(const struct sparse_journal *journal, const struct sparse_call_id *call)
{
    ompi_communicator_t *comm = journal->comm;
    return sparse_same_lane(journal->id, call->lane) &&
           (!comm || (call->rank < ompi_comm_size(comm) &&
                      sparse_process_of(comm, call->rank) == call->process));
}

struct sparse_excerpt sparse_journal_excerpt(const struct sparse_call_id *call)
{
    struct sparse_excerpt excerpt = {.state = SPARSE_NO_LANE};
    pthread_mutex_lock(&lock);
    for (size_t i = closed_count - sparse_min(closed_count, KEPT_CLOSED); i < closed_count; i++)
        if (may_have(&closed[i % KEPT_CLOSED].journal, call))
            excerpt_of(&closed[i % KEPT_CLOSED].journal, call->index, &excerpt);
    for (const struct sparse_journal *journal = first; journal; journal = journal->next)
        if (may_have(journal, call))
            excerpt_of(journal, call->index, &excerpt);
    pthread_mutex_unlock(&lock);
    return excerpt;
}

void sparse_journals_visit(void (*visit)(const struct sparse_journal *journal, void *context),
                           void *context)
{
    pthread_mutex_lock(&lock);
    for (const struct sparse_journal *journal = first; journal; journal = journal->next)
        visit(journal, context);
    for (int i = 0; i < KEPT_CLOSED; i++)
        if (closed[i].journal.comm)
            visit(&closed[i].journal, context);
    pthread_mutex_unlock(&lock);
}
