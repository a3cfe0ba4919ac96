#include "tools/tuner/schedule.h"

#include "tools/tuner/bench.h"
#include "tools/tuner/probe.h"
#include "tools/tuner/progress.h"
#include "tools/tuner/search.h"
#include "tools/tuner/survey.h"

#include <math.h>
#include <stdlib.h>

/* Tuning constants: shares of the time, at most. */
static const double network_share = 0.15, survey_share = 0.35, stock_share = 0.25;
static const double unbounded_share = 0.3; /* of the time for searches */
static const double reserve_share = 0.04;  /* for a last candidate that turns out slow */
/* Seconds; all calls up to this get the same time. */
static const double short_call = 1e-3;

static double cost_of(const struct sparse_case *tuned)
{
    double cost = 0;
    SPARSE_FOR_POINTS (point, tuned)
        cost += point->cost;
    return cost;
}

/* By the profile; without one, longer calls get more time, though fewer trials. */
static double weight(const struct sparse_case *tuned)
{
    double cost = cost_of(tuned);
    return cost ? cost : sqrt(tuned->point_count * fmax(sparse_case_seconds(tuned), short_call));
}

/* The share of the time left that one of the waiting cases gets. */
static double allowance(const struct sparse_case *tuned, struct sparse_case *const *waiting,
                        int count, double end)
{
    double weights = 0;
    for (int i = 0; i < count; i++)
        weights += weight(waiting[i]);
    return (end - sparse_bench_elapsed()) * weight(tuned) / weights;
}

/* What costs the profile most goes first; and without one, what is quickly tuned. */
static int by_urgency(const void *left, const void *right)
{
    const struct sparse_case *const *a = left, *const *b = right;
    double difference = cost_of(*b) - cost_of(*a);
    if (difference == 0)
        difference = sparse_case_seconds(*a) - sparse_case_seconds(*b);
    return difference != 0 ? (difference > 0) - (difference < 0) : (*a > *b) - (*a < *b);
}

/* A rule for all sizes needs all of them timed. */
static bool is_surveyed(const struct sparse_case *tuned)
{
    SPARSE_FOR_POINTS (point, tuned)
        if (!point->seconds[SPARSE_BEFORE])
            return false;
    return true;
}

static void search_all(struct sparse_tuning *tuning, enum sparse_field field, double end)
{
    struct sparse_case *waiting[SPARSE_MOST_CASES];
    int count = 0;
    SPARSE_FOR_CASES (tuned, tuning) {
        if (!is_surveyed(tuned))
            continue;
        if (tuned->levels)
            waiting[count++] = tuned;
        else
            tuned->finding = SPARSE_UNCHANGED;
    }
    qsort(waiting, count, sizeof *waiting, by_urgency);
    while (!tuning->profile && count > 0 &&
           allowance(waiting[count - 1], waiting, count, end) <
               sparse_search_least_seconds(waiting[count - 1]))
        count--;
    for (int i = 0; i < count; i++) {
        double seconds = allowance(waiting[i], waiting + i, count - i, end);
        double least = sparse_search_least_seconds(waiting[i]);
        /* Those that wait cost the program less, and can do with what is left. */
        if (tuning->profile)
            seconds = fmin(fmax(seconds, 2 * least), end - sparse_bench_elapsed());
        sparse_show_progress(tuning, sparse_collectives[waiting[i]->collective].name);
        if (seconds >= least)
            sparse_search(tuning, waiting[i], field, seconds);
    }
}

static bool has_rivals(const struct sparse_tuning *tuning)
{
    return tuning->rivals[0] || (tuning->tries_flat && tuning->shapes[0].nodes > 1);
}

static double end_of(const struct sparse_tuning *tuning)
{
    return (1 - reserve_share) * tuning->seconds;
}

void sparse_tune_bounded(struct sparse_tuning *tuning)
{
    sparse_bench_open(tuning);
    if (tuning->shapes[0].nodes > 1) {
        sparse_show_progress(tuning, "the network");
        double share = tuning->case_count ? network_share : 1;
        tuning->doubt =
            sparse_probe_network(&tuning->shapes[0], share * tuning->seconds, &tuning->network);
    }
    double start = sparse_bench_read_clock();
    sparse_survey_defaults(tuning, start + survey_share * tuning->seconds);
    /* The previous module may be several times slower. */
    double now = sparse_bench_elapsed();
    double left = end_of(tuning) - now - fmin(2 * (now - start), stock_share * tuning->seconds);
    search_all(tuning, SPARSE_BOUNDED, now + (has_rivals(tuning) ? 1 - unbounded_share : 1) * left);
}

void sparse_tune_unbounded(struct sparse_tuning *tuning)
{
    /* Whatever has overrun, the comparison is not left out. */
    double least = sparse_bench_read_clock() + stock_share / 2 * tuning->seconds;
    sparse_survey_stock(tuning, fmax(end_of(tuning), least));
    if (has_rivals(tuning))
        search_all(tuning, SPARSE_UNBOUNDED, end_of(tuning));
    sparse_show_progress(tuning, NULL);
    sparse_bench_close();
}
