#include "engine/request/thread.h"

#include "engine/bootstrap/service.h"
#include "engine/settings.h"

#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <sys/prctl.h>
#include <time.h>

/* Tuning constants. Without a processor of its own, the thread naps between polls. After the last
 * request it stays at hand for some naps, which spares the next call the cost of waking it. */
enum { NAP_NANOSECONDS = 50000, IDLE_NAPS = 20 };
/* The processors that the survey covers. */
enum { MASK_WORDS = 64 };

_Thread_local bool sparse_in_progress_thread;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_t thread;
static atomic_bool started, stopping, asleep, gap_wanted, attended;
static atomic_uint requests, epoch;
static sem_t alarm_bell;
static hwloc_cpuset_t spare; /* where it runs; NULL for where the rank does */
static bool has_own_processor;

int sparse_thread_survey(ompi_communicator_t *world, const struct sparse_map *map)
{
    hwloc_topology_t topology = sparse_topology();
    hwloc_cpuset_t own = hwloc_bitmap_alloc(), unused = hwloc_bitmap_alloc();
    unsigned long mask[MASK_WORDS] = {0};
    bool known =
        topology && own && unused && hwloc_get_cpubind(topology, own, HWLOC_CPUBIND_THREAD) == 0;
    for (int word = 0; known && word < MASK_WORDS; word++)
        mask[word] = ~hwloc_bitmap_to_ith_ulong(own, word);
    struct sparse_layout node = sparse_layout_of_node(&map->layout, map->node);
    int status = sparse_service(&node, world, mask, sizeof mask, sparse_bitwise_and());
    for (int word = 0; known && word < MASK_WORDS; word++)
        hwloc_bitmap_set_ith_ulong(unused, word, mask[word]);
    if (known && (spare = hwloc_bitmap_alloc()))
        has_own_processor = sparse_spare_cpus(topology, own, unused, map->node_size, spare);
    hwloc_bitmap_free(own);
    hwloc_bitmap_free(unused);
    return status;
}

static void nap(void)
{
    nanosleep(&(struct timespec){0, NAP_NANOSECONDS}, NULL);
}

/* Whoever clears `asleep` first decides whether the bell rings. */
static void sleep_until_needed(void)
{
    asleep = true;
    if ((!requests && !stopping) || !atomic_exchange(&asleep, false))
        while (sem_wait(&alarm_bell) != 0)
            continue;
}

static void wake(void)
{
    if (asleep && atomic_exchange(&asleep, false))
        sem_post(&alarm_bell);
}

static void *serve(void *unused)
{
    sparse_in_progress_thread = true;
    prctl(PR_SET_NAME, "sparse-progress");
    prctl(PR_SET_TIMERSLACK, NAP_NANOSECONDS / 10);
    if (spare)
        hwloc_set_cpubind(sparse_topology(), spare, HWLOC_CPUBIND_THREAD);
    for (int idle = 0; !stopping;) {
        epoch++;
        idle = requests ? 0 : idle + 1;
        bool polls = !idle && !atomic_exchange(&attended, false);
        if (polls)
            opal_progress();
        epoch += polls ? 1 : -1; /* a turn without progress leaves no trace */
        if (idle > IDLE_NAPS)
            sleep_until_needed();
        else if (!polls || !has_own_processor || atomic_exchange(&gap_wanted, false))
            nap();
    }
    return unused;
}

/* The program's signals stay with its own threads. */
static int start(void)
{
    static const int faults[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL};
    sigset_t blocked, before;
    sigfillset(&blocked);
    for (size_t i = 0; i < sizeof faults / sizeof *faults; i++)
        sigdelset(&blocked, faults[i]);
    sem_init(&alarm_bell, 0, 0);
    pthread_sigmask(SIG_SETMASK, &blocked, &before);
    int error = pthread_create(&thread, NULL, serve, NULL);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return error;
}

void sparse_thread_add_request(void)
{
    static const char failure[] = "cannot start the progress thread";
    requests++;
    if (!started) {
        pthread_mutex_lock(&lock);
        int error = started ? 0 : start();
        started = !error;
        pthread_mutex_unlock(&lock);
        if (error && sparse_is_new(failure))
            sparse_say("warning: %s: %s", failure, strerror(error));
    }
    wake();
}

void sparse_thread_drop_request(void)
{
    requests--;
}

void sparse_thread_stand_back(void)
{
    atomic_store_explicit(&attended, true, memory_order_relaxed);
}

unsigned sparse_thread_epoch(void)
{
    return epoch;
}

void sparse_thread_ask_for_gap(void)
{
    gap_wanted = true;
}

void sparse_thread_settle(void)
{
    unsigned seen = epoch;
    while (seen % 2 && !sparse_in_progress_thread && !requests && epoch == seen)
        sched_yield();
}

void sparse_thread_stop(void)
{
    if (started) {
        stopping = true;
        wake();
        pthread_join(thread, NULL);
        sem_destroy(&alarm_bell);
    }
    started = stopping = asleep = has_own_processor = false;
    hwloc_bitmap_free(spare);
    spare = NULL;
}
