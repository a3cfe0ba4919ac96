#include "engine/watch/journal.h"

#include <pthread.h>

/* Tuning constants. A rank that only sends can be some 256 calls ahead of its peer. */
enum { KEPT_CALLS = 512, KEPT_FREED_LANES = 16 };

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct sparse_journal *first;
static struct freed_lane {
    struct sparse_lane_id id;
    const ompi_communicator_t *comm; /* NULL once that is freed too */
    struct sparse_excerpt excerpt;
} freed[KEPT_FREED_LANES];
static size_t freed_count;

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
    excerpt->state = journal->failed ? SPARSE_FAILED : journal->waited ? SPARSE_WAITS : SPARSE_IDLE;
    excerpt->newest = sparse_min(index, excerpt->count);
    excerpt->length = 0;
    while (excerpt->length < SPARSE_EXCERPT_CALLS &&
           sparse_journal_at(journal, excerpt->newest - excerpt->length,
                             &excerpt->calls[excerpt->length]))
        excerpt->length++;
}

void sparse_journal_close(struct sparse_journal *journal)
{
    pthread_mutex_lock(&lock);
    struct freed_lane *lane = &freed[freed_count++ % KEPT_FREED_LANES];
    lane->id = journal->id;
    lane->comm = journal->comm;
    excerpt_of(journal, UINT64_MAX, &lane->excerpt);
    if ((*journal->link = journal->next))
        journal->next->link = journal->link;
    pthread_mutex_unlock(&lock);
    free(journal->ring);
}

void sparse_journals_forget(const ompi_communicator_t *comm)
{
    pthread_mutex_lock(&lock);
    for (struct freed_lane *lane = freed; lane < freed + KEPT_FREED_LANES; lane++) {
        if (lane->comm == comm) {
            lane->comm = NULL;
            lane->excerpt.state = SPARSE_FREED;
        }
    }
    pthread_mutex_unlock(&lock);
}

static bool is_member(const ompi_communicator_t *comm, int rank, int process)
{
    return rank < comm->c_local_group->grp_proc_count && sparse_process_of(comm, rank) == process;
}

struct sparse_excerpt sparse_journal_excerpt(struct sparse_lane_id id, int rank, int process,
                                             uint64_t index)
{
    struct sparse_excerpt excerpt = {.state = SPARSE_NO_LANE};
    pthread_mutex_lock(&lock);
    for (size_t i = freed_count - sparse_min(freed_count, KEPT_FREED_LANES); i < freed_count; i++) {
        const struct freed_lane *lane = &freed[i % KEPT_FREED_LANES];
        if (sparse_same_lane(lane->id, id) && (!lane->comm || is_member(lane->comm, rank, process)))
            excerpt = lane->excerpt;
    }
    for (const struct sparse_journal *journal = first; journal; journal = journal->next)
        if (sparse_same_lane(journal->id, id) && is_member(journal->comm, rank, process))
            excerpt_of(journal, index, &excerpt);
    pthread_mutex_unlock(&lock);
    return excerpt;
}

void sparse_journals_visit(void (*visit)(const struct sparse_journal *journal, void *context),
                           void *context)
{
    pthread_mutex_lock(&lock);
    for (const struct sparse_journal *journal = first; journal; journal = journal->next)
        visit(journal, context);
    pthread_mutex_unlock(&lock);
}
