#include "engine/watch/audit.h"

#include "engine/bootstrap/service.h"
#include "engine/settings.h"
#include "engine/watch/control.h"
#include "engine/watch/inquiry.h"
#include "engine/watch/mismatch.h"

#include <sched.h>
#include <unistd.h>

/* Tuning constants. Some ranks may work on for hours, and the others should not spin meanwhile. */
enum { POLLS_BEFORE_SLEEP = 1000, SLEEP_MICROSECONDS = 100 };

static void idle(unsigned polls)
{
    opal_progress();
    if (polls > POLLS_BEFORE_SLEEP)
        usleep(SLEEP_MICROSECONDS);
    else
        sched_yield();
}

static int add_up(const struct sparse_layout *world, void *words, size_t bytes)
{
    struct sparse_service service = {0};
    int status = sparse_service_start(&service, world, MPI_COMM_WORLD, SPARSE_TAG_SERVICE, words,
                                      bytes, sparse_kernel_for(MPI_SUM, MPI_UINT64_T));
    bool running = status == OMPI_SUCCESS;
    for (unsigned polls = 0; running; polls += polls <= POLLS_BEFORE_SLEEP)
        if ((running = (status = sparse_run_advance(&service.run)) == SPARSE_BLOCKED))
            idle(polls);
    sparse_service_free(&service);
    return status;
}

struct journals {
    const struct sparse_journal **list;
    size_t count, room;
};

static void list_journal(const struct sparse_journal *journal, void *context)
{
    struct journals *journals = context;
    if (journals->count < journals->room)
        journals->list[journals->count] = journal;
    journals->count++;
}

/* The job is in error, so the bound on connections no longer matters. */
static bool differs_from_next_rank(const struct sparse_journal *journal)
{
    int next = sparse_around(ompi_comm_rank(journal->comm), 1, ompi_comm_size(journal->comm));
    struct sparse_inquiry *inquiry = sparse_inquiry_new(journal);
    struct sparse_answer answer;
    if (!inquiry)
        return false;
    sparse_inquiry_ask(inquiry, &next, 1, 0);
    for (unsigned polls = 0; sparse_inquiry_reply(inquiry, next, &answer) != SPARSE_ANSWERED;)
        idle(polls++);
    sparse_inquiry_free(inquiry);
    return answer.excerpt.state != SPARSE_FREED &&
           sparse_check_excerpt(journal, next, &answer.excerpt) != OMPI_SUCCESS;
}

/* Returns whether it has printed an error. */
static bool name_difference(void)
{
    struct journals journals = {0};
    sparse_journals_visit(list_journal, &journals);
    journals = (struct journals){calloc(journals.count + 1, sizeof(void *)), 0, journals.count};
    if (journals.list)
        sparse_journals_visit(list_journal, &journals);
    bool found = false;
    for (size_t i = 0; i < sparse_min(journals.count, journals.room) && !found; i++)
        found = differs_from_next_rank(journals.list[i]);
    free(journals.list);
    return found;
}

int sparse_audit(const struct sparse_layout *world)
{
    if (sparse_control_comm() != MPI_COMM_WORLD || ompi_async_mpi_finalize)
        return OMPI_SUCCESS;
    struct sparse_checksum sum = sparse_journals_checksum();
    int status = add_up(world, &sum, sizeof sum);
    if (status != OMPI_SUCCESS || sum.failures || !sum.calls)
        return status;

    uint64_t named = name_difference();
    bool speaks = ompi_comm_rank(MPI_COMM_WORLD) == 0;
    fflush(NULL);
    if ((status = add_up(world, &named, sizeof named)) != OMPI_SUCCESS)
        return status;
    if (!named && sum.counts) {
        if (speaks)
            sparse_say("warning: some ranks have made collective calls that others never made");
        return OMPI_SUCCESS;
    }
    if (!named && speaks)
        sparse_say("error: ranks disagree on a call of a communicator or request that has since "
                   "been freed; a barrier before MPI_Comm_free would show which");
    add_up(world, &named, sizeof named); /* nobody ends the job before the message is out */
    return ompi_mpi_abort(MPI_COMM_WORLD, EXIT_FAILURE);
}
