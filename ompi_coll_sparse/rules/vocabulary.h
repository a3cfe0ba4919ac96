/* The names that one field of a rule takes, and the search for the one that was meant. */
#ifndef SPARSE_VOCABULARY_H
#define SPARSE_VOCABULARY_H

#include "rules/words.h"

enum { SPARSE_MAX_NAMES = 96, SPARSE_NAME_SLOTS = 256, SPARSE_MAX_NAME_BYTES = 64 };

struct sparse_vocabulary {
    const char *kind; /* "level" */
    int count;
    const char *names[SPARSE_MAX_NAMES];
    unsigned char lengths[SPARSE_MAX_NAMES];
    unsigned char slots[SPARSE_NAME_SLOTS]; /* a hash table of indices plus one */
};

/* Names are not copied. One that is too long, or one too many, is left out. */
void sparse_vocabulary_add(struct sparse_vocabulary *vocabulary, const char *name);
void sparse_vocabulary_add_all(struct sparse_vocabulary *vocabulary, const char *const *names,
                               size_t count);
#define SPARSE_VOCABULARY_ADD_ARRAY(vocabulary, array)                                             \
    sparse_vocabulary_add_all(vocabulary, array, sizeof(array) / sizeof *(array))

/* The name's index, whatever its capitals, or -1. */
int sparse_vocabulary_find(const struct sparse_vocabulary *vocabulary, struct sparse_word word);
/* NULL if no name is close. */
const char *sparse_vocabulary_nearest(const struct sparse_vocabulary *vocabulary,
                                      struct sparse_word word);
/* Writes "a, b, c", cut to fit. */
void sparse_vocabulary_list(const struct sparse_vocabulary *vocabulary, char *out, size_t size);

#endif
