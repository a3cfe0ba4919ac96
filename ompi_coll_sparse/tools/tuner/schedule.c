/* Shares the time among the cases, and shows how far the tuner has come. */
#include "tools/tuner/bench.h"
#include "tools/tuner/search.h"

#include <math.h>
#include <mpi.h>
#include <stdlib.h>

/* Tuning constants. */
enum { SURVEY_BATCHES = 3, BAR_COLUMNS = 24 };
static const double survey_share = 0.25;  /* of the time, at most */
static const double longest_call = 0.01;  /* share of the time */
static const double reserve_share = 0.04; /* for a last candidate that turns out slow */
static const double short_call = 1e-3;    /* seconds; all calls up to this get the same time */

static void show_progress(const struct sparse_tuning *tuning, const char *activity, bool done)
{
    int rank;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    if (rank != 0)
        return;
    double share = done ? 1 : fmin(sparse_bench_elapsed() / tuning->seconds, 1);
    int left = (int)ceil((1 - share) * tuning->seconds);
    char bar[BAR_COLUMNS + 1] = "";
    for (int i = 0; i < BAR_COLUMNS; i++)
        bar[i] = i < share * BAR_COLUMNS ? '#' : '.';
    fprintf(stderr, "\r[%s] %3.0f%%  %d:%02d left  %-20s%s", bar, 100 * share, left / 60, left % 60,
            activity, done ? "\n" : "");
}

static void time_defaults(enum sparse_collective collective, struct sparse_point *point)
{
    struct sparse_batch batch = {collective, point->bytes, 1, 0};
    point->before = sparse_bench_time(SPARSE_DEFAULTS, batch);
    for (int i = 0; i < SURVEY_BATCHES && (i == 0 || point->before < 4 * short_call); i++) {
        batch.first_root += batch.calls;
        batch.calls = (int)fmax(short_call / point->before, 1);
        point->before = fmin(point->before, sparse_bench_time(SPARSE_DEFAULTS, batch));
    }
}

/* The point at that step of a collective's rising sizes, or NULL. */
static struct sparse_point *point_of(struct sparse_tuning *tuning, int collective, int step)
{
    for (struct sparse_case *tuned = tuning->cases; tuned < tuning->cases + tuning->case_count;
         tuned++) {
        if ((int)tuned->collective != collective)
            continue;
        if (step < tuned->point_count)
            return &tuned->points[step];
        step -= tuned->point_count;
    }
    return NULL;
}

/* Small sizes go first, and foretell whether a call of the next size would take too long. */
static void survey(struct sparse_tuning *tuning)
{
    for (int step = 0; step < SPARSE_TUNED_SIZES; step++) {
        show_progress(tuning, "the defaults", false);
        for (int collective = 0; collective < SPARSE_COLLECTIVES; collective++) {
            struct sparse_point *point = point_of(tuning, collective, step);
            if (!point || (step && sparse_bench_elapsed() > survey_share * tuning->seconds))
                continue;
            const struct sparse_point *last = step ? point_of(tuning, collective, step - 1) : NULL;
            if (last) {
                double latency = point_of(tuning, collective, 0)->before;
                double expected = latency + (last->before - latency) * point->bytes / last->bytes;
                if (!last->before || expected > longest_call * tuning->seconds)
                    continue;
            }
            if (sparse_bench_elapsed() < tuning->seconds)
                time_defaults(collective, point);
        }
    }
}

/* Longer calls get more time, though fewer trials. */
static double weight(const struct sparse_case *tuned)
{
    return sqrt(tuned->point_count * fmax(sparse_case_seconds(tuned), short_call));
}

/* The share of the time left that one of the waiting cases gets. */
static double allowance(const struct sparse_tuning *tuning, const struct sparse_case *tuned,
                        struct sparse_case *const *waiting, int count)
{
    double weights = 0;
    for (int i = 0; i < count; i++)
        weights += weight(waiting[i]);
    double left = (1 - reserve_share) * tuning->seconds - sparse_bench_elapsed();
    return left * weight(tuned) / weights;
}

static int by_seconds(const void *left, const void *right)
{
    const struct sparse_case *const *a = left, *const *b = right;
    double difference = sparse_case_seconds(*a) - sparse_case_seconds(*b);
    return difference != 0 ? (difference > 0) - (difference < 0) : (*a > *b) - (*a < *b);
}

void sparse_tune_cases(struct sparse_tuning *tuning)
{
    struct sparse_case *waiting[sizeof tuning->cases / sizeof *tuning->cases];
    int count = 0;
    sparse_bench_open();
    survey(tuning);
    /* A rule for all sizes needs all of them timed. */
    for (struct sparse_case *tuned = tuning->cases; tuned < tuning->cases + tuning->case_count;
         tuned++)
        if (tuned->points[tuned->point_count - 1].before)
            waiting[count++] = tuned;
    qsort(waiting, count, sizeof *waiting, by_seconds);
    while (count > 0 && allowance(tuning, waiting[count - 1], waiting, count) <
                            sparse_search_least_seconds(waiting[count - 1]))
        count--;
    for (int i = 0; i < count; i++) {
        double seconds = allowance(tuning, waiting[i], waiting + i, count - i);
        show_progress(tuning, sparse_collectives[waiting[i]->collective].name, false);
        if (seconds >= sparse_search_least_seconds(waiting[i]))
            sparse_search(tuning, waiting[i], seconds);
    }
    show_progress(tuning, "done", true);
    sparse_bench_close();
}
