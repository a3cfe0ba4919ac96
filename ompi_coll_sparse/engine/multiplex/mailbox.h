/* Where several calls of a lane are under way, their messages come in any order. A mailbox keeps
 * things for them until they ask: first in, first out for each call and peer. */
#ifndef SPARSE_MAILBOX_H
#define SPARSE_MAILBOX_H

#include "engine/watch/signature.h"

/* The most calls of a lane that are under way. Each has its place among them in its signature, so
 * no two of them have the same. */
enum { SPARSE_WINDOW = 128 };

static inline unsigned sparse_place_in_window(uint64_t word)
{
    return (word >> SPARSE_WORD_HASH_SHIFT) % SPARSE_WINDOW;
}

static inline void sparse_sign_place(struct sparse_signature *call, unsigned place)
{
    call->hash ^= (uint64_t)(sparse_place_in_window(call->hash) ^ place) << SPARSE_WORD_HASH_SHIFT;
}

/* The first member of whatever is kept. */
struct sparse_address {
    struct sparse_address *next;
    uint64_t signature;
    int peer;
};

/* Starts as all zeros. */
struct sparse_mailbox {
    struct sparse_address *first[SPARSE_WINDOW];
};

void sparse_mailbox_add(struct sparse_mailbox *mailbox, struct sparse_address *item);
/* NULL if there is none. */
void *sparse_mailbox_find(const struct sparse_mailbox *mailbox, uint64_t signature, int peer);
void sparse_mailbox_remove(struct sparse_mailbox *mailbox, const struct sparse_address *item);

/* A part of a message that came before its call asked for it. */
struct sparse_letter {
    struct sparse_address address;
    size_t bytes;
    bool last; /* of its message */
    _Alignas(max_align_t) char data[];
};

/* Adds one, for the caller to fill. NULL when out of memory. */
struct sparse_letter *sparse_letter_new(struct sparse_mailbox *mailbox, uint64_t signature,
                                        int peer, size_t bytes, bool last);
void sparse_letter_free(struct sparse_mailbox *mailbox, struct sparse_letter *letter);
void sparse_letters_free(struct sparse_mailbox *mailbox);

#endif
