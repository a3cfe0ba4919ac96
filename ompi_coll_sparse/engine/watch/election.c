#include "engine/watch/election.h"

#include "engine/counters.h"
#include "engine/watch/control.h"

#include <pthread.h>

enum { KEPT = SPARSE_MOST_SAID + 1, MOST_HOPS = 64 };

struct table {
    enum sparse_control_kind kind;
    int count;
    struct sparse_finding findings[KEPT + 1]; /* the best first; the last is room for sorting */
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct table table = {.kind = SPARSE_FINDINGS};
static uint64_t aged; /* when the ages in the table were right */

static int by_cause(const struct sparse_finding *a, const struct sparse_finding *b)
{
    return a->fatal != b->fatal ? b->fatal - a->fatal : (int)a->blame - (int)b->blame;
}

static int by_merit(const void *left, const void *right)
{
    const struct sparse_finding *a = left, *b = right;
    return by_cause(a, b)             ? by_cause(a, b)
           : a->said != b->said       ? b->said - a->said
           : a->culprit != b->culprit ? a->culprit - b->culprit
           : a->call != b->call       ? (a->call > b->call) - (a->call < b->call)
                                      : a->finder - b->finder;
}

/* Ranks that wait for each other in a circle would otherwise each be named. */
static bool is_about_the_same(const struct sparse_finding *a, const struct sparse_finding *b)
{
    return a->call == b->call && (a->culprit == b->culprit ||
                                  (a->blame == SPARSE_WAITS_HERE && b->blame == SPARSE_WAITS_HERE));
}

static void drop_expired(void)
{
    uint64_t now = sparse_now();
    int kept = 0;
    for (int i = 0; i < table.count; i++)
        if ((table.findings[i].age += (int64_t)(now - aged)) < table.findings[i].span)
            table.findings[kept++] = table.findings[i];
    table.count = kept;
    aged = now;
}

/* Returns whether that changed the table. A copy that comes back has not aged on its way, so it
 * counts as a renewal only if it is much younger. */
static bool admit(const struct sparse_finding *finding)
{
    struct sparse_finding *end = table.findings + table.count, *place = table.findings;
    while (place < end && !is_about_the_same(place, finding))
        place++;
    int order = place < end           ? by_merit(finding, place)
                : table.count == KEPT ? by_merit(finding, end - 1)
                                      : -1;
    if (order > 0 || (order == 0 && finding->age + finding->span / 4 > place->age))
        return false;
    *place = *finding;
    qsort(table.findings, table.count + (place == end), sizeof *finding, by_merit);
    table.count += place == end && table.count < KEPT;
    return true;
}

void sparse_propose(const struct sparse_finding *findings, int count)
{
    bool changed = false;
    pthread_mutex_lock(&lock);
    drop_expired();
    for (int i = 0; i < count; i++)
        changed = admit(&findings[i]) || changed;
    struct table copy = table;
    pthread_mutex_unlock(&lock);
    ompi_communicator_t *comm = sparse_control_comm();
    struct sparse_ranks nearby = {.most = SPARSE_MOST_RANKS};
    if (changed && comm)
        sparse_nearby_ranks(comm, &nearby);
    for (int i = 0; i < nearby.count; i++)
        sparse_control_send(nearby.ranks[i], &copy, sizeof copy);
}

/* Each hop ages a finding, and an old one is refused, so that none circles for ever. */
void sparse_take_findings(int process, const void *message)
{
    const struct table *theirs = message;
    struct sparse_finding young[KEPT];
    int count = 0;
    (void)process;
    for (int i = 0; i < theirs->count; i++) {
        young[count] = theirs->findings[i];
        young[count].age += young[count].span / 2 / MOST_HOPS;
        count += young[count].age < young[count].span / 2;
    }
    sparse_propose(young, count);
}

int sparse_place_in_election(const struct sparse_finding *finding)
{
    int place = -1;
    pthread_mutex_lock(&lock);
    drop_expired();
    for (int i = 0; i < table.count && by_cause(&table.findings[i], table.findings) == 0; i++)
        if (by_merit(&table.findings[i], finding) == 0)
            place = i;
    pthread_mutex_unlock(&lock);
    return place;
}
