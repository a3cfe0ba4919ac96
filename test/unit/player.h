/* Plays the plans of all ranks together, as strictly as any transport could: no send or publication
 * ends before it is received, and its source must not change until then. */
#ifndef TEST_PLAYER_H
#define TEST_PLAYER_H

#include "plan/plan.h"

struct message {
    int peer;
    bool sending, done;
    char *memory;
    size_t bytes;
    uint64_t checksum;
};

struct publication {
    struct message message;
    int *readers; /* positions; -1 once they have read it */
    int reader_count, unread;
};

struct actor {
    struct sparse_plan plan;
    const struct sparse_step *step;
    bool ended;
    int node_start, node_size;
    uint32_t repeats;
    size_t shift[SPARSE_SPACES]; /* by SPARSE_REPEAT */
    char *memory[SPARSE_SPACES];
    size_t bytes[SPARSE_SPACES];
    struct message *transfers; /* by ticket */
    size_t transfer_count, first_open;
    struct publication *publications;
    size_t publication_count, first_unread;

    size_t most_scratch, repeated;
    bool *heard; /* by position: whom it has read from, or talked to on another node */
    int most_readers;
};

struct cast {
    struct actor *actors; /* by position */
    const struct sparse_layout *layout;
    uint64_t (*op)(uint64_t left, uint64_t right); /* on every word */
    struct sparse_links links;
    bool eager; /* messages move as soon as they can, and not as late as they can */
    bool uncut; /* the last piece of the vector may be shorter than the unit of the plan */
    size_t network_messages, network_bytes, shared_messages, delegations, shortest_reduction;
    const char *failure;
};

/* The plans have been started. Returns NULL, or what went wrong. */
const char *play(struct cast *cast);
void dismiss(struct actor *actor);

/* For player_components.c. */
void actor_read(struct cast *cast, struct actor *actor, struct sparse_ref from, void *to,
                size_t bytes);
void actor_write(struct cast *cast, struct actor *actor, struct sparse_ref to, const void *from,
                 size_t bytes);
void cast_reduce(const struct cast *cast, void *target, const void *left, const void *right,
                 size_t bytes);
/* Runs the delegation for the whole team once all are there, and moves the others past it. */
bool play_component(struct cast *cast, struct actor *actor);

#endif
