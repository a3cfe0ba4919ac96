/* The findings as a rules file. */
#include "tools/tuner/output.h"

#include <stdlib.h>
#include <string.h>

static void print_rule(const struct sparse_tuning *tuning, const struct sparse_case *tuned,
                       enum sparse_level level, struct sparse_range bytes, const char *choice,
                       FILE *out)
{
    fprintf(out, "%-20s %-10s ", sparse_collectives[tuned->collective].name,
            sparse_level_names[level]);
    sparse_range_print(sparse_rule_size(&tuning->shapes[tuned->shape], level), false, out);
    fputs("  ", out);
    sparse_range_print(bytes, true, out);
    fprintf(out, "  %s\n", choice);
}

static void print_evidence(const struct sparse_case *tuned, FILE *out)
{
    SPARSE_FOR_POINTS (point, tuned) {
        fputs("# at ", out);
        sparse_print_size(point->bytes, out);
        fprintf(out, ": %.2f us, from %.2f us\n", 1e6 * point->seconds[SPARSE_AFTER],
                1e6 * point->seconds[SPARSE_FITTED]);
    }
}

static bool shares_rules(const struct sparse_case *a, const struct sparse_case *b)
{
    return b->finding == SPARSE_IMPROVED && a->collective == b->collective &&
           a->shape == b->shape && a->bytes.max + 1 == b->bytes.min &&
           memcmp(&a->best, &b->best, sizeof a->best) == 0;
}

static void print_heading(const struct sparse_tuning *tuning, FILE *out)
{
    fprintf(out,
            "# Written by ompi-sparse-tune " PACKAGE_VERSION
            " for ranks=%d nodes=%d overlay=%s%s.\n",
            tuning->shapes[0].ranks, tuning->shapes[0].nodes, sparse_overlay_names[tuning->overlay],
            tuning->reproducible ? " reproducible" : "");
    char *summary = sparse_printed(sparse_print_summary, tuning);
    for (char *rest = summary; *rest;)
        fprintf(out, "# %s\n", strsep(&rest, "\n"));
    free(summary);
    fputs("# A rule is: collective, level, size, bytes, choice.\n", out);
}

static void print_suggestions(const struct sparse_tuning *tuning, FILE *out)
{
    const char *heading = "\n# Where the previous module is faster. Remove a rule's # to use it.\n";
    SPARSE_FOR_CASES (tuned, tuning) {
        if (!sparse_suggests_stock(tuned))
            continue;
        fprintf(out, "%s#", heading);
        print_rule(tuning, tuned, SPARSE_GLOBAL, tuned->bytes, "previous", out);
        heading = "";
    }
}

void sparse_print_tuned_rules(const struct sparse_tuning *tuning, FILE *out)
{
    const struct sparse_case *end = tuning->cases + tuning->case_count;
    print_heading(tuning, out);
    if (tuning->network.latency) {
        fprintf(out, "\n%snetwork ", tuning->doubt ? "#" : "");
        sparse_network_print(&tuning->network, out);
        fputc('\n', out);
    }
    print_suggestions(tuning, out);
    SPARSE_FOR_CASES (tuned, tuning) {
        if (tuned->finding != SPARSE_IMPROVED)
            continue;
        struct sparse_range bytes = tuned->bytes;
        fputc('\n', out);
        print_evidence(tuned, out);
        while (tuned + 1 < end && shares_rules(tuned, tuned + 1))
            print_evidence(++tuned, out);
        bytes.max = tuned->bytes.max;
        if (tuned->unbounded && tuning->shapes[tuned->shape].nodes > 1)
            fputs("# This choice may open more connections between the nodes.\n", out);
        for (int level = 0; level < SPARSE_LEVELS; level++)
            if (tuned->best.choice[level][0])
                print_rule(tuning, tuned, level, bytes, tuned->best.choice[level], out);
    }
    fputs("\ninclude default\n", out);
}
