/* The findings as one web page, with no scripts and nothing to fetch. */
#include "tools/commands.h"
#include "tools/tuner/tuning.h"

#include <math.h>
#include <stdlib.h>

enum { WIDTH = 340, HEIGHT = 200, LEFT = 58, RIGHT = 318, TOP = 12, BOTTOM = 172 };

static const char head[] =
    "<!DOCTYPE html>\n<html lang=\"en\"><head><meta charset=\"utf-8\">\n"
    "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
    "<title>coll/sparse tuning</title>\n<style>\n"
    "body{font:15px/1.5 system-ui,sans-serif;color:#222;background:#fff;max-width:72em;"
    "margin:2em auto;padding:0 1em}\n"
    "main{display:grid;grid-template-columns:repeat(auto-fill,minmax(300px,1fr));gap:1.5em}\n"
    "figure{margin:0}small{color:#666}pre{background:#f4f4f4;padding:1em;overflow-x:auto}\n"
    "text{font-size:11px;fill:#555}line{stroke:#e2e2e2}polyline{fill:none;stroke-width:2}\n"
    ".before{stroke:#c2570c;fill:#c2570c;color:#c2570c}.before polyline{stroke-dasharray:5 4}\n"
    ".after{stroke:#1d5fbf;fill:#1d5fbf;color:#1d5fbf}\n"
    "</style></head><body>\n<h1>coll/sparse tuning</h1>\n";

struct plot {
    struct sparse_point points[SPARSE_TUNED_SIZES];
    int count;
    int lowest, highest; /* powers of ten, in seconds */
};

static void print_escaped(const char *text, FILE *out)
{
    for (; *text; text++)
        if (*text == '<' || *text == '>' || *text == '&' || *text == '"')
            fprintf(out, "&#%d;", *text);
        else
            fputc(*text, out);
}

static void print_time(double seconds, FILE *out)
{
    if (seconds < 0.9995e-3)
        fprintf(out, "%.3g µs", seconds * 1e6);
    else if (seconds < 0.9995)
        fprintf(out, "%.3g ms", seconds * 1e3);
    else
        fprintf(out, "%.3g s", seconds);
}

static struct plot plot_of(const struct sparse_tuning *tuning, enum sparse_collective collective)
{
    struct plot plot = {0};
    double least = INFINITY, most = 0;
    for (const struct sparse_case *tuned = tuning->cases;
         tuned < tuning->cases + tuning->case_count; tuned++) {
        for (int i = 0; tuned->collective == collective && i < tuned->point_count; i++) {
            struct sparse_point point = tuned->points[i];
            if (!point.before)
                continue;
            point.after = tuned->finding == SPARSE_IMPROVED ? point.after : point.before;
            plot.points[plot.count++] = point;
            least = fmin(least, fmin(point.before, point.after));
            most = fmax(most, fmax(point.before, point.after));
        }
    }
    if (plot.count) {
        plot.lowest = (int)floor(log10(least));
        plot.highest = (int)floor(log10(most)) + 1;
    }
    return plot;
}

static double x_of(const struct plot *plot, int index)
{
    if (plot->count == 1)
        return (LEFT + RIGHT) / 2.0;
    double first = plot->points[0].bytes, last = plot->points[plot->count - 1].bytes;
    return LEFT + (RIGHT - LEFT) * log(plot->points[index].bytes / first) / log(last / first);
}

static double y_of(const struct plot *plot, double seconds)
{
    return BOTTOM -
           (BOTTOM - TOP) * (log10(seconds) - plot->lowest) / (plot->highest - plot->lowest);
}

static void print_axes(const struct plot *plot, FILE *out)
{
    for (int power = plot->lowest; power <= plot->highest; power++) {
        double y = y_of(plot, pow(10, power));
        fprintf(out, "<line x1=\"%d\" x2=\"%d\" y1=\"%.1f\" y2=\"%.1f\"/>", LEFT, RIGHT, y, y);
        fprintf(out, "<text x=\"%d\" y=\"%.1f\" text-anchor=\"end\">", LEFT - 8, y + 4);
        print_time(pow(10, power), out);
        fputs("</text>\n", out);
    }
    for (int i = 0; i < plot->count; i++) {
        fprintf(out, "<text x=\"%.1f\" y=\"%d\" text-anchor=\"middle\">", x_of(plot, i),
                BOTTOM + 18);
        sparse_print_size(plot->points[i].bytes, out);
        fputs("</text>\n", out);
    }
}

static void print_curve(const struct plot *plot, bool after, FILE *out)
{
    const char *name = after ? "after" : "before";
    double seconds[SPARSE_TUNED_SIZES];
    fprintf(out, "<g class=\"%s\"><polyline points=\"", name);
    for (int i = 0; i < plot->count; i++) {
        seconds[i] = after ? plot->points[i].after : plot->points[i].before;
        fprintf(out, "%.1f,%.1f ", x_of(plot, i), y_of(plot, seconds[i]));
    }
    fputs("\"/>\n", out);
    for (int i = 0; i < plot->count; i++) {
        fprintf(out, "<circle cx=\"%.1f\" cy=\"%.1f\" r=\"%d\"><title>%s: ", x_of(plot, i),
                y_of(plot, seconds[i]), after ? 2 : 3, name);
        print_time(seconds[i], out);
        fputs("</title></circle>\n", out);
    }
    fputs("</g>\n", out);
}

static void print_figure(const struct plot *plot, enum sparse_collective collective, FILE *out)
{
    const char *name = sparse_collectives[collective].name;
    double gain = 1;
    for (int i = 0; i < plot->count; i++)
        gain = fmax(gain, plot->points[i].before / plot->points[i].after);
    fprintf(out, "<figure><figcaption><b>%s</b> <small>", name);
    if (gain > 1)
        fprintf(out, "up to %.2f× as fast", gain);
    else
        fputs("unchanged", out);
    fprintf(out,
            "%s</small></figcaption>\n"
            "<svg viewBox=\"0 0 %d %d\" role=\"img\" aria-label=\"Latency of %s\">\n",
            sparse_counts_blocks(collective) ? "; size of a block" : "", WIDTH, HEIGHT, name);
    print_axes(plot, out);
    print_curve(plot, false, out);
    print_curve(plot, true, out);
    fputs("</svg></figure>\n", out);
}

void sparse_print_report(const struct sparse_tuning *tuning, const char *rules_path, FILE *out)
{
    fprintf(out, "%s<p>Ranks: %d. Nodes: %d. Overlay: %s. ", head, tuning->layout.ranks,
            tuning->layout.nodes, sparse_overlay_names[tuning->overlay]);
    sparse_print_summary(tuning, out);
    fputs("</p>\n<p>The time of a call against its size in bytes, on logarithmic scales: "
          "<b class=\"before\">before (dashed)</b> and <b class=\"after\">after (solid)</b>. "
          "Where the defaults are kept, the two are one measurement.</p>\n<main>\n",
          out);
    for (int collective = 0; collective < SPARSE_COLLECTIVES; collective++) {
        struct plot plot = plot_of(tuning, collective);
        if (plot.count)
            print_figure(&plot, collective, out);
    }
    char *rules = NULL;
    size_t length;
    FILE *text = sparse_tool_allocated(open_memstream(&rules, &length));
    sparse_print_tuned_rules(tuning, text);
    fclose(text);
    fputs("</main>\n<h2>", out);
    print_escaped(rules_path, out);
    fputs("</h2>\n<pre>", out);
    print_escaped(sparse_tool_allocated(rules), out);
    fputs("</pre>\n</body></html>\n", out);
    free(rules);
}
