#include "engine/arrivals.h"

#include "engine/bootstrap/service.h"
#include "engine/counters.h"
#include "engine/settings.h"
#include "engine/watch/journal.h"

#include <pthread.h>

/* Tuning constants. A batch of calls grows until it lasts about a second. */
enum { FIRST_BATCH = 32, LARGEST_BATCH = 1024, MOST_NOTES = 8192, MOST_NAMES = 1 << 16 };
enum { LAST_ROUNDS = 8, LEAST_LATENESS = 100000 /* nanoseconds */ };

struct stay {
    uint64_t entered, left;
};

struct note {
    uint64_t name, call; /* `call` adds the call's number to the communicator's name */
    uint64_t entered, left;
    struct stay held; /* a long call shortly before, on any communicator */
    int place, ranks;
    bool together; /* all ranks leave such a call at about the same time */
    bool one_node;
};

/* What the ranks know of one call. Times are on a scale that they share. */
struct summary {
    uint64_t call, longest; /* the longest time that a rank spent in it */
    double first, last;     /* entries */
    double longest_left;
    int latest, ranks; /* the process that entered last, and the number that have a note */
};

/* A moment that all ranks have in common, give or take `error`. */
struct meeting {
    uint64_t time, error;
    uint64_t most; /* the largest of the values that they brought */
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static _Atomic uint64_t job_start; /* a meeting too; 0 while nothing is noted */
static struct note *notes;
static size_t note_count;
static opal_hash_table_t *uses; /* of each group and id, by communicators */
static struct stay held;
static struct sparse_lateness lateness;

static int meet(const struct sparse_layout *layout, ompi_communicator_t *comm, uint64_t value,
                struct meeting *meeting)
{
    uint64_t before = sparse_now();
    int status =
        sparse_service(layout, comm, &value, sizeof value, sparse_kernel_for(MPI_MAX, MPI_INT64_T));
    uint64_t now = sparse_now();
    *meeting = (struct meeting){now, now - before, value};
    return status;
}

/* Nanoseconds in a unit of the shared scale. Nodes' clocks differ in their rates too, so theirs
 * measures from the start of the job to the meeting. */
static double unit_of(const struct note *note, const struct meeting *meeting)
{
    return note->together || note->one_node ? 1 : (double)(meeting->time - job_start);
}

static double on_scale(uint64_t time, const struct note *note, const struct meeting *meeting)
{
    uint64_t origin = note->together ? note->left : note->one_node ? 0 : meeting->time;
    return (double)(int64_t)(time - origin) / unit_of(note, meeting);
}

/* Where two calls meet in one place of the table, all ranks keep the same. */
static void merge_one(struct summary *sum, const struct summary *more)
{
    if (!sum->ranks || (more->ranks && more->call > sum->call))
        *sum = *more;
    else if (more->ranks && more->call == sum->call) {
        sum->ranks += more->ranks;
        sum->first = more->first < sum->first ? more->first : sum->first;
        if (more->last > sum->last)
            sum->last = more->last, sum->latest = more->latest;
        if (more->longest > sum->longest)
            sum->longest = more->longest, sum->longest_left = more->longest_left;
    }
}

static void merge(void *target, const void *left, const void *right, size_t bytes)
{
    for (size_t i = 0; i < bytes / sizeof(struct summary); i++) {
        struct summary sum = ((const struct summary *)left)[i];
        merge_one(&sum, &((const struct summary *)right)[i]);
        ((struct summary *)target)[i] = sum;
    }
}

static struct summary summary_of(const struct note *note, const struct meeting *meeting)
{
    double entered = on_scale(note->entered, note, meeting);
    return (struct summary){.call = note->call,
                            .longest = note->left - note->entered,
                            .first = entered,
                            .last = entered,
                            .longest_left = on_scale(note->left, note, meeting),
                            .latest = (int)OMPI_PROC_MY_NAME->vpid,
                            .ranks = 1};
}

/* Of the last `nanoseconds` before the call, those in which this rank was not held up itself. */
static uint64_t own_fault(const struct note *note, uint64_t nanoseconds)
{
    uint64_t from = sparse_max(note->entered - nanoseconds, note->held.entered);
    uint64_t to = sparse_min(note->entered, note->held.left);
    return nanoseconds - (to > from ? to - from : 0);
}

/* Whether the longest of those stays lasted until `last`. One that ends just as the last rank comes
 * may seem, by another node's clock, to end earlier. */
static bool waited_until(const struct summary *stays, double last, double unit, uint64_t error)
{
    return (last - stays->longest_left) * unit <= (double)error + (double)stays->longest / 4;
}

static void account(const struct note *note, const struct summary *all,
                    const struct meeting *meeting)
{
    struct summary own = summary_of(note, meeting);
    double unit = unit_of(note, meeting);
    uint64_t error = note->together || note->one_node ? 0 : meeting->error;
    uint64_t waiting = (uint64_t)((all->last - own.first) * unit);
    if (waited_until(&own, all->last, unit, error) && waiting > error)
        sparse_count_waiting(note->place, sparse_min(waiting, own.longest));
    uint64_t late =
        own_fault(note, sparse_min((uint64_t)((all->last - all->first) * unit), all->longest));
    if (all->latest == own.latest && waited_until(all, all->last, unit, error) &&
        late >= all->longest / 2 && late > sparse_max(error, LEAST_LATENESS)) {
        lateness.calls++;
        lateness.nanoseconds += late;
    }
}

/* Compares and drops the notes of the communicator `name`. With 0 it takes those of all, and keeps
 * any that found no room in the table. */
static int compare(const struct sparse_layout *layout, ompi_communicator_t *comm, uint64_t name,
                   size_t room, const struct meeting *meeting)
{
    struct summary *table = calloc(room, sizeof *table);
    if (!table)
        return OMPI_ERR_OUT_OF_RESOURCE;
    pthread_mutex_lock(&lock);
    for (const struct note *note = notes; note < notes + note_count; note++) {
        struct summary own = summary_of(note, meeting);
        if (!name || note->name == name)
            merge_one(&table[note->call % room], &own);
    }
    pthread_mutex_unlock(&lock);
    int status = sparse_service(layout, comm, table, room * sizeof *table, merge);
    size_t kept = 0;
    pthread_mutex_lock(&lock);
    for (const struct note *note = notes; note < notes + note_count; note++) {
        const struct summary *all = &table[note->call % room];
        if (all->call == note->call && all->ranks == note->ranks)
            account(note, all, meeting);
        if (name ? note->name != name : all->call != note->call)
            notes[kept++] = *note;
    }
    note_count = kept;
    pthread_mutex_unlock(&lock);
    free(table);
    return status;
}

/* A program may make and free the same communicator again and again. */
static uint64_t name_of(const ompi_communicator_t *comm)
{
    struct sparse_comm_id id = sparse_comm_id(comm);
    uint64_t name = sparse_scramble(sparse_scramble(id.base) + id.sub);
    for (int rank = 0; rank < comm->c_local_group->grp_proc_count; rank++)
        name = sparse_scramble(name + sparse_process_of(comm, rank) + 1);
    void *count = NULL;
    pthread_mutex_lock(&lock);
    if (opal_hash_table_get_value_uint64(uses, name, &count) == OPAL_SUCCESS ||
        opal_hash_table_get_size(uses) < MOST_NAMES)
        opal_hash_table_set_value_uint64(uses, name, (void *)((uintptr_t)count + 1));
    pthread_mutex_unlock(&lock);
    return sparse_scramble(name + (uintptr_t)count) | 1;
}

static void keep(const struct note *note)
{
    pthread_mutex_lock(&lock);
    if (note_count == MOST_NOTES) {
        note_count /= 2;
        memcpy(notes, notes + note_count, note_count * sizeof *notes);
    }
    notes[note_count] = *note;
    notes[note_count++].held = held;
    /* An earlier call keeps its place while it took longer than this one and the time since. */
    if (note->left - note->entered + (note->left - held.left) > held.left - held.entered)
        held = (struct stay){note->entered, note->left};
    pthread_mutex_unlock(&lock);
}

int sparse_arrivals_note(struct sparse_arrivals *arrivals, ompi_communicator_t *comm,
                         const struct sparse_layout *layout, enum sparse_collective collective,
                         int place, uint64_t entered)
{
    uint64_t left = sparse_now();
    if (!job_start)
        return OMPI_SUCCESS;
    if (!arrivals->name)
        *arrivals = (struct sparse_arrivals){name_of(comm), .batch = FIRST_BATCH, .since = entered};
    bool together = sparse_needs_every_rank(collective);
    keep(&(struct note){arrivals->name, arrivals->name + arrivals->calls++, entered, left,
                        .place = place, .ranks = layout->ranks, .together = together,
                        .one_node = layout->nodes == 1});
    size_t pending = arrivals->calls - arrivals->compared;
    if (!together || pending < arrivals->batch)
        return OMPI_SUCCESS;
    struct meeting meeting;
    int status = meet(layout, comm, left - arrivals->since, &meeting);
    arrivals->compared = arrivals->calls;
    arrivals->since = meeting.time;
    arrivals->batch = meeting.most < SPARSE_SECOND ? sparse_min(2 * arrivals->batch, LARGEST_BATCH)
                                                   : sparse_max(arrivals->batch / 2, 1);
    return status != OMPI_SUCCESS
               ? status
               : compare(layout, comm, arrivals->name, sparse_min(pending, MOST_NOTES), &meeting);
}

int sparse_arrivals_start(const struct sparse_layout *world)
{
    struct meeting meeting;
    if (!(notes = malloc(MOST_NOTES * sizeof *notes)) || !(uses = OBJ_NEW(opal_hash_table_t)) ||
        opal_hash_table_init(uses, 32) != OPAL_SUCCESS)
        return OMPI_ERR_OUT_OF_RESOURCE;
    int status = meet(world, MPI_COMM_WORLD, 0, &meeting);
    job_start = meeting.time;
    return status;
}

/* The ranks come here at different times, so the first meeting only gathers them. */
int sparse_arrivals_finish(const struct sparse_layout *world)
{
    struct meeting meeting;
    int status = meet(world, MPI_COMM_WORLD, 0, &meeting);
    for (int round = 0; round < LAST_ROUNDS && status == OMPI_SUCCESS; round++) {
        status = meet(world, MPI_COMM_WORLD, note_count, &meeting);
        if (status != OMPI_SUCCESS || !meeting.most)
            break;
        size_t room = sparse_min(meeting.most * world->ranks, MOST_NOTES);
        status = compare(world, MPI_COMM_WORLD, 0, room, &meeting);
    }
    job_start = 0;
    free(notes);
    OBJ_RELEASE(uses);
    return status;
}

struct sparse_lateness sparse_own_lateness(void)
{
    pthread_mutex_lock(&lock);
    struct sparse_lateness copy = lateness;
    pthread_mutex_unlock(&lock);
    return copy;
}
