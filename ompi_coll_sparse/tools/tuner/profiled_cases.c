/* The cases that a profile asks for. */
#include "tools/commands.h"
#include "tools/tuner/tuning.h"

#include <math.h>
#include <stdlib.h>

/* Tuning constant: of the profile's time, the least for which a call is timed. */
static const double least_share = 0.005;

/* The program's own job stands for this one, whatever its size. Other communicators are formed
 * where the nodes allow it. -1 where they do not. */
static int shape_for(struct sparse_tuning *tuning, const struct sparse_profile_entry *entry)
{
    if (!entry->ranks)
        return 0;
    for (int shape = 0; shape < tuning->shape_count; shape++)
        if (tuning->shapes[shape].ranks == entry->ranks &&
            tuning->shapes[shape].nodes == entry->nodes)
            return shape;
    int size = entry->ranks / entry->nodes;
    if (entry->ranks < 2 || entry->ranks % entry->nodes || entry->nodes > tuning->shapes[0].nodes ||
        tuning->shape_count == SPARSE_SHAPES)
        return -1;
    for (int node = 0; node < entry->nodes; node++)
        if (sparse_node_size(&tuning->shapes[0], node) < size)
            return -1;
    uint32_t *ids = sparse_tool_zeroed(entry->ranks, sizeof *ids);
    for (int rank = 0; rank < entry->ranks; rank++)
        ids[rank] = rank / size;
    if (!sparse_layout_build(&tuning->shapes[tuning->shape_count], ids, entry->ranks, entry->nodes))
        sparse_tool_allocated(NULL);
    free(ids);
    return tuning->shape_count++;
}

/* NULL if there is no room for another. */
static struct sparse_case *case_for(struct sparse_tuning *tuning,
                                    const struct sparse_profile_entry *entry, int shape)
{
    struct sparse_range bytes = entry->bytes;
    if (sparse_has_trait(entry->collective, SPARSE_UNSIZED))
        bytes = (struct sparse_range){0, UINT64_MAX};
    SPARSE_FOR_CASES (tuned, tuning)
        if (tuned->collective == entry->collective && tuned->shape == shape &&
            tuned->bytes.max == bytes.max)
            return tuned;
    if (tuning->case_count == SPARSE_MOST_CASES)
        return NULL;
    return sparse_case_add(tuning, entry->collective, shape, bytes);
}

/* A size that is near one of the case's, or one too many, counts for the nearest. */
static void add_point(struct sparse_case *tuned, struct sparse_point more)
{
    struct sparse_point *nearest = NULL;
    double least = INFINITY;
    SPARSE_FOR_POINTS (point, tuned) {
        double distance = fabs(log2((point->bytes + 1.0) / (more.bytes + 1.0)));
        if (distance < least) {
            least = distance;
            nearest = point;
        }
    }
    if (nearest && (least < 0.5 || tuned->point_count == SPARSE_TUNED_SIZES)) {
        nearest->cost += more.cost;
        return;
    }
    int at = tuned->point_count++;
    for (; at > 0 && tuned->points[at - 1].bytes > more.bytes; at--)
        tuned->points[at] = tuned->points[at - 1];
    tuned->points[at] = more;
}

static void add_entry(struct sparse_tuning *tuning, const struct sparse_profile_entry *entry)
{
    int shape = shape_for(tuning, entry);
    struct sparse_case *tuned = shape < 0 ? NULL : case_for(tuning, entry, shape);
    if (!tuned) {
        tuning->unformed_seconds += shape < 0 ? entry->seconds : 0;
        return;
    }
    int ranks = tuning->shapes[shape].ranks;
    if (entry->mean_bytes >= 0) {
        size_t bytes = sparse_feasible_size(entry->collective, entry->mean_bytes, ranks);
        add_point(tuned, (struct sparse_point){.bytes = bytes,
                                               .cost = entry->seconds,
                                               .expected = entry->seconds / entry->calls});
        return;
    }
    size_t sizes[SPARSE_TUNED_SIZES];
    int count = sparse_usual_sizes(entry->collective, ranks, sizes);
    for (int i = 0; i < count; i++)
        add_point(tuned, (struct sparse_point){.bytes = sizes[i], .cost = entry->seconds / count});
}

/* A rule names one size of a communicator, and so may match calls for which it was not timed. */
static void rule_out_shared_levels(const struct sparse_tuning *tuning, struct sparse_case *tuned)
{
    SPARSE_FOR_CASES (other, tuning) {
        if (other == tuned || other->collective != tuned->collective ||
            other->bytes.max != tuned->bytes.max)
            continue;
        for (int level = 0; level < SPARSE_LEVELS; level++) {
            struct sparse_range ours = sparse_rule_size(&tuning->shapes[tuned->shape], level),
                                theirs = sparse_rule_size(&tuning->shapes[other->shape], level);
            if (ours.min <= theirs.max && theirs.min <= ours.max)
                tuned->levels &= ~SPARSE_BIT(level);
        }
    }
}

static int by_collective(const void *left, const void *right)
{
    const struct sparse_case *a = left, *b = right;
    if (a->collective != b->collective)
        return (int)a->collective - (int)b->collective;
    if (a->shape != b->shape)
        return a->shape - b->shape;
    return (a->bytes.max > b->bytes.max) - (a->bytes.max < b->bytes.max);
}

void sparse_tuning_add_profile(struct sparse_tuning *tuning, const struct sparse_profile *profile)
{
    double seconds = 0;
    tuning->profile = profile;
    for (int i = 0; i < profile->count; i++)
        seconds += profile->entries[i].seconds;
    for (int i = 0; i < profile->count; i++)
        if (i == 0 || profile->entries[i].seconds >= least_share * seconds)
            add_entry(tuning, &profile->entries[i]);
    qsort(tuning->cases, tuning->case_count, sizeof *tuning->cases, by_collective);
    SPARSE_FOR_CASES (tuned, tuning)
        rule_out_shared_levels(tuning, tuned);
}
