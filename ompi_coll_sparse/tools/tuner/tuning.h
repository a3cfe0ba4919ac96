/* What the tuner measures and finds. Every rank holds the same values, and so decides alike. */
#ifndef SPARSE_TUNING_H
#define SPARSE_TUNING_H

#include "rules/decide.h"

enum { SPARSE_TUNED_SIZES = 6, SPARSE_CHOICE_TEXT = 64, SPARSE_RIVALS = 8 };

/* A choice for each level, as a rule spells it; empty for the built-in one. */
struct sparse_setup {
    char choice[SPARSE_LEVELS][SPARSE_CHOICE_TEXT];
};

struct sparse_point {
    size_t bytes;         /* as rules see them; one block where they see 0 */
    double before, after; /* seconds for a call; 0 if not measured */
};

enum sparse_finding { SPARSE_NO_TIME, SPARSE_UNCHANGED, SPARSE_IMPROVED };

/* The calls that one rule covers: those near one size, or all where rules cannot tell them apart.
 */
struct sparse_case {
    enum sparse_collective collective;
    struct sparse_range bytes;
    struct sparse_point points[SPARSE_TUNED_SIZES];
    int point_count;
    enum sparse_finding finding;
    bool cut_short; /* time ran out before every choice was tried */
    struct sparse_setup best;
};

struct sparse_tuning {
    struct sparse_layout layout;
    enum sparse_overlay overlay;
    int max_peers; /* 0 for the default */
    bool reproducible;
    /* Between nodes it gives up the bound on connections, so the user must ask for it. */
    bool tries_flat;
    const char *rivals[SPARSE_RIVALS + 1]; /* other components to try; ends with NULL */
    double seconds;
    struct sparse_case cases[SPARSE_COLLECTIVES * SPARSE_TUNED_SIZES]; /* by collective and size */
    int case_count;
};

/* Adds the cases of a collective. */
void sparse_tuning_add(struct sparse_tuning *tuning, enum sparse_collective collective);
/* The largest buffer that a rank holds. */
size_t sparse_buffer_bytes(enum sparse_collective collective, size_t bytes, int ranks);
/* Whether `bytes` is one block of many, rather than the whole vector. */
bool sparse_counts_blocks(enum sparse_collective collective);

/* Times the cases and sets their findings, within the tuning's seconds. */
void sparse_tune_cases(struct sparse_tuning *tuning);

void sparse_print_tuned_rules(const struct sparse_tuning *tuning, FILE *out);
void sparse_print_summary(const struct sparse_tuning *tuning, FILE *out);
/* `rules_path` is named on the page. */
void sparse_print_report(const struct sparse_tuning *tuning, const char *rules_path, FILE *out);

static inline void sparse_print_size(size_t bytes, FILE *out)
{
    sparse_range_print((struct sparse_range){bytes, bytes}, true, out);
}

#endif
