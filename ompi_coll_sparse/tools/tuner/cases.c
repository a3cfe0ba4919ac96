/* The sizes at which each collective is timed, and the range that each stands for. */
#include "plan/plan.h"
#include "tools/tuner/tuning.h"

/* Tuning constants: the largest buffer of a rank, near enough. */
static const size_t buffer_sizes[SPARSE_TUNED_SIZES] = {8,        256,       4 << 10,
                                                        32 << 10, 512 << 10, 4 << 20};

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

/* About halfway on a logarithmic scale. */
static size_t between(size_t low, size_t high)
{
    for (; 4 * low <= high; high /= 2)
        low *= 2;
    return low;
}

void sparse_tuning_add(struct sparse_tuning *tuning, enum sparse_collective collective)
{
    struct sparse_case *last = NULL;
    for (int i = 0; i < SPARSE_TUNED_SIZES; i++) {
        size_t bytes = size_for(collective, buffer_sizes[i], tuning->layout.ranks);
        if (last && last->points[last->point_count - 1].bytes == bytes)
            continue;
        if (!last || !sparse_has_trait(collective, SPARSE_UNSIZED)) {
            struct sparse_range range = {0, UINT64_MAX};
            if (last) {
                last->bytes.max = between(last->points[0].bytes, bytes);
                range.min = last->bytes.max + 1;
            }
            last = &tuning->cases[tuning->case_count++];
            *last = (struct sparse_case){.collective = collective, .bytes = range};
        }
        last->points[last->point_count++].bytes = bytes;
    }
}
