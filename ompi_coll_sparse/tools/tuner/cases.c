/* The cases: the sizes at which each collective is timed, and the range that each stands for. */
#include "plan/plan.h"
#include "tools/tuner/statistics.h"
#include "tools/tuner/tuning.h"

/* Tuning constants: the largest buffer of a rank, near enough. */
static const size_t buffer_sizes[SPARSE_TUNED_SIZES] = {8,        256,       4 << 10,
                                                        32 << 10, 512 << 10, 4 << 20};
static const double largest_buffer = 256 << 20; /* whatever a profile says */

static bool has_blocks(enum sparse_collective collective)
{
    return sparse_has_blocks(collective, SPARSE_INPUT, true, false) ||
           sparse_has_blocks(collective, SPARSE_OUTPUT, true, false);
}

bool sparse_counts_blocks(enum sparse_collective collective)
{
    return has_blocks(collective) && !sparse_has_trait(collective, SPARSE_REDUCES);
}

size_t sparse_buffer_bytes(enum sparse_collective collective, size_t bytes, int ranks)
{
    return sparse_counts_blocks(collective) ? bytes * ranks : bytes;
}

size_t sparse_feasible_size(enum sparse_collective collective, double bytes, int ranks)
{
    if (collective == SPARSE_BARRIER)
        return 0;
    bool divided = has_blocks(collective) && !sparse_counts_blocks(collective);
    size_t unit = sizeof(double) * (divided ? ranks : 1);
    double most = largest_buffer / (double)sparse_buffer_bytes(collective, 1, ranks);
    return unit * (size_t)fmax(round(fmin(bytes, most) / (double)unit), 1);
}

static size_t size_for(enum sparse_collective collective, size_t buffer, int ranks)
{
    if (collective == SPARSE_BARRIER)
        return 0;
    if (!has_blocks(collective))
        return buffer;
    size_t block = sizeof(double);
    while (2 * block * ranks <= buffer)
        block *= 2;
    return sparse_counts_blocks(collective) ? block : block * ranks;
}

int sparse_usual_sizes(enum sparse_collective collective, int ranks,
                       size_t sizes[SPARSE_TUNED_SIZES])
{
    int count = 0;
    for (int i = 0; i < SPARSE_TUNED_SIZES; i++) {
        sizes[count] = size_for(collective, buffer_sizes[i], ranks);
        count += count == 0 || sizes[count] != sizes[count - 1];
    }
    return count;
}

/* About halfway on a logarithmic scale. */
static size_t between(size_t low, size_t high)
{
    for (; 4 * low <= high; high /= 2)
        low *= 2;
    return low;
}

struct sparse_case *sparse_case_add(struct sparse_tuning *tuning, enum sparse_collective collective,
                                    int shape, struct sparse_range bytes)
{
    struct sparse_case *tuned = &tuning->cases[tuning->case_count++];
    *tuned = (struct sparse_case){collective, shape, .levels = SPARSE_BIT(SPARSE_LEVELS) - 1,
                                  .bytes = bytes};
    return tuned;
}

void sparse_tuning_add(struct sparse_tuning *tuning, enum sparse_collective collective)
{
    struct sparse_case *last = NULL;
    size_t sizes[SPARSE_TUNED_SIZES];
    int count = sparse_usual_sizes(collective, tuning->shapes[0].ranks, sizes);
    for (int i = 0; i < count; i++) {
        size_t bytes = sizes[i];
        if (!last || !sparse_has_trait(collective, SPARSE_UNSIZED)) {
            struct sparse_range range = {0, UINT64_MAX};
            if (last) {
                last->bytes.max = between(last->points[0].bytes, bytes);
                range.min = last->bytes.max + 1;
            }
            last = sparse_case_add(tuning, collective, 0, range);
        }
        last->points[last->point_count++].bytes = bytes;
    }
}

struct sparse_range sparse_rule_size(const struct sparse_layout *shape, enum sparse_level level)
{
    if (level == SPARSE_INTRA_NODE)
        return (struct sparse_range){shape->sizes[0], shape->largest_node};
    int size = level == SPARSE_GLOBAL ? shape->ranks : shape->nodes;
    return (struct sparse_range){size, size};
}

bool sparse_suggests_stock(const struct sparse_case *tuned)
{
    bool wins = false;
    SPARSE_FOR_POINTS (point, tuned) {
        double theirs = point->seconds[SPARSE_STOCK];
        if (!theirs || theirs > point->seconds[SPARSE_AFTER])
            return false;
        wins = wins || point->stock_lead;
    }
    return wins && !tuned->unbounded && (tuned->levels & SPARSE_BIT(SPARSE_GLOBAL));
}

double sparse_speedup(const struct sparse_tuning *tuning, enum sparse_timing of,
                      enum sparse_timing over)
{
    struct sparse_mean mean = {0};
    double cost = 0, new_cost = 0;
    SPARSE_FOR_CASES (tuned, tuning) {
        SPARSE_FOR_POINTS (point, tuned) {
            if (!point->seconds[of] || !point->seconds[over])
                continue;
            sparse_mean_add(&mean, point->seconds[over] / point->seconds[of]);
            double calls = point->cost / point->seconds[SPARSE_BEFORE];
            cost += calls * point->seconds[over];
            new_cost += calls * point->seconds[of];
        }
    }
    return new_cost > 0 ? cost / new_cost : sparse_mean_of(mean);
}
