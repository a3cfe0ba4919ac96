/* The findings as one web page, with no scripts and nothing to fetch. */
#include "tools/tuner/output.h"

#include <math.h>
#include <stdlib.h>

enum { WIDTH = 340, HEIGHT = 200, LEFT = 58, RIGHT = 318, TOP = 12, BOTTOM = 172 };
enum { LABEL_WIDTH = 30 };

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
    ".previous{stroke:#555;fill:#555;color:#555}.previous polyline{stroke-dasharray:1 3}\n"
    "</style></head><body>\n<h1>coll/sparse tuning</h1>\n";

struct plot {
    struct sparse_point points[SPARSE_MOST_CASES];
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

/* Of the cases from `first` on that have its collective and shape. Returns the next case. */
static const struct sparse_case *gather(struct plot *plot, const struct sparse_case *first,
                                        const struct sparse_case *end)
{
    double least = INFINITY, most = 0;
    const struct sparse_case *tuned = first;
    plot->count = 0;
    for (; tuned < end && tuned->collective == first->collective && tuned->shape == first->shape;
         tuned++) {
        SPARSE_FOR_POINTS (point, tuned) {
            if (point->seconds[SPARSE_BEFORE])
                plot->points[plot->count++] = *point;
            for (int timing = 0; timing < SPARSE_TIMINGS; timing++) {
                least = point->seconds[timing] ? fmin(least, point->seconds[timing]) : least;
                most = fmax(most, point->seconds[timing]);
            }
        }
    }
    if (plot->count) {
        plot->lowest = (int)floor(log10(least));
        plot->highest = (int)floor(log10(most)) + 1;
    }
    return tuned;
}

static double x_of(const struct plot *plot, int index)
{
    double first = plot->points[0].bytes, last = plot->points[plot->count - 1].bytes;
    if (first == last)
        return (LEFT + RIGHT) / 2.0;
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
        sparse_print_time(pow(10, power), out);
        fputs("</text>\n", out);
    }
    double free_from = 0;
    for (int i = 0; i < plot->count; i++) {
        double x = x_of(plot, i);
        if (x < free_from)
            continue;
        free_from = x + LABEL_WIDTH;
        fprintf(out, "<text x=\"%.1f\" y=\"%d\" text-anchor=\"middle\">", x, BOTTOM + 18);
        sparse_print_size(plot->points[i].bytes, out);
        fputs("</text>\n", out);
    }
}

static void print_curve(const struct plot *plot, enum sparse_timing timing, const char *name,
                        FILE *out)
{
    fprintf(out, "<g class=\"%s\"><polyline points=\"", name);
    for (int i = 0; i < plot->count; i++)
        if (plot->points[i].seconds[timing])
            fprintf(out, "%.1f,%.1f ", x_of(plot, i), y_of(plot, plot->points[i].seconds[timing]));
    fputs("\"/>\n", out);
    for (int i = 0; i < plot->count; i++) {
        double seconds = plot->points[i].seconds[timing];
        if (!seconds)
            continue;
        fprintf(out, "<circle cx=\"%.1f\" cy=\"%.1f\" r=\"%d\"><title>%s: ", x_of(plot, i),
                y_of(plot, seconds), timing == SPARSE_AFTER ? 2 : 3, name);
        sparse_print_time(seconds, out);
        fputs("</title></circle>\n", out);
    }
    fputs("</g>\n", out);
}

static void print_caption(const struct plot *plot, FILE *out)
{
    double gain = 1, loss = 1, lead = 0;
    for (const struct sparse_point *point = plot->points; point < plot->points + plot->count;
         point++) {
        gain = fmax(gain, point->seconds[SPARSE_BEFORE] / point->seconds[SPARSE_AFTER]);
        loss = fmax(loss, point->seconds[SPARSE_AFTER] / point->seconds[SPARSE_BEFORE]);
        lead = fmax(lead, point->stock_lead);
    }
    if (gain > 1)
        fprintf(out, "up to %.2f× as fast%s", gain, loss > 1 ? ", and " : "");
    if (loss > 1)
        fprintf(out, "up to %.2f× as slow", loss);
    if (gain == 1 && loss == 1)
        fputs("unchanged", out);
    if (lead)
        fprintf(out, "; <b>the previous module is up to %.1f× as fast</b>", lead);
}

static void print_figure(const struct plot *plot, const struct sparse_tuning *tuning,
                         const struct sparse_case *first, FILE *out)
{
    fputs("<figure><figcaption><b>", out);
    sparse_print_call(tuning, first, out);
    fputs("</b> <small>", out);
    print_caption(plot, out);
    fprintf(out,
            "%s</small></figcaption>\n"
            "<svg viewBox=\"0 0 %d %d\" role=\"img\" aria-label=\"Latency of %s\">\n",
            sparse_counts_blocks(first->collective) ? "; size of a block" : "", WIDTH, HEIGHT,
            sparse_collectives[first->collective].name);
    print_axes(plot, out);
    print_curve(plot, SPARSE_STOCK, "previous", out);
    print_curve(plot, SPARSE_BEFORE, "before", out);
    print_curve(plot, SPARSE_AFTER, "after", out);
    fputs("</svg></figure>\n", out);
}

/* Frees the text. */
static void print_block(char *text, FILE *out)
{
    fputs("<pre>", out);
    print_escaped(text, out);
    fputs("</pre>\n", out);
    free(text);
}

void sparse_print_report(const struct sparse_tuning *tuning, const char *rules_path, FILE *out)
{
    fprintf(out, "%s<p>Ranks: %d. Nodes: %d. Overlay: %s.</p>\n", head, tuning->shapes[0].ranks,
            tuning->shapes[0].nodes, sparse_overlay_names[tuning->overlay]);
    print_block(sparse_printed(sparse_print_summary, tuning), out);
    if (tuning->case_count)
        fputs("<p>The time of a call against its size in bytes, on logarithmic scales: "
              "<b class=\"before\">before (dashed)</b>, <b class=\"after\">after (solid)</b>, and "
              "<b class=\"previous\">the previous module (dotted)</b>, which would run without "
              "coll/sparse.</p>\n",
              out);
    fputs("<main>\n", out);
    const struct sparse_case *end = tuning->cases + tuning->case_count;
    for (const struct sparse_case *first = tuning->cases, *next; first < end; first = next) {
        struct plot plot;
        next = gather(&plot, first, end);
        if (plot.count)
            print_figure(&plot, tuning, first, out);
    }
    fputs("</main>\n<h2>", out);
    print_escaped(rules_path, out);
    fputs("</h2>\n", out);
    print_block(sparse_printed(sparse_print_tuned_rules, tuning), out);
    fputs("</body></html>\n", out);
}
