/* A search varies one thing after another, and keeps what looks best. Picking the least of many
 * noisy times flatters the winner, so it then meets the defaults in fresh measurements. */
#include "tools/tuner/search.h"

#include "tools/tuner/bench.h"
#include "tools/tuner/candidates.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Tuning constants. */
enum { BATCHES_PER_SEARCH = 120, HEATS = 3, FEWEST_TRIALS = 6, FEWEST_PAIRS = 5, MOST_PAIRS = 11 };
static const double longest_batch = 0.02;  /* seconds */
static const double hopeless = 1.4;        /* times the best: no further heat */
static const double promising = 0.95;      /* times the best so far: takes its place */
static const double worthwhile = 0.9;      /* times the defaults: gets a rule */
static const double tolerable_loss = 1.02; /* at one size, where a rule covers several */

static const struct stage {
    enum sparse_level level;
    enum sparse_variation variation;
} stages[] = {{SPARSE_INTER_NODE, SPARSE_VARY_CHOICE},  {SPARSE_INTER_NODE, SPARSE_VARY_RADIX},
              {SPARSE_INTER_NODE, SPARSE_VARY_RAILS},   {SPARSE_INTER_NODE, SPARSE_VARY_SEGMENT},
              {SPARSE_INTER_NODE, SPARSE_VARY_MESSAGE}, {SPARSE_INTRA_NODE, SPARSE_VARY_CHOICE},
              {SPARSE_INTRA_NODE, SPARSE_VARY_SEGMENT}, {SPARSE_INTRA_NODE, SPARSE_VARY_FANIN},
              {SPARSE_GLOBAL, SPARSE_VARY_CHOICE}};

struct search {
    struct sparse_case *tuned;
    struct sparse_batch batches[SPARSE_TUNED_SIZES];
    double lap; /* seconds for one batch at each size */
    double end; /* by the bench's clock */
    int ranks;
    int pairs; /* that the final comparison is sure to get */
};

double sparse_case_seconds(const struct sparse_case *tuned)
{
    double seconds = 0;
    for (int i = 0; i < tuned->point_count; i++)
        seconds += tuned->points[i].before;
    return seconds;
}

double sparse_search_least_seconds(const struct sparse_case *tuned)
{
    return (FEWEST_TRIALS + 2 * FEWEST_PAIRS) * sparse_case_seconds(tuned);
}

static bool has_time_for(const struct search *search, double laps)
{
    return sparse_bench_elapsed() + laps * search->lap <= search->end;
}

/* Batches that are compared with each other start from the same root. */
static void turn_roots(struct search *search)
{
    for (struct sparse_batch *batch = search->batches;
         batch < search->batches + search->tuned->point_count; batch++)
        batch->first_root = (batch->first_root + batch->calls) % search->ranks;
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
    double logarithms = 0;
    sparse_bench_set_challenger(setup, search->tuned->collective);
    for (int i = 0; i < search->tuned->point_count; i++)
        logarithms += log(time_warm(SPARSE_CHALLENGER, search->batches[i]));
    return exp(logarithms / search->tuned->point_count);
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

static int ascending(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static double median(double *values, int count)
{
    qsort(values, count, sizeof *values, ascending);
    return values[count / 2];
}

/* The two take turns to go first. The challenger must win nearly every pair, and by a margin. */
static bool beats_defaults(struct search *search)
{
    struct sparse_case *tuned = search->tuned;
    double times[SPARSE_TUNED_SIZES][SPARSE_CONTESTANTS][MOST_PAIRS];
    int pairs = 0, losses = 0;
    sparse_bench_set_challenger(&tuned->best, tuned->collective);
    for (; pairs < search->pairs || (pairs < MOST_PAIRS && has_time_for(search, 2)); pairs++) {
        double ratio = 1;
        for (int i = 0; i < tuned->point_count; i++) {
            for (int turn = pairs; turn < pairs + SPARSE_CONTESTANTS; turn++)
                times[i][turn % SPARSE_CONTESTANTS][pairs] =
                    (pairs ? sparse_bench_time : time_warm)(turn % SPARSE_CONTESTANTS,
                                                            search->batches[i]);
            ratio *= times[i][SPARSE_CHALLENGER][pairs] / times[i][SPARSE_DEFAULTS][pairs];
        }
        turn_roots(search);
        losses += ratio > promising;
        if (losses > 1)
            return false;
    }
    double ratio = 1;
    bool wins = losses == 0 || pairs == MOST_PAIRS;
    for (int i = 0; i < tuned->point_count; i++) {
        struct sparse_point *point = &tuned->points[i];
        point->before = median(times[i][SPARSE_DEFAULTS], pairs);
        point->after = median(times[i][SPARSE_CHALLENGER], pairs);
        ratio *= point->after / point->before;
        wins = wins && point->after <= tolerable_loss * point->before;
    }
    return wins && pow(ratio, 1.0 / tuned->point_count) <= worthwhile;
}

void sparse_search(const struct sparse_tuning *tuning, struct sparse_case *tuned, double seconds)
{
    static const struct sparse_setup defaults;
    struct search search = {
        .tuned = tuned, .end = sparse_bench_elapsed() + seconds, .ranks = tuning->layout.ranks};
    double batch_seconds = fmin(seconds / BATCHES_PER_SEARCH / tuned->point_count, longest_batch);
    for (int i = 0; i < tuned->point_count; i++) {
        int calls = (int)fmax(batch_seconds / tuned->points[i].before, 1);
        search.batches[i] =
            (struct sparse_batch){tuned->collective, tuned->points[i].bytes, calls, 0};
        search.lap += calls * tuned->points[i].before;
    }
    search.pairs = (int)fmin(fmax(seconds / search.lap / 6, FEWEST_PAIRS), MOST_PAIRS);
    for (size_t i = 0; i < sizeof stages / sizeof *stages; i++) {
        struct sparse_candidates list;
        sparse_list_candidates(&list, tuning, tuned, stages[i].level, stages[i].variation);
        if (list.count > 1)
            run_heats(&search, &list);
    }
    bool departs = memcmp(&tuned->best, &defaults, sizeof defaults) != 0;
    tuned->finding = departs && beats_defaults(&search) ? SPARSE_IMPROVED : SPARSE_UNCHANGED;
}
