#include "mca/summary.h"

#include "engine/settings.h"
#include "rules/decide.h"

#include <inttypes.h>

static int descending(uint64_t a, uint64_t b)
{
    return (a < b) - (a > b);
}

static int by_lateness(const void *left, const void *right)
{
    const struct sparse_late_rank *a = left, *b = right;
    return descending(a->lateness.nanoseconds, b->lateness.nanoseconds);
}

static int by_cost(const void *left, const void *right)
{
    const struct sparse_tally *a = left, *b = right;
    return descending(a->nanoseconds, b->nanoseconds);
}

void sparse_summary_add(struct sparse_summary *sum, const struct sparse_summary *more)
{
    struct sparse_late_rank both[2 * SPARSE_LATEST_RANKS];
    sum->ranks += more->ranks;
    sum->nanoseconds += more->nanoseconds;
    sparse_counters_add(&sum->counters, &more->counters);
    sparse_profile_add(&sum->profile, &more->profile);
    memcpy(both, sum->latest, sizeof sum->latest);
    memcpy(both + SPARSE_LATEST_RANKS, more->latest, sizeof more->latest);
    qsort(both, sizeof both / sizeof *both, sizeof *both, by_lateness);
    memcpy(sum->latest, both, sizeof sum->latest);
}

static double seconds(uint64_t nanoseconds)
{
    return (double)nanoseconds / SPARSE_SECOND;
}

static double percent_of_run(const struct sparse_summary *summary, uint64_t nanoseconds)
{
    return 100.0 * (double)nanoseconds / (double)sparse_max(summary->nanoseconds, 1);
}

static void print_run(const struct sparse_summary *summary, const struct sparse_layout *world,
                      FILE *out)
{
    const struct sparse_profile *profile = &summary->profile;
    uint64_t all = 0, waiting = 0;
    for (int i = 0; i < profile->size_count; i++) {
        all += profile->sizes[i].nanoseconds;
        waiting += profile->sizes[i].waiting;
    }
    fprintf(out,
            "run ranks=%d nodes=%d seconds=%.6f collectives=%.6f waiting=%.6f moving=%.6f "
            "share=%.1f%% requests=%.6f\n",
            world->ranks, world->nodes, seconds(summary->nanoseconds), seconds(profile->blocking),
            seconds(waiting), seconds(profile->blocking - waiting),
            percent_of_run(summary, profile->blocking), seconds(all - profile->blocking));
    for (const struct sparse_late_rank *late = summary->latest;
         late < summary->latest + SPARSE_LATEST_RANKS && late->lateness.calls; late++)
        fprintf(out, "late rank=%d host=%s calls=%" PRIu64 " seconds=%.6f\n", late->rank,
                late->host, late->lateness.calls, seconds(late->lateness.nanoseconds));
}

static void print_calls(struct sparse_counters *sum, int ranks, FILE *out)
{
    static const char *const reasons[SPARSE_FALLBACKS] = {NULL, "no_rule", "by_rule",
                                                          "allow_overtaking"};
    uint64_t fallbacks[SPARSE_FALLBACKS] = {0};
    qsort(sum->tallies, sum->tally_count, sizeof *sum->tallies, by_cost);
    for (const struct sparse_tally *tally = sum->tallies; tally < sum->tallies + sum->tally_count;
         tally++) {
        fprintf(out, "call %s %s calls=%" PRIu64 " bytes=%" PRIu64 " seconds=%.6f\n",
                sparse_collectives[tally->collective].name, tally->text, tally->calls, tally->bytes,
                seconds(tally->nanoseconds));
        fallbacks[tally->fallback] += tally->calls;
    }
    for (int reason = SPARSE_NO_RULE; reason < SPARSE_FALLBACKS; reason++)
        if (fallbacks[reason])
            fprintf(out, "fallback %s calls=%" PRIu64 "\n", reasons[reason], fallbacks[reason]);
    if (sum->declined)
        fprintf(out, "declined communicators=%" PRIu64 "\n", sum->declined);
    fprintf(out, "transport shm=%" PRIu64 " cma=%" PRIu64 " p2p=%" PRIu64 " network=%" PRIu64 "\n",
            sum->messages[SPARSE_BY_SHM], sum->messages[SPARSE_BY_CMA],
            sum->messages[SPARSE_BY_P2P], sum->messages[SPARSE_BY_NETWORK]);
    fprintf(out, "peers most=%" PRIu64 " mean=%.2f\n", sum->most_peers, (double)sum->peers / ranks);
}

static void print_sizes(struct sparse_summary *summary, FILE *out)
{
    struct sparse_profile *profile = &summary->profile;
    qsort(profile->sizes, profile->size_count, sizeof *profile->sizes, by_cost);
    for (const struct sparse_tally *size = profile->sizes;
         size < profile->sizes + profile->size_count; size++)
        fprintf(out,
                "size %s ranks=%d nodes=%d bytes=%" PRIu64 "-%" PRIu64 " mean=%" PRIu64
                " calls=%" PRIu64 " seconds=%.6f waiting=%.6f share=%.1f%% rule=%s\n",
                sparse_collectives[size->collective].name, size->ranks, size->nodes,
                size->most_bytes ? size->most_bytes / 2 + 1 : 0, size->most_bytes,
                size->ranks ? size->bytes / size->calls : 0, size->calls,
                seconds(size->nanoseconds), seconds(size->waiting),
                percent_of_run(summary, size->nanoseconds), size->text);
}

/* One line of a file in han's format can make several rules. */
static void print_unused(const struct sparse_rules *rules, const uint8_t *used, size_t first_bit,
                         FILE *out)
{
    for (size_t i = 0; i < sparse_rules_count(rules);) {
        const struct sparse_rule *rule = sparse_rules_at(rules, i);
        bool fired = rule->built_in;
        for (; i < sparse_rules_count(rules) && sparse_rules_at(rules, i)->line == rule->line &&
               strcmp(sparse_rules_at(rules, i)->source, rule->source) == 0;
             i++)
            fired = fired || used[(first_bit + i) / 8] >> (first_bit + i) % 8 & 1;
        if (fired)
            continue;
        fputs("unused rule=", out);
        sparse_rule_print_source(rule, out);
        fputc('\n', out);
    }
}

void sparse_summary_print(struct sparse_summary *summary, const struct sparse_layout *world,
                          FILE *out)
{
    const uint8_t *used = summary->profile.used;
    fprintf(out, "# coll/sparse: sums over %d ranks; a choice is global/intra_node/inter_node\n",
            summary->ranks);
    print_run(summary, world, out);
    print_calls(&summary->counters, summary->ranks, out);
    print_sizes(summary, out);
    if (summary->ranks < world->ranks)
        return; /* the others may have used any rule */
    print_unused(sparse_settings.forced, used, 0, out);
    print_unused(sparse_settings.rules, used, sparse_rules_count(sparse_settings.forced), out);
}
