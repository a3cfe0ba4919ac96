#include "tools/tuner/candidates.h"

#include "tools/commands.h"

#include <string.h>

/* Tuning constants: the options that are tried, where 0 is none. */
enum { MOST_VALUES = 4, LEAST_FOR_RAILS = 4 << 10 };
static const int segments_in_kib[SPARSE_LEVELS][MOST_VALUES] = {
    [SPARSE_INTRA_NODE] = {16, 256}, [SPARSE_INTER_NODE] = {32, 128, 2048}};
static const int messages_in_kib[MOST_VALUES] = {7, 63, 1024}; /* around the eager limits */
static const int fanins[MOST_VALUES] = {2, 4, 16};
static const int radices[MOST_VALUES] = {2, 4, 8, 32};
static const int rails[MOST_VALUES] = {1, 2, 4, 8};

enum { LARGEST_XHC_REDUCTION = 4096 };

struct listing {
    struct sparse_candidates *list;
    const struct sparse_tuning *tuning;
    const struct sparse_case *tuned;
    const struct sparse_layout *layout;
    enum sparse_level level;
    struct sparse_choice present; /* what the best setup so far comes to, at this level */
};

bool sparse_setup_text(const struct sparse_setup *setup, enum sparse_collective collective,
                       const struct sparse_network *network, char text[SPARSE_SETUP_TEXT])
{
    FILE *out = sparse_tool_allocated(fmemopen(text, SPARSE_SETUP_TEXT, "w"));
    if (network) {
        fputs("network ", out);
        sparse_network_print(network, out);
        fputc(';', out);
    }
    for (int level = 0; level < SPARSE_LEVELS; level++)
        if (setup->choice[level][0])
            fprintf(out, "%s %s * * %s;", sparse_collectives[collective].name,
                    sparse_level_names[level], setup->choice[level]);
    fputs("include default", out);
    bool fits = ftell(out) < SPARSE_SETUP_TEXT - 1;
    fclose(out);
    return fits;
}

/* False if any rule of the setup would be skipped, or the level is not reached. */
static bool resolve(const struct listing *listing, const struct sparse_setup *setup,
                    struct sparse_choice *choice)
{
    const struct sparse_tuning *tuning = listing->tuning;
    enum sparse_collective collective = listing->tuned->collective;
    char text[SPARSE_SETUP_TEXT];
    struct sparse_error error;
    struct sparse_rules *rules = sparse_tool_allocated(sparse_rules_new(tuning->rivals));
    bool applies = sparse_setup_text(setup, collective, sparse_tuned_network(tuning), text) &&
                   sparse_rules_add_text(rules, "setup", text, strlen(text), &error);
    if (applies) {
        struct sparse_situation situation = {.collective = collective,
                                             .layout = listing->layout,
                                             .node_size = listing->layout->largest_node,
                                             .bytes = sparse_has_trait(collective, SPARSE_UNSIZED)
                                                          ? 0
                                                          : listing->tuned->points[0].bytes,
                                             .overlay = tuning->overlay,
                                             .blocking = true,
                                             .commutative = true,
                                             .reproducible = tuning->reproducible,
                                             .max_peers = tuning->max_peers};
        struct sparse_decision decision =
            sparse_decide((const struct sparse_rules *[]){rules, NULL}, rules, &situation);
        applies = decision.rule[listing->level];
        if (applies)
            *choice = decision.rule[listing->level]->choice;
        for (int level = 0; level < SPARSE_LEVELS; level++)
            if (setup->choice[level][0] &&
                (!decision.rule[level] || decision.rule[level]->built_in))
                applies = false;
    }
    sparse_rules_free(rules);
    return applies;
}

static bool is_same(const struct sparse_choice *a, const struct sparse_choice *b)
{
    return a->algorithm == b->algorithm && a->algorithm != SPARSE_DELEGATE &&
           a->pattern == b->pattern && a->segment == b->segment && a->message == b->message &&
           a->fanin == b->fanin && a->radix == b->radix && a->rails == b->rails;
}

static void offer(const struct listing *listing, const char *name, struct sparse_choice options)
{
    /* A segment in the user's rules also cuts the vector of a user's op, which may hold records. */
    if (options.segment && sparse_has_trait(listing->tuned->collective, SPARSE_REDUCES))
        return;
    struct sparse_setup setup = listing->tuned->best;
    /* What is not hierarchical has other levels, for which the earlier findings do not hold. */
    if (listing->level == SPARSE_GLOBAL)
        setup = (struct sparse_setup){0};
    FILE *out =
        sparse_tool_allocated(fmemopen(setup.choice[listing->level], SPARSE_CHOICE_TEXT, "w"));
    fputs(name, out);
    sparse_options_print(&options, out);
    fclose(out);
    struct sparse_choice choice;
    if (resolve(listing, &setup, &choice) && !is_same(&choice, &listing->present))
        listing->list->setups[listing->list->count++] = setup;
}

static void offer_choices(const struct listing *listing)
{
    int patterns = listing->level == SPARSE_INTRA_NODE ? SPARSE_FASTEST : 1;
    for (int i = 0; i < SPARSE_ALGORITHMS; i++) {
        if (sparse_algorithms[i].level != listing->level || i == SPARSE_PREVIOUS ||
            (i == SPARSE_FLAT && listing->layout->nodes > 1))
            continue;
        for (int pattern = 0; pattern < patterns; pattern++)
            if (sparse_algorithms[pattern].as_pattern)
                offer(listing, sparse_algorithms[i].name,
                      (struct sparse_choice){.pattern = pattern});
    }
}

/* In Open MPI 6.0.0rc2, xhc crashes in larger reductions on a node without XPMEM. */
static bool is_safe(const char *component, const struct sparse_case *tuned)
{
    return strcmp(component, "xhc") != 0 || !sparse_has_trait(tuned->collective, SPARSE_REDUCES) ||
           tuned->bytes.max <= LARGEST_XHC_REDUCTION;
}

static void offer_rivals(const struct listing *listing)
{
    const struct sparse_tuning *tuning = listing->tuning;
    bool global = listing->level == SPARSE_GLOBAL;
    bool two_levels = listing->layout->nodes > 1 && listing->layout->largest_node > 1;
    if (global && two_levels && tuning->tries_flat)
        offer(listing, sparse_algorithms[SPARSE_FLAT].name, (struct sparse_choice){0});
    if (global && tuning->rivals[0])
        offer(listing, sparse_algorithms[SPARSE_PREVIOUS].name, (struct sparse_choice){0});
    /* A component at the only level that has any work would get the whole call once more. */
    for (int i = 0; tuning->rivals[i] && (two_levels || global); i++)
        if (is_safe(tuning->rivals[i], listing->tuned))
            offer(listing, tuning->rivals[i], (struct sparse_choice){0});
}

static void offer_options(const struct listing *listing, enum sparse_variation variation)
{
    const struct sparse_case *tuned = listing->tuned;
    const struct sparse_tuning *tuning = listing->tuning;
    const struct sparse_layout *layout = listing->layout;
    struct sparse_links links = sparse_links_of(tuning->overlay, layout, tuning->max_peers);
    size_t buffer = sparse_buffer_bytes(tuned->collective,
                                        tuned->points[tuned->point_count - 1].bytes, layout->ranks);
    int most_rails = buffer < LEAST_FOR_RAILS ? 1 : sparse_usual_rails(&links);
    for (int i = 0; i < MOST_VALUES; i++) {
        struct sparse_choice choice = listing->present;
        bool matters = false;
        switch (variation) {
        case SPARSE_VARY_SEGMENT:
            choice.segment = (size_t)segments_in_kib[listing->level][i] << 10;
            matters = choice.segment && choice.segment < buffer;
            break;
        case SPARSE_VARY_MESSAGE:
            choice.message = (size_t)messages_in_kib[i] << 10;
            matters =
                choice.message && sparse_min(choice.message, sparse_tcp_network.eager) < buffer;
            break;
        case SPARSE_VARY_FANIN:
            choice.fanin = fanins[i];
            matters = choice.fanin && choice.fanin < layout->largest_node - 1;
            break;
        case SPARSE_VARY_RADIX: /* the first that is past the links' own stands for it */
            choice.radix = radices[i];
            matters = links.radix > 2 && (i == 0 || radices[i - 1] < links.radix);
            break;
        case SPARSE_VARY_RAILS:
            choice.rails = rails[i];
            matters = most_rails > 1 && choice.rails < 2 * most_rails;
            break;
        case SPARSE_VARY_CHOICE:
        case SPARSE_VARY_RIVAL:
            break;
        }
        if (matters)
            offer(listing, sparse_algorithms[choice.algorithm].name, choice);
    }
}

void sparse_list_candidates(struct sparse_candidates *list, const struct sparse_tuning *tuning,
                            const struct sparse_case *tuned, enum sparse_level level,
                            enum sparse_variation variation)
{
    const struct sparse_layout *layout = &tuning->shapes[tuned->shape];
    struct listing listing = {
        .list = list, .tuning = tuning, .tuned = tuned, .layout = layout, .level = level};
    list->setups[0] = tuned->best;
    list->count = 1;
    if (!(tuned->levels & SPARSE_BIT(level)) ||
        (level == SPARSE_INTER_NODE && layout->nodes == 1) ||
        (level == SPARSE_INTRA_NODE && layout->largest_node == 1) ||
        !resolve(&listing, &tuned->best, &listing.present))
        return;
    if (variation == SPARSE_VARY_CHOICE)
        offer_choices(&listing);
    else if (variation == SPARSE_VARY_RIVAL)
        offer_rivals(&listing);
    else if (listing.present.algorithm != SPARSE_DELEGATE)
        offer_options(&listing, variation);
}
