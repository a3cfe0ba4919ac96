#include "engine/counters.h"

#include "opal/class/opal_bitmap.h"

#include <pthread.h>
#include <time.h>

atomic_int sparse_counting;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct sparse_counters counters;
static opal_bitmap_t *peers;

uint64_t sparse_now(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * 1000000000 + now.tv_nsec;
}

void sparse_count_messages(enum sparse_way way, uint64_t messages)
{
    pthread_mutex_lock(&lock);
    counters.messages[way] += messages;
    pthread_mutex_unlock(&lock);
}

void sparse_count_transfer(ompi_communicator_t *comm, int peer, bool across_nodes, bool sending)
{
    int process = (int)ompi_group_get_proc_name(comm->c_local_group, peer).vpid;
    pthread_mutex_lock(&lock);
    counters.messages[across_nodes ? SPARSE_BY_NETWORK : SPARSE_BY_P2P] += sending;
    if (!peers && (peers = OBJ_NEW(opal_bitmap_t)))
        opal_bitmap_init(peers, (int)sparse_job_size());
    if (across_nodes && peers && !opal_bitmap_is_set_bit(peers, process)) {
        opal_bitmap_set_bit(peers, process);
        counters.most_peers = ++counters.peers;
    }
    pthread_mutex_unlock(&lock);
}

void sparse_count_declined(void)
{
    pthread_mutex_lock(&lock);
    counters.declined++;
    pthread_mutex_unlock(&lock);
}

/* Once the table is nearly full, new choices share one tally for each collective. */
static void add_tally(struct sparse_counters *sum, struct sparse_tally more)
{
    struct sparse_tally *tally, *end = sum->tallies + sum->tally_count;
    for (;;) {
        for (tally = sum->tallies; tally < end; tally++)
            if (tally->collective == more.collective && tally->fallback == more.fallback &&
                strcmp(tally->choice, more.choice) == 0)
                break;
        bool full = sum->tally_count >= SPARSE_MOST_TALLIES - SPARSE_COLLECTIVES * SPARSE_FALLBACKS;
        if (tally < end || !full || strcmp(more.choice, "other") == 0)
            break;
        strcpy(more.choice, "other");
    }
    if (tally == end) {
        sum->tallies[sum->tally_count++] = more;
        return;
    }
    tally->calls += more.calls;
    tally->bytes += more.bytes;
    tally->nanoseconds += more.nanoseconds;
}

void sparse_count_call(enum sparse_collective collective, const char *choice,
                       enum sparse_fallback fallback, uint64_t bytes, uint64_t started)
{
    struct sparse_tally tally = {"", collective, fallback, 1, bytes, sparse_now() - started};
    memcpy(tally.choice, choice, strnlen(choice, sizeof tally.choice - 1));
    pthread_mutex_lock(&lock);
    add_tally(&counters, tally);
    pthread_mutex_unlock(&lock);
}

void sparse_counters_read(struct sparse_counters *copy)
{
    pthread_mutex_lock(&lock);
    *copy = counters;
    pthread_mutex_unlock(&lock);
}

void sparse_counters_add(struct sparse_counters *sum, const struct sparse_counters *more)
{
    for (int way = 0; way < SPARSE_WAYS; way++)
        sum->messages[way] += more->messages[way];
    sum->peers += more->peers;
    sum->declined += more->declined;
    if (more->most_peers > sum->most_peers)
        sum->most_peers = more->most_peers;
    for (int i = 0; i < more->tally_count; i++)
        add_tally(sum, more->tallies[i]);
}

void sparse_counters_close(void)
{
    if (peers)
        OBJ_RELEASE(peers);
    peers = NULL;
    memset(&counters, 0, sizeof counters);
}
