/* Plays the plans of all ranks together, as strictly as any transport could: no send or publication
 * ends before it is received, and its source must not change until then. */
#ifndef TEST_PLAYER_H
#define TEST_PLAYER_H

#include "plan/plan.h"

struct message {
    int peer;
    bool sending, done;
    char *memory[2]; /* where the range starts, and where it goes on after `first_bytes` */
    size_t first_bytes, bytes;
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
    char *memory[SPARSE_SPACES];
    size_t bytes[SPARSE_SPACES];
    struct message *transfers; /* by ticket */
    size_t transfer_count, first_open;
    struct publication *publications;
    size_t publication_count, first_unread;

    size_t most_scratch;
    bool *heard; /* by position: whose flags it has polled */
    int most_readers;
};

struct cast {
    struct actor *actors; /* by position */
    const struct sparse_layout *layout;
    uint64_t (*op)(uint64_t left, uint64_t right); /* on every word */
    bool eager; /* messages move as soon as they can, and not as late as they can */
    size_t network_messages, shared_messages, delegations;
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
