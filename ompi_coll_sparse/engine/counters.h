/* What ran, for the report and for MPI_T. While nobody asks, nothing is counted. */
#ifndef SPARSE_COUNTERS_H
#define SPARSE_COUNTERS_H

#include "compat/compat.h"
#include "rules/tables.h"

#include <stdatomic.h>

enum sparse_way { SPARSE_BY_SHM, SPARSE_BY_CMA, SPARSE_BY_P2P, SPARSE_BY_NETWORK, SPARSE_WAYS };
enum { SPARSE_MOST_TALLIES = 255, SPARSE_TALLY_NAME = 72 };

/* The calls of one collective that took one decision. */
struct sparse_tally {
    char choice[SPARSE_TALLY_NAME];
    int collective;
    int fallback; /* 0, or why it went to the previous module */
    uint64_t calls, bytes, nanoseconds;
};

enum sparse_fallback { SPARSE_NO_RULE = 1, SPARSE_BY_RULE, SPARSE_OVERTAKING, SPARSE_FALLBACKS };

struct sparse_counters {
    uint64_t messages[SPARSE_WAYS];
    uint64_t peers, most_peers; /* on other nodes */
    uint64_t declined;          /* communicators */
    int tally_count;
    struct sparse_tally tallies[SPARSE_MOST_TALLIES];
};

/* The number of those who ask. */
extern atomic_int sparse_counting;

void sparse_count_messages(enum sparse_way way, uint64_t messages);
void sparse_count_transfer(ompi_communicator_t *comm, int peer, bool across_nodes, bool sending);
void sparse_count_declined(void);
/* `choice` and the others name the tally; `started` is from sparse_now. */
void sparse_count_call(enum sparse_collective collective, const char *choice,
                       enum sparse_fallback fallback, uint64_t bytes, uint64_t started);
uint64_t sparse_now(void);

void sparse_counters_read(struct sparse_counters *copy);
void sparse_counters_add(struct sparse_counters *sum, const struct sparse_counters *more);
void sparse_counters_close(void);

#endif
