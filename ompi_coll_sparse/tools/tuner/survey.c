#include "tools/tuner/survey.h"

#include "tools/tuner/bench.h"
#include "tools/tuner/progress.h"

#include <math.h>
#include <stdlib.h>

/* Tuning constants. */
enum { USUAL_BATCHES = 3, MOST_BATCHES = 9, SURE_STOPS = 4, SMALL_BUFFER = 1 << 20 };
static const double short_batch = 1e-3;  /* seconds */
static const double longest_call = 0.01; /* share of the time */
static const double patience = 5; /* times that, for a profile's calls and the previous module */
static const double tolerable_loss = 1.02; /* from the network's figures, over all points */
static const double noise = 1.05;          /* times within this factor count as equal */

static const struct sparse_setup defaults, stock = {.choice[SPARSE_GLOBAL] = "previous"};

struct stop {
    struct sparse_case *tuned;
    struct sparse_point *point;
    /* The collective's smallest size and the size before this; NULL for that one, or a profile. */
    const struct sparse_point *first, *last;
    double order;
};

struct tour {
    struct stop stops[SPARSE_MOST_CASES * SPARSE_TUNED_SIZES];
    int count;
};

static int by_order(const void *left, const void *right)
{
    const struct stop *a = left, *b = right;
    if (a->order != b->order)
        return a->order < b->order ? -1 : 1;
    return (a->point > b->point) - (a->point < b->point);
}

/* What costs the profile most goes first; and without one, the small sizes. */
static void plan_tour(struct tour *tour, struct sparse_tuning *tuning)
{
    tour->count = 0;
    SPARSE_FOR_CASES (tuned, tuning) {
        SPARSE_FOR_POINTS (point, tuned) {
            struct stop *stop = &tour->stops[tour->count++];
            *stop = (struct stop){.tuned = tuned, .point = point, .order = -point->cost};
            if (!point->expected && stop > tour->stops &&
                stop[-1].tuned->collective == tuned->collective) {
                stop->last = stop[-1].point;
                stop->first = stop[-1].first ? stop[-1].first : stop->last;
                stop->order = stop[-1].order + !point->cost;
            }
        }
    }
    qsort(tour->stops, tour->count, sizeof *tour->stops, by_order);
}

/* The profile, or else the smaller sizes, foretell how long a call will take. */
static bool is_affordable(const struct sparse_tuning *tuning, const struct tour *tour,
                          const struct stop *stop, enum sparse_timing timing, double end)
{
    const struct sparse_point *point = stop->point, *last = stop->last;
    double longest = longest_call * tuning->seconds;
    if (!last && !point->expected)
        return true;
    if (stop >= tour->stops + SURE_STOPS && sparse_bench_elapsed() > end)
        return false;
    /* A report of the first release counts the waiting for late ranks into a call's time. */
    if (!last)
        return point->expected <= patience * longest ||
               sparse_buffer_bytes(stop->tuned->collective, point->bytes,
                                   tuning->shapes[stop->tuned->shape].ranks) <= SMALL_BUFFER;
    double latency = stop->first->seconds[timing], seconds = last->seconds[timing];
    return seconds && latency + (seconds - latency) * point->bytes / last->bytes <=
                          (timing == SPARSE_STOCK ? patience : 1) * longest;
}

static bool differ(double a, double b)
{
    return fmax(a, b) > noise * fmin(a, b);
}

/* Makes the plans, opens the connections, and settles the calls of a batch. */
static struct sparse_batch warm_up(const struct stop *stop, enum sparse_contestant first)
{
    struct sparse_point *point = stop->point;
    struct sparse_batch batch = {stop->tuned->collective, point->bytes, stop->tuned->shape,
                                 .calls = point->calls ? point->calls : 1};
    for (;;) {
        double seconds = INFINITY;
        for (int contestant = first; contestant < SPARSE_CONTESTANTS; contestant++)
            seconds = fmin(seconds, sparse_bench_time(contestant, batch));
        int calls = sparse_bench_calls(short_batch, seconds);
        if (point->calls || calls < 2 * batch.calls)
            break;
        batch.calls = calls;
    }
    point->calls = batch.calls;
    return batch;
}

/* The contestants from `first` on take turns at the same calls, and the best batch of each counts,
 * since noise only ever adds time. Two that differ get more batches, and three times the time. */
static void race(const struct stop *stop, enum sparse_contestant first, double allowance,
                 double seconds[SPARSE_CONTESTANTS])
{
    double start = sparse_bench_elapsed();
    struct sparse_batch batch = warm_up(stop, first);
    seconds[SPARSE_INCUMBENT] = seconds[SPARSE_CHALLENGER] = INFINITY;
    for (int batches = 1; batches <= MOST_BATCHES; batches++) {
        for (int contestant = first; contestant < SPARSE_CONTESTANTS; contestant++)
            seconds[contestant] = fmin(seconds[contestant], sparse_bench_time(contestant, batch));
        double spent = sparse_bench_elapsed() - start;
        if (differ(seconds[first], seconds[SPARSE_CHALLENGER])
                ? spent > 3 * allowance && batches > 1
                : spent > allowance || batches >= USUAL_BATCHES)
            break;
    }
}

/* Half of an equal share of the time left, since the slowest calls come last. */
static double allowance_of(const struct tour *tour, const struct stop *stop, double end)
{
    return (end - sparse_bench_elapsed()) / (double)(tour->stops + tour->count - stop) / 2;
}

void sparse_survey_defaults(struct sparse_tuning *tuning, double end)
{
    static struct tour tour;
    const struct sparse_network *network = sparse_tuned_network(tuning);
    plan_tour(&tour, tuning);
    sparse_bench_set(SPARSE_INCUMBENT, &defaults, SPARSE_BARRIER, network);
    sparse_bench_set(SPARSE_CHALLENGER, &defaults, SPARSE_BARRIER, NULL);
    for (const struct stop *stop = tour.stops; stop < tour.stops + tour.count; stop++) {
        if (!is_affordable(tuning, &tour, stop, SPARSE_BEFORE, end))
            continue;
        bool compares = network && tuning->shapes[stop->tuned->shape].nodes > 1;
        double seconds[SPARSE_CONTESTANTS];
        sparse_show_progress(tuning, "the defaults");
        race(stop, compares ? SPARSE_INCUMBENT : SPARSE_CHALLENGER, allowance_of(&tour, stop, end),
             seconds);
        stop->point->seconds[SPARSE_BEFORE] = seconds[SPARSE_CHALLENGER];
        stop->point->seconds[SPARSE_FITTED] =
            seconds[compares ? SPARSE_INCUMBENT : SPARSE_CHALLENGER];
    }
    if (sparse_speedup(tuning, SPARSE_BEFORE, SPARSE_FITTED) > tolerable_loss)
        tuning->doubt = "calls were slower with it than without";
    for (const struct stop *stop = tour.stops; stop < tour.stops + tour.count; stop++) {
        double *seconds = stop->point->seconds, before = seconds[SPARSE_BEFORE];
        if (tuning->doubt || !differ(before, seconds[SPARSE_FITTED]))
            seconds[SPARSE_FITTED] = before;
        seconds[SPARSE_AFTER] = seconds[SPARSE_FITTED];
    }
}

void sparse_survey_stock(struct sparse_tuning *tuning, double end)
{
    static struct tour tour;
    plan_tour(&tour, tuning);
    for (const struct stop *stop = tour.stops; stop < tour.stops + tour.count; stop++) {
        struct sparse_point *point = stop->point;
        const struct sparse_case *tuned = stop->tuned;
        double own = point->seconds[SPARSE_AFTER], *theirs = &point->seconds[SPARSE_STOCK];
        double seconds[SPARSE_CONTESTANTS];
        if (!own || !is_affordable(tuning, &tour, stop, SPARSE_STOCK, end))
            continue;
        sparse_show_progress(tuning, "the previous module");
        sparse_bench_set(SPARSE_CHALLENGER, &stock, tuned->collective, NULL);
        race(stop, SPARSE_CHALLENGER, allowance_of(&tour, stop, end), seconds);
        *theirs = seconds[SPARSE_CHALLENGER];
        if (*theirs > sparse_worthwhile * own)
            continue;
        /* The machine may just be quieter than it was, so sparse gets another try. */
        sparse_bench_set(SPARSE_INCUMBENT, &tuned->best, tuned->collective,
                         sparse_tuned_network(tuning));
        race(stop, SPARSE_INCUMBENT, allowance_of(&tour, stop, end), seconds);
        *theirs = fmin(*theirs, seconds[SPARSE_CHALLENGER]);
        double quieter = fmin(seconds[SPARSE_INCUMBENT] / own, 1);
        for (int timing = SPARSE_BEFORE; timing <= SPARSE_AFTER; timing++)
            point->seconds[timing] *= quieter;
        if (*theirs <= sparse_worthwhile * quieter * own)
            point->stock_lead = quieter * own / *theirs;
    }
}
