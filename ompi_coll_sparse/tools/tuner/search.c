/* A search varies one thing after another, and keeps what looks best. Picking the least of many
 * noisy times flatters the winner, so it then meets the incumbent in fresh measurements. */
#include "tools/tuner/search.h"

#include "tools/tuner/bench.h"
#include "tools/tuner/candidates.h"
#include "tools/tuner/statistics.h"

#include <string.h>

/* Tuning constants. */
enum { BATCHES_PER_SEARCH = 120, HEATS = 3, FEWEST_TRIALS = 6, FEWEST_PAIRS = 5, MOST_PAIRS = 11 };
static const double longest_batch = 0.02;  /* seconds */
static const double hopeless = 1.4;        /* times the best: no further heat */
static const double promising = 0.95;      /* times the best so far: takes its place */
static const double tolerable_loss = 1.02; /* at one size, where a rule covers several */

static const struct stage {
    enum sparse_level level;
    enum sparse_variation variation;
} stages[] = {{SPARSE_INTER_NODE, SPARSE_VARY_CHOICE},  {SPARSE_INTER_NODE, SPARSE_VARY_RADIX},
              {SPARSE_INTER_NODE, SPARSE_VARY_RAILS},   {SPARSE_INTER_NODE, SPARSE_VARY_SEGMENT},
              {SPARSE_INTER_NODE, SPARSE_VARY_MESSAGE}, {SPARSE_INTRA_NODE, SPARSE_VARY_CHOICE},
              {SPARSE_INTRA_NODE, SPARSE_VARY_SEGMENT}, {SPARSE_INTRA_NODE, SPARSE_VARY_FANIN},
              {SPARSE_GLOBAL, SPARSE_VARY_CHOICE},      {SPARSE_INTER_NODE, SPARSE_VARY_RIVAL},
              {SPARSE_INTRA_NODE, SPARSE_VARY_RIVAL},   {SPARSE_GLOBAL, SPARSE_VARY_RIVAL}};

struct search {
    const struct sparse_tuning *tuning;
    struct sparse_case *tuned;
    struct sparse_batch batches[SPARSE_TUNED_SIZES];
    double batch_seconds;
    double lap; /* seconds for one batch at each size */
    double end; /* by the bench's clock */
    int pairs;  /* that a duel is sure to get */
};

/* The median seconds of each contestant at each size. */
struct medians {
    double of[SPARSE_TUNED_SIZES][SPARSE_CONTESTANTS];
};

double sparse_case_seconds(const struct sparse_case *tuned)
{
    double seconds = 0;
    SPARSE_FOR_POINTS (point, tuned)
        seconds += point->seconds[SPARSE_AFTER];
    return seconds;
}

static double batch_time(const struct sparse_point *point, int calls)
{
    return calls * point->seconds[SPARSE_AFTER] + sparse_bench_overhead();
}

double sparse_search_least_seconds(const struct sparse_case *tuned)
{
    double lap = 0;
    SPARSE_FOR_POINTS (point, tuned)
        lap += batch_time(point, sparse_bench_calls(0, point->seconds[SPARSE_AFTER]));
    return (FEWEST_TRIALS + 2 * FEWEST_PAIRS) * lap;
}

static bool has_time_for(const struct search *search, double laps)
{
    return sparse_bench_elapsed() + laps * search->lap <= search->end;
}

static void enter(const struct search *search, enum sparse_contestant contestant,
                  const struct sparse_setup *setup)
{
    sparse_bench_set(contestant, setup, search->tuned->collective,
                     sparse_tuned_network(search->tuning));
}

/* Batches that are compared with each other start from the same root. */
static void turn_roots(struct search *search)
{
    int ranks = search->tuning->shapes[search->tuned->shape].ranks;
    for (struct sparse_batch *batch = search->batches;
         batch < search->batches + search->tuned->point_count; batch++)
        batch->first_root = (batch->first_root + batch->calls) % ranks;
}

/* A batch of short calls would otherwise be charged for planning them. */
static double time_warm(enum sparse_contestant contestant, struct sparse_batch batch)
{
    struct sparse_batch warm_up = batch;
    warm_up.calls = sparse_has_trait(batch.collective, SPARSE_ROOTED) ? batch.calls : 1;
    if (batch.calls > 2)
        sparse_bench_time(contestant, warm_up);
    return sparse_bench_time(contestant, batch);
}

/* The geometric mean of the setup's times. */
static double score(const struct search *search, const struct sparse_setup *setup)
{
    struct sparse_mean mean = {0};
    enter(search, SPARSE_CHALLENGER, setup);
    for (int i = 0; i < search->tuned->point_count; i++)
        sparse_mean_add(&mean, time_warm(SPARSE_CHALLENGER, search->batches[i]));
    return sparse_mean_of(mean);
}

/* Noise only ever adds time, so a candidate's best heat counts. */
static void run_heats(struct search *search, const struct sparse_candidates *list)
{
    double scores[SPARSE_MAX_CANDIDATES];
    int best = 0;
    for (int i = 0; i < list->count; i++)
        scores[i] = INFINITY;
    for (int heat = 0; heat < HEATS; heat++) {
        /* Repeats must leave time for the stages to come. */
        int reserved = 2 * search->pairs + (heat ? BATCHES_PER_SEARCH / 4 : 0);
        for (int i = 0; i < list->count; i++) {
            if (!has_time_for(search, 1 + reserved))
                search->tuned->cut_short = search->tuned->cut_short || heat == 0;
            else if (heat == 0 || scores[i] <= hopeless * scores[best])
                scores[i] = fmin(scores[i], score(search, &list->setups[i]));
            best = scores[i] < scores[best] ? i : best;
        }
    }
    if (best && scores[best] < promising * scores[0])
        search->tuned->best = list->setups[best];
    turn_roots(search);
}

/* The best setup and the incumbent take turns to go first. It must win nearly every pair, and by a
 * margin. */
static bool wins_duel(struct search *search, const struct sparse_setup *incumbent,
                      struct medians *medians)
{
    struct sparse_case *tuned = search->tuned;
    double times[SPARSE_TUNED_SIZES][SPARSE_CONTESTANTS][MOST_PAIRS];
    int pairs = 0, losses = 0;
    enter(search, SPARSE_INCUMBENT, incumbent);
    enter(search, SPARSE_CHALLENGER, &tuned->best);
    for (; pairs < search->pairs || (pairs < MOST_PAIRS && has_time_for(search, 2)); pairs++) {
        double ratio = 1;
        for (int i = 0; i < tuned->point_count; i++) {
            for (int turn = pairs; turn < pairs + SPARSE_CONTESTANTS; turn++)
                times[i][turn % SPARSE_CONTESTANTS][pairs] =
                    (pairs ? sparse_bench_time : time_warm)(turn % SPARSE_CONTESTANTS,
                                                            search->batches[i]);
            ratio *= times[i][SPARSE_CHALLENGER][pairs] / times[i][SPARSE_INCUMBENT][pairs];
        }
        turn_roots(search);
        losses += ratio > promising;
        if (losses > 1)
            return false;
    }
    struct sparse_mean mean = {0};
    bool wins = losses == 0 || pairs == MOST_PAIRS;
    for (int i = 0; i < tuned->point_count; i++) {
        for (int contestant = 0; contestant < SPARSE_CONTESTANTS; contestant++)
            medians->of[i][contestant] = sparse_quantile(times[i][contestant], pairs, 0.5);
        double ratio = medians->of[i][SPARSE_CHALLENGER] / medians->of[i][SPARSE_INCUMBENT];
        sparse_mean_add(&mean, ratio);
        wins = wins && ratio <= tolerable_loss;
    }
    return wins && sparse_mean_of(mean) <= sparse_worthwhile;
}

/* An intra_node rule cannot name the number of nodes. So it must also win on a node by itself, or
 * its gain may be owed to this number. */
static bool wins_on_a_node(const struct search *whole, const struct sparse_setup *incumbent)
{
    struct search search = *whole;
    struct medians medians;
    enter(&search, SPARSE_INCUMBENT, incumbent);
    for (int i = 0; i < search.tuned->point_count; i++) {
        struct sparse_batch *batch = &search.batches[i];
        batch->by_node = true;
        batch->calls =
            sparse_bench_calls(search.batch_seconds, time_warm(SPARSE_INCUMBENT, *batch));
    }
    return wins_duel(&search, incumbent, &medians);
}

static bool beats(struct search *search, const struct sparse_setup *incumbent,
                  enum sparse_field field)
{
    struct sparse_case *tuned = search->tuned;
    char *intra = tuned->best.choice[SPARSE_INTRA_NODE];
    if (search->tuning->shapes[tuned->shape].nodes > 1 && intra[0] &&
        strcmp(intra, incumbent->choice[SPARSE_INTRA_NODE]) != 0 &&
        !wins_on_a_node(search, incumbent))
        memcpy(intra, incumbent->choice[SPARSE_INTRA_NODE], SPARSE_CHOICE_TEXT);
    struct medians medians;
    if (memcmp(&tuned->best, incumbent, sizeof *incumbent) == 0 ||
        !wins_duel(search, incumbent, &medians))
        return false;
    struct sparse_mean mean = {0};
    double after[SPARSE_TUNED_SIZES];
    for (int i = 0; i < tuned->point_count; i++) {
        double earlier = tuned->points[i].seconds[SPARSE_AFTER];
        after[i] = earlier * medians.of[i][SPARSE_CHALLENGER] / medians.of[i][SPARSE_INCUMBENT];
        /* The connections that are open by now slow the incumbent, which has no need of them. */
        if (field == SPARSE_UNBOUNDED)
            after[i] = fmax(after[i], medians.of[i][SPARSE_CHALLENGER]);
        sparse_mean_add(&mean, after[i] / earlier);
    }
    if (sparse_mean_of(mean) > sparse_worthwhile)
        return false;
    for (int i = 0; i < tuned->point_count; i++)
        tuned->points[i].seconds[SPARSE_AFTER] = after[i];
    return true;
}

void sparse_search(const struct sparse_tuning *tuning, struct sparse_case *tuned,
                   enum sparse_field field, double seconds)
{
    struct sparse_setup incumbent = tuned->best;
    struct search search = {
        .tuning = tuning,
        .tuned = tuned,
        .batch_seconds = fmin(seconds / BATCHES_PER_SEARCH / tuned->point_count, longest_batch),
        .end = sparse_bench_elapsed() + seconds};
    for (int i = 0; i < tuned->point_count; i++) {
        const struct sparse_point *point = &tuned->points[i];
        int calls = sparse_bench_calls(search.batch_seconds, point->seconds[SPARSE_AFTER]);
        search.batches[i] =
            (struct sparse_batch){tuned->collective, point->bytes, tuned->shape, .calls = calls};
        search.lap += batch_time(point, calls);
    }
    search.pairs = (int)fmin(fmax(seconds / search.lap / 6, FEWEST_PAIRS), MOST_PAIRS);
    for (size_t i = 0; i < sizeof stages / sizeof *stages; i++) {
        struct sparse_candidates list;
        if ((stages[i].variation == SPARSE_VARY_RIVAL) != (field == SPARSE_UNBOUNDED))
            continue;
        sparse_list_candidates(&list, tuning, tuned, stages[i].level, stages[i].variation);
        if (list.count > 1)
            run_heats(&search, &list);
    }
    if (beats(&search, &incumbent, field)) {
        tuned->finding = SPARSE_IMPROVED;
        tuned->unbounded = field == SPARSE_UNBOUNDED;
    } else {
        tuned->best = incumbent;
        if (tuned->finding == SPARSE_NO_TIME)
            tuned->finding = SPARSE_UNCHANGED;
    }
}
