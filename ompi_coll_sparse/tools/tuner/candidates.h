/* The setups worth timing for a case, from the table of algorithms. */
#ifndef SPARSE_CANDIDATES_H
#define SPARSE_CANDIDATES_H

#include "tools/tuner/tuning.h"

enum {
    SPARSE_MAX_CANDIDATES = SPARSE_ALGORITHMS * SPARSE_FASTEST + SPARSE_RIVALS + 1,
    SPARSE_SETUP_TEXT = 256, /* what an info value holds */
};

enum sparse_variation {
    SPARSE_VARY_CHOICE,
    SPARSE_VARY_RIVAL, /* the choices that may open connections beyond the overlay's */
    SPARSE_VARY_RADIX,
    SPARSE_VARY_RAILS,
    SPARSE_VARY_SEGMENT,
    SPARSE_VARY_MESSAGE,
    SPARSE_VARY_FANIN
};

struct sparse_candidates {
    struct sparse_setup setups[SPARSE_MAX_CANDIDATES];
    int count;
};

/* The case's best setup, followed by those that differ from it in one respect and can apply. */
void sparse_list_candidates(struct sparse_candidates *list, const struct sparse_tuning *tuning,
                            const struct sparse_case *tuned, enum sparse_level level,
                            enum sparse_variation variation);

/* The setup and the figures (or NULL) as the value of the info key coll_sparse_rules. False if that
 * is too long. */
bool sparse_setup_text(const struct sparse_setup *setup, enum sparse_collective collective,
                       const struct sparse_network *network, char text[SPARSE_SETUP_TEXT]);

#endif
