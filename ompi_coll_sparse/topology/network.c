#include "topology/network.h"

#include <inttypes.h>

#define MICROSECONDS 1e-6
#define GBIT (1e9 / 8)

const struct sparse_network sparse_tcp_network = {22 * MICROSECONDS, 5 * MICROSECONDS, 16 * GBIT,
                                                  3.5 * GBIT, 63 << 10};
const struct sparse_network sparse_fabric_network = {1.5 * MICROSECONDS, 0.3 * MICROSECONDS,
                                                     100 * GBIT, 80 * GBIT, 0};

static const struct sparse_network ethernet = {20 * MICROSECONDS, 3 * MICROSECONDS, 10 * GBIT,
                                               10 * GBIT, 63 << 10};
static const struct sparse_network cloud = {25 * MICROSECONDS, 3 * MICROSECONDS, 25 * GBIT,
                                            5 * GBIT, 63 << 10};

static const struct {
    const char *name;
    const struct sparse_network *network;
} named[] = {{"ethernet", &ethernet}, {"cloud", &cloud}, {"fabric", &sparse_fabric_network}};
enum { NAMES = sizeof named / sizeof *named };

/* A figure is a whole number of steps, each a thousandth of the first unit, so that all spellings
 * of it give the same bits. Each unit is 1,000 of the one before. */
enum { STEPS_IN_UNIT = 1000, MOST_UNITS = 4 };
static const struct scale {
    const char *units[MOST_UNITS + 1];
    double steps_in_one; /* of a second, or of a byte a second */
    double most_steps;
} times = {{"ns", "us", "ms", "s"}, 1e12, 1e12}, rates = {{"mbit", "gbit", "tbit"}, 8e-3, 1e11};

static const struct figure {
    const char *name;
    size_t offset;
    const struct scale *scale;
} figures[] = {{"latency=", offsetof(struct sparse_network, latency), &times},
               {"overhead=", offsetof(struct sparse_network, overhead), &times},
               {"bandwidth=", offsetof(struct sparse_network, bandwidth), &rates},
               {"connection=", offsetof(struct sparse_network, connection), &rates}};
enum { FIGURES = sizeof figures / sizeof *figures };

static double get(const struct sparse_network *network, const struct figure *figure)
{
    return *(const double *)((const char *)network + figure->offset);
}

static void set(struct sparse_network *network, const struct figure *figure, double value)
{
    *(double *)((char *)network + figure->offset) = value;
}

/* This and the next avoid strncasecmp and strtod, which follow the application's locale. */
static bool skip(const char **at, const char *word)
{
    size_t length = 0;
    for (; word[length]; length++) {
        char letter = (*at)[length];
        if ((letter >= 'A' && letter <= 'Z' ? letter - 'A' + 'a' : letter) != word[length])
            return false;
    }
    *at += length;
    return true;
}

/* 0 where there is no number. */
static double read_decimal(const char **at)
{
    double digits = 0, divisor = 1;
    for (; **at >= '0' && **at <= '9'; ++*at)
        digits = 10 * digits + (**at - '0');
    for (bool point = skip(at, "."); point && **at >= '0' && **at <= '9'; ++*at) {
        digits = 10 * digits + (**at - '0');
        divisor *= 10;
    }
    return digits / divisor;
}

static bool read_amount(const char **at, const struct scale *scale, double *amount)
{
    double steps = read_decimal(at) * STEPS_IN_UNIT;
    const char *const *unit = scale->units;
    for (; *unit && !skip(at, *unit); unit++)
        steps *= 1000;
    steps += 0.5;
    if (!*unit || !(steps >= STEPS_IN_UNIT && steps < scale->most_steps + 1))
        return false;
    *amount = (double)(uint64_t)steps / scale->steps_in_one;
    return true;
}

static bool read_figure(const char **at, struct sparse_network *given)
{
    const struct figure *figure = figures;
    while (figure < figures + FIGURES && !skip(at, figure->name))
        figure++;
    double amount;
    if (figure == figures + FIGURES || get(given, figure) != 0 ||
        !read_amount(at, figure->scale, &amount))
        return false;
    set(given, figure, amount);
    return true;
}

bool sparse_network_parse(const char *text, struct sparse_network *network)
{
    struct sparse_network given = {0};
    int name = 0;
    while (name < NAMES && !skip(&text, named[name].name))
        name++;
    for (bool more = name == NAMES || skip(&text, ","); more; more = skip(&text, ","))
        if (!read_figure(&text, &given))
            return false;
    if (*text)
        return false;
    if (name < NAMES) {
        sparse_network_override(network, named[name].network);
        network->eager = named[name].network->eager;
    }
    sparse_network_override(network, &given);
    return true;
}

static uint64_t steps_of(const struct sparse_network *network, const struct figure *figure)
{
    double steps = get(network, figure) * figure->scale->steps_in_one + 0.5;
    return (uint64_t)steps;
}

void sparse_network_override(struct sparse_network *network, const struct sparse_network *given)
{
    for (const struct figure *figure = figures; figure < figures + FIGURES; figure++)
        if (get(given, figure) != 0)
            set(network, figure, (double)steps_of(given, figure) / figure->scale->steps_in_one);
}

static void print_amount(uint64_t steps, const struct scale *scale, FILE *out)
{
    const char *const *unit = scale->units;
    uint64_t place = STEPS_IN_UNIT;
    for (; unit[1] && steps >= 1000 * place; unit++)
        place *= 1000;
    fprintf(out, "%" PRIu64 "%s", steps / place, steps % place ? "." : "");
    for (steps %= place; steps > 0; steps %= place) {
        place /= 10;
        fprintf(out, "%" PRIu64, steps / place);
    }
    fputs(*unit, out);
}

static bool same_figures(const struct sparse_network *a, const struct sparse_network *b)
{
    for (const struct figure *figure = figures; figure < figures + FIGURES; figure++)
        if (steps_of(a, figure) != steps_of(b, figure))
            return false;
    return true;
}

void sparse_network_print(const struct sparse_network *given, FILE *out)
{
    for (int name = 0; name < NAMES; name++) {
        if (same_figures(given, named[name].network)) {
            fputs(named[name].name, out);
            return;
        }
    }
    const char *comma = "";
    for (const struct figure *figure = figures; figure < figures + FIGURES; figure++) {
        if (get(given, figure) != 0) {
            fprintf(out, "%s%s", comma, figure->name);
            print_amount(steps_of(given, figure), figure->scale, out);
            comma = ",";
        }
    }
}
