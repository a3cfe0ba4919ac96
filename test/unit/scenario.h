/* One call on one layout under some rules: decided, planned, played, and checked against the
 * definition of the collective. */
#ifndef TEST_SCENARIO_H
#define TEST_SCENARIO_H

#include "player.h"

enum operation {
    ADDITION,
    COMPOSITION, /* associative, but does not commute */
    FINGERPRINT, /* neither: the result shows the very order of the operations */
};

struct scenario {
    enum sparse_collective collective;
    const struct sparse_layout *layout;
    const struct sparse_place *places; /* each node's, sorted, one after another; or NULL */
    const char *rules;
    enum sparse_overlay overlay;
    int root;
    size_t unit, elements; /* a vector or a block has this many elements, or up to this many */
    int percent_empty;     /* of the blocks that may differ */
    size_t max_scratch;
    enum operation operation;
    bool in_place, reproducible, shared_memory, eager;
    uint64_t seed;
    int max_peers;
    const struct sparse_network *network; /* NULL for TCP */
    bool uncut;
    int repetition; /* perform() counts it: in the third, one rank's blocks change */
};

struct outcome {
    struct sparse_decision decision; /* of position 0; only its flags outlive the run */
    bool rules_applied;              /* none was skipped */
    uint64_t fingerprint;            /* of all results, by rank */
    size_t most_scratch, network_messages, shared_messages, delegations, repeated,
        shortest_reduction;
    struct sparse_choice between;
    int most_heard, most_readers;
};

/* Prints the scenario and exits if anything is wrong. */
struct outcome perform(const struct scenario *scenario);
_Noreturn void reject(const struct scenario *scenario, const char *why);

uint64_t mix(uint64_t value);
/* Below `limit`, from a fixed sequence. */
int draw(int limit);

#endif
