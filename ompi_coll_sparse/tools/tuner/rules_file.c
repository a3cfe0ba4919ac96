/* The findings as a rules file. */
#include "tools/tuner/tuning.h"

#include <string.h>

void sparse_print_summary(const struct sparse_tuning *tuning, FILE *out)
{
    int found[SPARSE_IMPROVED + 1] = {0}, cut_short = 0;
    for (int i = 0; i < tuning->case_count; i++) {
        found[tuning->cases[i].finding]++;
        cut_short += tuning->cases[i].cut_short;
    }
    fprintf(out, "Cases: %d improved, %d kept", found[SPARSE_IMPROVED], found[SPARSE_UNCHANGED]);
    if (found[SPARSE_NO_TIME] || cut_short)
        fprintf(out, "; for lack of --time, %d not tried and %d tried in part",
                found[SPARSE_NO_TIME], cut_short);
    fputs(".\n", out);
}

static void print_rule(const struct sparse_layout *layout, const struct sparse_case *tuned,
                       enum sparse_level level, struct sparse_range bytes, FILE *out)
{
    struct sparse_range sizes[SPARSE_LEVELS] = {
        [SPARSE_GLOBAL] = {layout->ranks, layout->ranks},
        [SPARSE_INTRA_NODE] = {layout->sizes[0], layout->largest_node},
        [SPARSE_INTER_NODE] = {layout->nodes, layout->nodes}};
    fprintf(out, "%-20s %-10s ", sparse_collectives[tuned->collective].name,
            sparse_level_names[level]);
    sparse_range_print(sizes[level], false, out);
    fputs("  ", out);
    sparse_range_print(bytes, true, out);
    fprintf(out, "  %s\n", tuned->best.choice[level]);
}

static void print_evidence(const struct sparse_case *tuned, FILE *out)
{
    for (const struct sparse_point *point = tuned->points;
         point < tuned->points + tuned->point_count; point++) {
        fputs("# at ", out);
        sparse_print_size(point->bytes, out);
        fprintf(out, ": %.2f us, from %.2f us\n", 1e6 * point->after, 1e6 * point->before);
    }
}

static bool shares_rules(const struct sparse_case *a, const struct sparse_case *b)
{
    return b->finding == SPARSE_IMPROVED && a->collective == b->collective &&
           memcmp(&a->best, &b->best, sizeof a->best) == 0;
}

void sparse_print_tuned_rules(const struct sparse_tuning *tuning, FILE *out)
{
    const struct sparse_layout *layout = &tuning->layout;
    const struct sparse_case *end = tuning->cases + tuning->case_count;
    fprintf(out,
            "# Written by ompi-sparse-tune " PACKAGE_VERSION
            " for ranks=%d nodes=%d overlay=%s%s.\n# ",
            layout->ranks, layout->nodes, sparse_overlay_names[tuning->overlay],
            tuning->reproducible ? " reproducible" : "");
    sparse_print_summary(tuning, out);
    fputs("# A rule is: collective, level, size, bytes, choice.\n", out);
    for (const struct sparse_case *tuned = tuning->cases; tuned < end; tuned++) {
        if (tuned->finding != SPARSE_IMPROVED)
            continue;
        struct sparse_range bytes = tuned->bytes;
        fputc('\n', out);
        print_evidence(tuned, out);
        while (tuned + 1 < end && shares_rules(tuned, tuned + 1))
            print_evidence(++tuned, out);
        bytes.max = tuned->bytes.max;
        if (tuned->best.choice[SPARSE_GLOBAL][0] && layout->nodes > 1)
            fputs("# This choice opens more connections between the nodes.\n", out);
        for (int level = 0; level < SPARSE_LEVELS; level++)
            if (tuned->best.choice[level][0])
                print_rule(layout, tuned, level, bytes, out);
    }
    fputs("\ninclude default\n", out);
}
