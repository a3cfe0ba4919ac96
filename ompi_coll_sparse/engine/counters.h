/* What ran, for the report and for MPI_T. While nobody asks, nothing is counted. */
#ifndef SPARSE_COUNTERS_H
#define SPARSE_COUNTERS_H

#include "compat/compat.h"
#include "rules/rules.h"

#include <stdatomic.h>

enum sparse_way { SPARSE_BY_SHM, SPARSE_BY_CMA, SPARSE_BY_P2P, SPARSE_BY_NETWORK, SPARSE_WAYS };
enum sparse_fallback { SPARSE_NO_RULE = 1, SPARSE_BY_RULE, SPARSE_OVERTAKING, SPARSE_FALLBACKS };
enum { SPARSE_MOST_TALLIES = 255, SPARSE_MOST_SIZES = 511 };
enum { SPARSE_TALLY_NAME = 72, SPARSE_TALLY_TEXT = 160 };

/* The calls of one collective that took one decision; or, among the sizes, those that one rule
 * decided for one size of communicator and range of bytes. */
struct sparse_tally {
    uint64_t key; /* a hash of the fields that tell tallies apart; the same on all ranks */
    char text[SPARSE_TALLY_TEXT]; /* the choice, or where the rule stands */
    int collective;
    int fallback; /* 0, or why it went to the previous module */
    int ranks, nodes;
    uint64_t most_bytes; /* 0 or a power of two, and the calls had over half as many */
    uint64_t calls, bytes, nanoseconds;
    uint64_t waiting; /* the part of the time that went on waiting for late ranks */
};

struct sparse_counters {
    uint64_t messages[SPARSE_WAYS];
    uint64_t peers, most_peers; /* on other nodes */
    uint64_t declined;          /* communicators */
    int tally_count;
    struct sparse_tally tallies[SPARSE_MOST_TALLIES];
};

/* What only the report needs. */
struct sparse_profile {
    uint64_t blocking; /* nanoseconds */
    /* A bit for each rule that has decided a level: of the parameters, and then of the file. */
    uint8_t used[(SPARSE_COLLECTIVES * SPARSE_LEVELS + SPARSE_MAX_RULES + 7) / 8];
    int size_count;
    struct sparse_tally sizes[SPARSE_MOST_SIZES];
};

/* One call, as it is counted. */
struct sparse_sample {
    enum sparse_collective collective;
    enum sparse_fallback fallback;
    const char *choice;
    const struct sparse_rule *rule; /* may be NULL */
    int ranks, nodes;
    uint64_t choice_hash, kind_hash; /* the second is of the collective, rule, ranks and nodes */
    uint64_t bytes, size;            /* for the tallies, and for the sizes */
    uint64_t nanoseconds;
    bool blocking;
};

/* The number of those who ask. */
extern atomic_int sparse_counting;

void sparse_count_messages(enum sparse_way way, uint64_t messages);
void sparse_count_transfer(ompi_communicator_t *comm, int peer, bool across_nodes, bool sending);
void sparse_count_declined(void);
/* `index` is that of the rule's bit. */
void sparse_count_rule(size_t index);
/* Returns the call's place among the sizes, for sparse_count_waiting. */
int sparse_count_sample(const struct sparse_sample *sample);
void sparse_count_waiting(int place, uint64_t nanoseconds);
uint64_t sparse_now(void);

/* `profile_copy` may be NULL. */
void sparse_counters_read(struct sparse_counters *copy, struct sparse_profile *profile_copy);
void sparse_counters_add(struct sparse_counters *sum, const struct sparse_counters *more);
void sparse_profile_add(struct sparse_profile *sum, const struct sparse_profile *more);
void sparse_counters_close(void);

#endif
