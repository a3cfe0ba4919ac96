/* What the tuner measures and finds. Every rank holds the same values, and so decides alike. */
#ifndef SPARSE_TUNING_H
#define SPARSE_TUNING_H

#include "rules/decide.h"
#include "tools/tuner/profile.h"

enum { SPARSE_TUNED_SIZES = 6, SPARSE_CHOICE_TEXT = 64, SPARSE_RIVALS = 9, SPARSE_SHAPES = 8 };
enum { SPARSE_MOST_CASES = SPARSE_DENSE_COLLECTIVES * SPARSE_TUNED_SIZES };

/* Tuning constant: one way beats another if it takes no more than this share of its time. */
static const double sparse_worthwhile = 0.9;

/* A choice for each level, as a rule spells it; empty for the built-in one. */
struct sparse_setup {
    char choice[SPARSE_LEVELS][SPARSE_CHOICE_TEXT];
};

enum sparse_timing {
    SPARSE_BEFORE, /* the built-in rules */
    SPARSE_FITTED, /* and the network line, if the file gets one */
    SPARSE_AFTER,  /* and the tuned rules */
    SPARSE_STOCK,  /* the previous module */
    SPARSE_TIMINGS,
};

struct sparse_point {
    size_t bytes;                   /* as rules see them; one block where they see 0 */
    double seconds[SPARSE_TIMINGS]; /* for a call; 0 if not measured */
    int calls;                      /* of a batch, when these were surveyed */
    double stock_lead;              /* how many times as fast the previous module is; or 0 */
    /* From a profile: the seconds that such calls took to move data, in all and for one. */
    double cost, expected;
};

enum sparse_finding { SPARSE_NO_TIME, SPARSE_UNCHANGED, SPARSE_IMPROVED };

/* The calls that one rule covers: those near one size, or all where rules cannot tell them apart.
 */
struct sparse_case {
    enum sparse_collective collective;
    int shape;       /* of the communicator */
    unsigned levels; /* the SPARSE_BIT of each that may get a rule */
    struct sparse_range bytes;
    struct sparse_point points[SPARSE_TUNED_SIZES];
    int point_count;
    enum sparse_finding finding;
    bool cut_short; /* time ran out before every choice was tried */
    bool unbounded; /* the best setup does not keep to the overlay's connections */
    struct sparse_setup best;
};

struct sparse_tuning {
    /* The job's layout; then those of a profile's smaller communicators, whose nodes are equal. */
    struct sparse_layout shapes[SPARSE_SHAPES];
    int shape_count;
    enum sparse_overlay overlay;
    int max_peers; /* 0 for the default */
    bool reproducible;
    bool network_is_set; /* by coll_sparse_network */
    /* Between nodes it gives up the bound on connections, so the user must ask for it. */
    bool tries_flat;
    const char *rivals[SPARSE_RIVALS + 1]; /* other components to try; ends with NULL */
    double seconds;
    struct sparse_network network;        /* zeros on one node */
    const char *doubt;                    /* why the file does not use it, or NULL */
    const struct sparse_profile *profile; /* or NULL */
    double unformed_seconds; /* the profile's, on communicators that this job cannot form */
    struct sparse_case cases[SPARSE_MOST_CASES]; /* by collective, shape and size */
    int case_count;
};

#define SPARSE_FOR_CASES(tuned, tuning)                                                            \
    for (__typeof__ (&(tuning)->cases[0])(tuned) = (tuning)->cases;                                \
         (tuned) < (tuning)->cases + (tuning)->case_count; (tuned)++)
#define SPARSE_FOR_POINTS(point, tuned)                                                            \
    for (__typeof__ (&(tuned)->points[0])(point) = (tuned)->points;                                \
         (point) < (tuned)->points + (tuned)->point_count; (point)++)

/* Adds the usual cases of a collective. */
void sparse_tuning_add(struct sparse_tuning *tuning, enum sparse_collective collective);
/* Adds the cases in which the profile's time goes. It must last as long as the tuning. */
void sparse_tuning_add_profile(struct sparse_tuning *tuning, const struct sparse_profile *profile);
/* Adds one, without points. There must be room. */
struct sparse_case *sparse_case_add(struct sparse_tuning *tuning, enum sparse_collective collective,
                                    int shape, struct sparse_range bytes);

/* The usual sizes of a collective on so many ranks, rising. Returns how many. */
int sparse_usual_sizes(enum sparse_collective collective, int ranks,
                       size_t sizes[SPARSE_TUNED_SIZES]);
/* The size nearest to `bytes` at which the collective can be timed. */
size_t sparse_feasible_size(enum sparse_collective collective, double bytes, int ranks);
/* The largest buffer that a rank holds. */
size_t sparse_buffer_bytes(enum sparse_collective collective, size_t bytes, int ranks);
/* Whether `bytes` is one block of many, rather than the whole vector. */
bool sparse_counts_blocks(enum sparse_collective collective);

/* The size field of a rule for such communicators. */
struct sparse_range sparse_rule_size(const struct sparse_layout *shape, enum sparse_level level);

/* Whether a rule for the previous module would pay, which the case does not have. */
bool sparse_suggests_stock(const struct sparse_case *tuned);
/* How many times as fast one timing is as another, over the points that have both: for the
 * profile's mix of calls, or else in the geometric mean. */
double sparse_speedup(const struct sparse_tuning *tuning, enum sparse_timing of,
                      enum sparse_timing over);

/* The figures of the file's network line, or NULL. */
static inline const struct sparse_network *sparse_tuned_network(const struct sparse_tuning *tuning)
{
    return tuning->network.latency > 0 && !tuning->doubt ? &tuning->network : NULL;
}

#endif
