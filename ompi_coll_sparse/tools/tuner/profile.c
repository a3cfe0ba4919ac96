/* A report's `size` lines are the profile. The first release wrote only `call` lines, which give
 * the mean size of each decision. Other lines and fields are passed over, such as the program's own
 * where the report went to standard error. */
#include "tools/tuner/profile.h"

#include "tools/commands.h"

#include <err.h>
#include <limits.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

static const double largest_number = 0x1p63;

struct line {
    const char *path, *text;
    int number;
};

struct list {
    struct sparse_profile_entry *entries;
    size_t count;
    double seconds; /* with the waiting, and of all collectives */
};

static const char *after(const char *text, const char *start)
{
    return strncmp(text, start, strlen(start)) == 0 ? text + strlen(start) : NULL;
}

/* Reads a number from 0 to `most` that ends at one of `ends`, and moves past that. */
static bool read_number(const char **at, const char *ends, double most, double *value)
{
    char *end;
    *value = strtod(*at, &end);
    bool read = end > *at && strchr(ends, *end) && *value >= 0 && *value <= most;
    *at = end + (*end != '\0');
    return read;
}

static const char *value_of(struct line line, const char *key)
{
    for (const char *at = line.text, *value; (at = strchr(at, ' ')); at++)
        if ((value = after(at + 1, key)) && *value == '=')
            return value + 1;
    errx(EXIT_FAILURE, "%s:%d: the line has no %s=", line.path, line.number, key);
}

static double field(struct line line, const char *key, double most)
{
    const char *at = value_of(line, key);
    double value;
    if (!read_number(&at, " \r\n", most, &value))
        errx(EXIT_FAILURE, "%s:%d: %s= takes a number from 0 to %g", line.path, line.number, key,
             most);
    return value;
}

static struct sparse_range range_field(struct line line, const char *key)
{
    const char *at = value_of(line, key);
    double low, high;
    if (!read_number(&at, "-", largest_number, &low) ||
        !read_number(&at, " \r\n", largest_number, &high) || low > high)
        errx(EXIT_FAILURE, "%s:%d: %s= takes a range such as 5-8", line.path, line.number, key);
    return (struct sparse_range){(uint64_t)low, (uint64_t)high};
}

/* The range of a `size` line that would hold it. */
static struct sparse_range range_around(double bytes)
{
    uint64_t high = bytes >= 0.5;
    while (high && (double)high < bytes)
        high *= 2;
    return (struct sparse_range){high ? high / 2 + 1 : 0, high};
}

/* -1 unless the line starts with the word and then a collective. */
static int collective_after(struct line line, const char *word)
{
    const char *name = after(line.text, word), *rest;
    for (int i = 0; name && i < SPARSE_DENSE_COLLECTIVES; i++)
        if ((rest = after(name, sparse_collectives[i].name)) && *rest == ' ')
            return i;
    return -1;
}

static bool are_alike(const struct sparse_profile_entry *a, const struct sparse_profile_entry *b)
{
    return a->collective == b->collective && a->ranks == b->ranks && a->nodes == b->nodes;
}

static void add(struct list *list, struct sparse_profile_entry more)
{
    if (more.calls < 1 || more.seconds <= 0)
        return;
    for (struct sparse_profile_entry *entry = list->entries; entry < list->entries + list->count;
         entry++) {
        if (are_alike(entry, &more) && entry->bytes.max == more.bytes.max) {
            entry->calls += more.calls;
            entry->mean_bytes += (more.mean_bytes - entry->mean_bytes) * more.calls / entry->calls;
            entry->seconds += more.seconds;
            return;
        }
    }
    list->entries = sparse_tool_resize(list->entries, list->count + 1, sizeof more);
    list->entries[list->count++] = more;
}

static void read_call(struct line line, enum sparse_collective collective, struct list *list)
{
    struct sparse_profile_entry entry = {collective, .calls = field(line, "calls", largest_number)};
    entry.mean_bytes = field(line, "bytes", largest_number) / fmax(entry.calls, 1);
    entry.seconds = field(line, "seconds", largest_number);
    entry.bytes = range_around(entry.mean_bytes);
    if (sparse_has_trait(collective, SPARSE_UNSIZED))
        entry.mean_bytes = -1;
    list->seconds += entry.seconds;
    add(list, entry);
}

static void read_size(struct line line, enum sparse_collective collective, struct list *list)
{
    struct sparse_profile_entry entry = {collective, .ranks = (int)field(line, "ranks", INT_MAX)};
    entry.nodes = (int)field(line, "nodes", entry.ranks);
    entry.bytes = range_field(line, "bytes");
    entry.mean_bytes = field(line, "mean", largest_number);
    entry.calls = field(line, "calls", largest_number);
    entry.seconds = field(line, "seconds", largest_number);
    list->seconds += entry.seconds;
    entry.seconds -= field(line, "waiting", largest_number);
    if (entry.nodes) /* or it is the rest, for which the report had no room */
        add(list, entry);
}

/* A root moves about as much as all others together, and so has a line of its own. */
static bool is_of_roots(const struct list *list, const struct sparse_profile_entry *entry)
{
    for (const struct sparse_profile_entry *other = list->entries;
         other < list->entries + list->count; other++) {
        double ratio = other->mean_bytes * entry->ranks / entry->mean_bytes;
        if (other != entry && are_alike(other, entry) && ratio > 2.0 / 3 && ratio < 2 &&
            2 * other->calls >= entry->calls * (entry->ranks - 1))
            return true;
    }
    return false;
}

/* Where rules see no size, the report has all the bytes of a rank. */
static double block_of(const struct list *list, const struct sparse_profile_entry *entry)
{
    bool has_all_blocks =
        entry->ranks && sparse_has_trait(entry->collective, SPARSE_UNSIZED) &&
        (!sparse_has_trait(entry->collective, SPARSE_ROOTED) || is_of_roots(list, entry));
    return has_all_blocks ? entry->mean_bytes / entry->ranks : entry->mean_bytes;
}

static int by_seconds(const void *left, const void *right)
{
    const struct sparse_profile_entry *a = left, *b = right;
    return (a->seconds < b->seconds) - (a->seconds > b->seconds);
}

static void keep_costliest(struct sparse_profile *profile, struct list *list, uint32_t collectives)
{
    if (list->count)
        qsort(list->entries, list->count, sizeof *list->entries, by_seconds);
    for (size_t i = 0; i < list->count && profile->count < SPARSE_PROFILE_ENTRIES; i++) {
        struct sparse_profile_entry entry = list->entries[i];
        entry.mean_bytes = block_of(list, &entry);
        if (entry.ranks == profile->ranks)
            entry.ranks = entry.nodes = 0;
        if (collectives & SPARSE_BIT(entry.collective))
            profile->entries[profile->count++] = entry;
    }
    profile->collective_seconds = list->seconds;
}

void sparse_profile_read(struct sparse_profile *profile, const char *path, uint32_t collectives)
{
    FILE *in = fopen(path, "r");
    struct list calls = {0}, sizes = {0};
    struct line line = {.path = path};
    char *text = NULL;
    for (size_t room = 0; in && getline(&text, &room, in) >= 0;) {
        line.text = text;
        line.number++;
        const char *heading = after(text, "# coll/sparse: sums over ");
        int collective;
        double ranks;
        if (heading && read_number(&heading, " ", INT_MAX, &ranks)) {
            profile->ranks = (int)ranks;
        } else if (after(text, "run ranks=")) {
            profile->ranks = (int)field(line, "ranks", INT_MAX);
            profile->nodes = (int)field(line, "nodes", profile->ranks);
            profile->run_seconds = field(line, "seconds", largest_number);
        } else if ((collective = collective_after(line, "call ")) >= 0) {
            read_call(line, collective, &calls);
        } else if ((collective = collective_after(line, "size ")) >= 0) {
            read_size(line, collective, &sizes);
        }
    }
    if (!in || ferror(in))
        err(EXIT_FAILURE, "cannot read %s", path);
    fclose(in);
    free(text);
    keep_costliest(profile, sizes.seconds > 0 ? &sizes : &calls, collectives);
    free(calls.entries);
    free(sizes.entries);
    if (!profile->collective_seconds)
        errx(EXIT_FAILURE,
             "%s has no calls: --profile takes the file that coll_sparse_report names", path);
    if (!profile->count)
        errx(EXIT_FAILURE, "%s shows no time that tuning %s could save", path,
             collectives == SPARSE_EVERY_DENSE_COLLECTIVE ? "its calls" : "these --collectives");
}
