/* The findings in a few lines. */
#include "tools/commands.h"
#include "tools/tuner/output.h"

char *sparse_printed(void (*print)(const struct sparse_tuning *, FILE *),
                     const struct sparse_tuning *tuning)
{
    char *text = NULL;
    size_t length;
    FILE *out = sparse_tool_allocated(open_memstream(&text, &length));
    print(tuning, out);
    fclose(out);
    return sparse_tool_allocated(text);
}

void sparse_print_time(double seconds, FILE *out)
{
    if (seconds < 0.9995e-3)
        fprintf(out, "%.3g us", seconds * 1e6);
    else if (seconds < 0.9995)
        fprintf(out, "%.3g ms", seconds * 1e3);
    else
        fprintf(out, "%.3g s", seconds);
}

static void print_layout(int ranks, int nodes, FILE *out)
{
    fprintf(out, "%d ranks", ranks);
    if (nodes)
        fprintf(out, " on %d node%s", nodes, nodes == 1 ? "" : "s");
}

void sparse_print_call(const struct sparse_tuning *tuning, const struct sparse_case *tuned,
                       FILE *out)
{
    fputs(sparse_collectives[tuned->collective].name, out);
    if (tuned->shape) {
        fputs(" of ", out);
        print_layout(tuning->shapes[tuned->shape].ranks, tuning->shapes[tuned->shape].nodes, out);
    }
}

/* Begins a line of a list. */
static void print_point(const struct sparse_tuning *tuning, const struct sparse_case *tuned,
                        const struct sparse_point *point, FILE *out)
{
    fputs("  ", out);
    sparse_print_call(tuning, tuned, out);
    if (point->bytes) {
        fputs(" at ", out);
        sparse_print_size(point->bytes, out);
    }
    fputs(": ", out);
}

static void print_network(const struct sparse_tuning *tuning, FILE *out)
{
    if (!tuning->network.latency)
        return;
    fputs("Network: ", out);
    sparse_network_print(&tuning->network, out);
    fputc('\n', out);
    if (tuning->doubt)
        fprintf(out, "The network line is only a comment in the file: %s.\n", tuning->doubt);
    else if (tuning->network_is_set)
        fputs("coll_sparse_network is set, and overrides the file's network line.\n", out);
}

static void print_cases(const struct sparse_tuning *tuning, FILE *out)
{
    int found[SPARSE_IMPROVED + 1] = {0}, cut_short = 0;
    SPARSE_FOR_CASES (tuned, tuning) {
        found[tuned->finding]++;
        cut_short += tuned->cut_short;
    }
    fprintf(out, "Cases: %d improved, %d kept", found[SPARSE_IMPROVED], found[SPARSE_UNCHANGED]);
    if (found[SPARSE_NO_TIME] || cut_short)
        fprintf(out, "; for lack of --time, %d not tried and %d tried in part",
                found[SPARSE_NO_TIME], cut_short);
    fprintf(out, ".\nSpeed with the file: %.2f times that without it",
            sparse_speedup(tuning, SPARSE_AFTER, SPARSE_BEFORE));
    if (sparse_tuned_network(tuning))
        fprintf(out, "; %.2f from the network line alone",
                sparse_speedup(tuning, SPARSE_FITTED, SPARSE_BEFORE));
    fputs(".\n", out);
}

static void print_stock_wins(const struct sparse_tuning *tuning, const struct sparse_case *tuned,
                             FILE *out)
{
    SPARSE_FOR_POINTS (point, tuned) {
        if (!point->stock_lead)
            continue;
        print_point(tuning, tuned, point, out);
        sparse_print_time(point->seconds[SPARSE_STOCK], out);
        fputs(" against ", out);
        sparse_print_time(point->stock_lead * point->seconds[SPARSE_STOCK], out);
        fprintf(out, ", %.1f times as fast%s\n", point->stock_lead,
                tuned->unbounded ? "; the file has a rule for that" : "");
    }
}

static void print_stock(const struct sparse_tuning *tuning, FILE *out)
{
    int timed = 0, untimed = 0, wins = 0;
    bool has_comments = false;
    SPARSE_FOR_CASES (tuned, tuning) {
        has_comments = has_comments || sparse_suggests_stock(tuned);
        SPARSE_FOR_POINTS (point, tuned) {
            timed += point->seconds[SPARSE_STOCK] > 0;
            untimed += point->seconds[SPARSE_BEFORE] && !point->seconds[SPARSE_STOCK];
            wins += point->stock_lead > 0;
        }
    }
    if (!timed) {
        fputs("The previous module has not been timed.\n", out);
        return;
    }
    fprintf(out, "Speed with the file: %.2f times that of the previous module",
            sparse_speedup(tuning, SPARSE_AFTER, SPARSE_STOCK));
    if (untimed)
        fprintf(out, "; for lack of --time, %d calls not compared", untimed);
    if (wins)
        fprintf(out, ".\nThe previous module is faster in %d of %d calls:\n", wins, timed);
    else
        fprintf(out, ".\nThe previous module is faster in none of %d calls.\n", timed);
    SPARSE_FOR_CASES (tuned, tuning)
        print_stock_wins(tuning, tuned, out);
    if (has_comments)
        fputs("The file has rules that hand calls to it, as comments; see --components.\n", out);
}

/* Of the profile's seconds. Negative where the file slows the calls. */
static double saving(const struct sparse_point *point, enum sparse_timing timing)
{
    const double *seconds = point->seconds;
    return seconds[timing] ? point->cost * (1 - seconds[timing] / seconds[SPARSE_BEFORE]) : 0;
}

static void print_saving(const char *label, const struct sparse_profile *profile, double seconds,
                         FILE *out)
{
    fprintf(out, "%s: %.1f%% of the time in collectives", label,
            100 * seconds / profile->collective_seconds);
    if (profile->run_seconds)
        fprintf(out, ", %.1f%% of the run", 100 * seconds / profile->run_seconds);
    fputs(".\n", out);
}

static void print_gain(const struct sparse_tuning *tuning, FILE *out)
{
    const struct sparse_profile *profile = tuning->profile;
    const struct sparse_layout *job = &tuning->shapes[0];
    double saved = 0, saved_with_stock = 0, percent = 100 / profile->collective_seconds;
    fputs("Shares of the program's time in collectives:\n", out);
    SPARSE_FOR_CASES (tuned, tuning) {
        SPARSE_FOR_POINTS (point, tuned) {
            print_point(tuning, tuned, point, out);
            fprintf(out, "%.1f%%, ", percent * point->cost);
            if (point->seconds[SPARSE_BEFORE])
                fprintf(out, "to become %.1f%%\n",
                        percent * (point->cost - saving(point, SPARSE_AFTER)));
            else
                fputs("not timed for lack of --time\n", out);
            saved += saving(point, SPARSE_AFTER);
            saved_with_stock +=
                saving(point, sparse_suggests_stock(tuned) ? SPARSE_STOCK : SPARSE_AFTER);
        }
    }
    if (tuning->unformed_seconds)
        fprintf(out, "  communicators that this job cannot form: %.1f%%, not timed\n",
                percent * tuning->unformed_seconds);
    print_saving("Gain to expect", profile, saved, out);
    if (saved_with_stock > saved)
        print_saving("With the rules for the previous module", profile, saved_with_stock, out);
    if ((profile->ranks && profile->ranks != job->ranks) ||
        (profile->nodes && profile->nodes != job->nodes)) {
        fputs("That is for ", out);
        print_layout(job->ranks, job->nodes, out);
        fputs(", as here. The report is of ", out);
        print_layout(profile->ranks, profile->nodes, out);
        fputs(".\n", out);
    }
}

void sparse_print_summary(const struct sparse_tuning *tuning, FILE *out)
{
    print_network(tuning, out);
    if (tuning->case_count) {
        print_cases(tuning, out);
        print_stock(tuning, out);
    }
    if (tuning->profile)
        print_gain(tuning, out);
}
