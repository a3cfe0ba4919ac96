#include "engine/counters.h"

#include "rules/decide.h"

#include "opal/class/opal_bitmap.h"

#include <pthread.h>
#include <time.h>

atomic_int sparse_counting;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct sparse_counters counters;
static struct sparse_profile profile;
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

void sparse_count_rule(size_t index)
{
    pthread_mutex_lock(&lock);
    profile.used[index / 8] |= 1 << index % 8;
    pthread_mutex_unlock(&lock);
}

struct table {
    struct sparse_tally *tallies;
    int *count, room;
};

static struct table tallies_of(struct sparse_counters *owner)
{
    return (struct table){owner->tallies, &owner->tally_count, SPARSE_MOST_TALLIES};
}

static struct table sizes_of(struct sparse_profile *owner)
{
    return (struct table){owner->sizes, &owner->size_count, SPARSE_MOST_SIZES};
}

static struct sparse_tally *find(struct table table, uint64_t key)
{
    for (int i = 0; i < *table.count; i++)
        if (table.tallies[i].key == key)
            return &table.tallies[i];
    return NULL;
}

/* A tally for the calls of `kind`, which has none yet. Once the table is nearly full, new kinds
 * share one for each collective. */
static struct sparse_tally *open_tally(struct table table, struct sparse_tally kind)
{
    if (*table.count >= table.room - SPARSE_COLLECTIVES * SPARSE_FALLBACKS)
        kind = (struct sparse_tally){kind.collective * SPARSE_FALLBACKS + kind.fallback, "other",
                                     .collective = kind.collective, .fallback = kind.fallback};
    struct sparse_tally *tally = find(table, kind.key);
    kind.calls = kind.bytes = kind.nanoseconds = kind.waiting = 0;
    if (!tally)
        *(tally = &table.tallies[(*table.count)++]) = kind;
    return tally;
}

static void add_calls(struct sparse_tally *tally, uint64_t calls, uint64_t bytes,
                      uint64_t nanoseconds)
{
    tally->calls += calls;
    tally->bytes += bytes;
    tally->nanoseconds += nanoseconds;
}

static void add_tallies(struct table table, const struct sparse_tally *more, int count)
{
    for (const struct sparse_tally *end = more + count; more < end; more++) {
        struct sparse_tally *tally = find(table, more->key);
        tally = tally ? tally : open_tally(table, *more);
        add_calls(tally, more->calls, more->bytes, more->nanoseconds);
        tally->waiting += more->waiting;
    }
}

static struct sparse_tally *tally_for(const struct sparse_sample *sample)
{
    uint64_t key = sample->choice_hash + sample->collective * SPARSE_FALLBACKS + sample->fallback;
    struct sparse_tally *tally = find(tallies_of(&counters), key);
    if (tally)
        return tally;
    struct sparse_tally kind = {key, .collective = sample->collective,
                                .fallback = sample->fallback};
    snprintf(kind.text, sizeof kind.text, "%s", sample->choice);
    return open_tally(tallies_of(&counters), kind);
}

/* The end of a long path tells more than its start. */
static void write_source(char text[SPARSE_TALLY_TEXT], const struct sparse_rule *rule)
{
    enum { LONGEST_SOURCE = SPARSE_TALLY_TEXT - 16 };
    struct sparse_rule brief = rule ? *rule : (struct sparse_rule){.source = ""};
    brief.source += strlen(brief.source) - sparse_min(strlen(brief.source), LONGEST_SOURCE);
    FILE *out = fmemopen(text, SPARSE_TALLY_TEXT - 1, "w");
    if (!out)
        return;
    sparse_rule_print_source(rule ? &brief : NULL, out);
    fclose(out);
}

static struct sparse_tally *size_for(const struct sparse_sample *sample)
{
    uint64_t size = sample->size;
    uint64_t most = size <= 1 ? size : UINT64_C(1) << (64 - __builtin_clzll(size - 1));
    uint64_t key = sample->kind_hash + most;
    struct sparse_tally *tally = find(sizes_of(&profile), key);
    if (tally)
        return tally;
    struct sparse_tally kind = {key, .collective = sample->collective, .ranks = sample->ranks,
                                .nodes = sample->nodes, .most_bytes = most};
    write_source(kind.text, sample->rule);
    return open_tally(sizes_of(&profile), kind);
}

int sparse_count_sample(const struct sparse_sample *sample)
{
    pthread_mutex_lock(&lock);
    struct sparse_tally *size = size_for(sample);
    add_calls(size, 1, sample->size, sample->nanoseconds);
    add_calls(tally_for(sample), 1, sample->bytes, sample->nanoseconds);
    profile.blocking += sample->blocking ? sample->nanoseconds : 0;
    pthread_mutex_unlock(&lock);
    return (int)(size - profile.sizes);
}

void sparse_count_waiting(int place, uint64_t nanoseconds)
{
    pthread_mutex_lock(&lock);
    profile.sizes[place].waiting += nanoseconds;
    pthread_mutex_unlock(&lock);
}

void sparse_counters_read(struct sparse_counters *copy, struct sparse_profile *profile_copy)
{
    pthread_mutex_lock(&lock);
    *copy = counters;
    if (profile_copy)
        *profile_copy = profile;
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
    add_tallies(tallies_of(sum), more->tallies, more->tally_count);
}

void sparse_profile_add(struct sparse_profile *sum, const struct sparse_profile *more)
{
    sum->blocking += more->blocking;
    for (size_t i = 0; i < sizeof sum->used; i++)
        sum->used[i] |= more->used[i];
    add_tallies(sizes_of(sum), more->sizes, more->size_count);
}

void sparse_counters_close(void)
{
    if (peers)
        OBJ_RELEASE(peers);
    peers = NULL;
    memset(&counters, 0, offsetof(struct sparse_counters, tallies));
    memset(&profile, 0, offsetof(struct sparse_profile, sizes));
}
