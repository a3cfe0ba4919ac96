/* Every collective, algorithm and overlay of the tables, on every node count up to 70 and from
 * every root, and then on random layouts with random options. Usage: plan_tables [RANDOM_CASES] */
#include "rules/applies.h"
#include "scenario.h"
#include "topology/digits.h"

#include <stdlib.h>
#include <string.h>

enum { MOST_NODES = 70, MOST_RANKS = 256, MOST_HOPS = 3, RULES_BYTES = 512, SCRATCH = 64 << 20 };

static struct sparse_layout random_layout(int nodes, int most_per_node, bool shuffled)
{
    uint32_t ids[MOST_RANKS];
    int ranks = 0;
    for (int node = 0; node < nodes; node++)
        for (int count = nodes == 1 ? 2 + draw(most_per_node) : 1 + draw(most_per_node); count > 0;
             count--)
            ids[ranks++] = node;
    for (int rank = 1; shuffled && rank < ranks; rank++) {
        int other = draw(rank + 1);
        uint32_t id = ids[rank];
        ids[rank] = ids[other];
        ids[other] = id;
    }
    struct sparse_layout layout;
    if (!sparse_layout_build(&layout, ids, ranks, nodes))
        exit(EXIT_FAILURE);
    return layout;
}

static bool suits(enum sparse_algorithm algorithm, const struct scenario *s)
{
    const struct sparse_algorithm_info *info = &sparse_algorithms[algorithm];
    struct sparse_links links = sparse_links_of(s->overlay, s->layout, s->max_peers);
    struct sparse_conditions call = {s->collective, s->layout->ranks, .consecutive = true,
                                     .commutative = true};
    sparse_conditions_of_links(&call, &links);
    return info->level == SPARSE_INTER_NODE && (info->collectives & SPARSE_BIT(s->collective)) &&
           !sparse_why_not_between_nodes(algorithm, &call);
}

/* A circulant looks the same from every node, so only ring_tree needs more than a few roots. */
static int from_many_roots(struct scenario s, enum sparse_algorithm algorithm)
{
    char rules[RULES_BYTES];
    int nodes = s.layout->nodes;
    int roots = !sparse_has_trait(s.collective, SPARSE_ROOTED)              ? 1
                : s.overlay == SPARSE_RING_TREE && algorithm == SPARSE_TREE ? nodes
                                                                            : 2;
    s.rules = rules;
    for (int i = 0; i < roots; i++) {
        int node = roots == nodes ? i : draw(nodes);
        snprintf(rules, sizeof rules, "%s inter_node * * %s radix=%d",
                 sparse_collectives[s.collective].name, sparse_algorithms[algorithm].name,
                 2 + draw(draw(2) ? 8 : nodes));
        s.root = sparse_node_start(s.layout, node) + draw(sparse_node_size(s.layout, node));
        s.eager = draw(2);
        struct outcome outcome = perform(&s);
        if (!outcome.rules_applied || (nodes > 1) != (outcome.network_messages > 0) ||
            (nodes > 1 && algorithm != SPARSE_FASTEST && outcome.between.algorithm != algorithm))
            reject(&s, "the algorithm did not run");
    }
    return roots;
}

/* Under `spread`, the budget is now the default, and now so small that routes take several hops.
 * Many nodes take long to play, so there each algorithm runs only some of the collectives. */
static int on_every_overlay(struct scenario s, int hops_seen[MOST_HOPS + 1])
{
    int cases = 0;
    for (int variant = 0; variant <= SPARSE_OVERLAYS; variant++) {
        s.overlay = variant < SPARSE_OVERLAYS ? variant : SPARSE_SPREAD;
        s.max_peers = variant < SPARSE_OVERLAYS ? 0 : 2 * sparse_log2(s.layout->nodes);
        struct sparse_links links = sparse_links_of(s.overlay, s.layout, s.max_peers);
        if (s.overlay == SPARSE_SPREAD)
            hops_seen[sparse_smaller(sparse_digit_count(s.layout->nodes, links.radix),
                                     MOST_HOPS)]++;
        for (int algorithm = 0; algorithm < SPARSE_ALGORITHMS; algorithm++)
            if (suits(algorithm, &s) && draw(1 + s.layout->nodes * s.layout->nodes /
                                                     (s.overlay == SPARSE_SPREAD ? 500 : 100)) == 0)
                cases += from_many_roots(s, algorithm);
    }
    return cases;
}

static int every_node_count(int most)
{
    int cases = 0, hops_seen[MOST_HOPS + 1] = {0};
    for (int nodes = 1; nodes <= most; nodes++) {
        struct sparse_layout layout = random_layout(nodes, nodes <= 20 ? 3 : 2, false);
        for (int collective = 0; collective < SPARSE_DENSE_COLLECTIVES; collective++)
            cases += on_every_overlay((struct scenario){.collective = collective,
                                                        .layout = &layout,
                                                        .unit = 8,
                                                        .elements = 1 + draw(5),
                                                        .max_scratch = SCRATCH,
                                                        .shared_memory = true,
                                                        .seed = nodes},
                                      hops_seen);
        sparse_layout_free(&layout);
    }
    if (!hops_seen[1] || !hops_seen[2] || !hops_seen[MOST_HOPS]) {
        puts("not ok: spread was not tried with one, two and three hops");
        exit(EXIT_FAILURE);
    }
    return cases;
}

static const char *random_choice(enum sparse_level level, enum sparse_collective collective)
{
    for (;;) {
        const struct sparse_algorithm_info *info = &sparse_algorithms[draw(SPARSE_ALGORITHMS)];
        if (info->level == level && (info->collectives & SPARSE_BIT(collective)))
            return info->name;
    }
}

static void random_rules(const struct scenario *s, char *rules)
{
    const char *name = sparse_collectives[s->collective].name;
    size_t bytes = s->unit * s->elements;
    FILE *out = fmemopen(rules, RULES_BYTES, "w");
    fprintf(out, "%s global * * %s pipeline=%s", name, draw(8) ? "hierarchical" : "flat",
            draw(6) ? "on" : "off");
    /* Two rules inside the node, so that nodes of different sizes differ. */
    for (int rule = 0; rule < 3; rule++) {
        enum sparse_level level = rule < 2 ? SPARSE_INTRA_NODE : SPARSE_INTER_NODE;
        bool delegated = draw(8) == 0;
        fprintf(out, "; %s %s %s * %s", name, sparse_level_names[level], rule ? "*" : "1-3",
                delegated ? "basic" : random_choice(level, s->collective));
        if (!delegated && draw(3))
            fprintf(out, " segment=%zu", 1 + bytes / 16 + draw((int)bytes));
        if (!delegated && level == SPARSE_INTER_NODE && draw(2))
            fprintf(out, " message=%zu",
                    SPARSE_MIN_MESSAGE + bytes / 16 + draw(1 + (int)bytes / 2));
        if (!delegated && level == SPARSE_INTER_NODE && draw(2))
            fprintf(out, " radix=%d rails=%d", 2 + draw(6), 1 + draw(8));
        int pattern = draw(SPARSE_ALGORITHMS);
        while (!(sparse_algorithms[pattern].as_pattern & SPARSE_BIT(s->collective)))
            pattern = draw(SPARSE_ALGORITHMS);
        if (!delegated && level == SPARSE_INTRA_NODE && draw(4))
            fprintf(out, " fanin=%d pattern=%s", 1 + draw(5), sparse_algorithms[pattern].name);
    }
    fclose(out);
}

static void draw_places(const struct sparse_layout *layout, struct sparse_place *places)
{
    bool in_order = draw(2);
    for (int node = 0; node < layout->nodes; node++) {
        int size = sparse_node_size(layout, node);
        for (int member = 0; member < size; member++) {
            int cache = in_order ? member * 6 / size : draw(6);
            places[member] = (struct sparse_place){{1 + cache / 4, 1 + cache / 2, 1 + cache}, 0};
        }
        sparse_places_sort(places, size);
        places += size;
    }
}

static void random_case(int number)
{
    static const size_t units[] = {8, 8, 8, 24, 24, 2 * SPARSE_LARGEST_SLOT_ELEMENT};
    char rules[RULES_BYTES];
    bool large = draw(40) == 0;
    int nodes = draw(5) ? 1 + draw(large ? 4 : 11) : 1;
    bool wide = !large && draw(8) == 0; /* nodes that have more carriers than a holder polls */
    struct sparse_layout layout = random_layout(nodes,
                                                nodes == 1 && !large ? 20
                                                : wide               ? 12
                                                                     : 1 + draw(large ? 3 : 5),
                                                draw(2));
    struct sparse_place places[MOST_RANKS];
    draw_places(&layout, places);
    struct scenario s = {.collective = draw(SPARSE_DENSE_COLLECTIVES),
                         .layout = &layout,
                         .places = draw(3) ? NULL : places,
                         .rules = rules,
                         .overlay = draw(2) ? SPARSE_SPREAD : draw(SPARSE_OVERLAYS),
                         .max_peers = draw(2) ? 0 : 1 + draw(8),
                         .network = draw(4) ? NULL : &sparse_fabric_network,
                         .root = draw(layout.ranks),
                         .percent_empty = draw(3) * 45,
                         .in_place = draw(3) == 0,
                         .shared_memory = true,
                         .eager = draw(2),
                         .seed = number};
    bool reduces = sparse_has_trait(s.collective, SPARSE_REDUCES);
    s.unit = reduces ? units[draw(large ? 6 : 5)] : 1;
    s.elements = 1 + draw((large ? 200000 : wide || draw(4) ? 300 : 5000) / (int)s.unit);
    s.max_scratch = draw(4) ? SCRATCH : large ? 1 << 20 : 16 << 10;
    s.operation = reduces ? draw(3) : ADDITION;
    s.reproducible = draw(4) == 0;
    s.uncut = reduces && draw(8) == 0;
    random_rules(&s, rules);
    struct outcome shared = perform(&s);
    s.shared_memory = false;
    struct outcome plain = perform(&s);
    if (shared.fingerprint != plain.fingerprint)
        reject(&s, "point-to-point combines in another order than shared memory");
    if (shared.decision.delegates && !shared.delegations && !s.percent_empty)
        reject(&s, "nothing was delegated");
    /* Scratch is aligned, and headers take some for each rank. */
    size_t allowed = s.max_scratch + 4 * s.unit + 512 * (size_t)layout.ranks;
    if (sparse_max(shared.most_scratch, plain.most_scratch) > allowed && !shared.decision.delegates)
        reject(&s, "too much scratch");
    bool has_blocks = sparse_has_blocks(s.collective, SPARSE_INPUT, false, false);
    if (s.uncut && !has_blocks && !shared.decision.segment_by_user &&
        s.unit * s.elements <= s.max_scratch / 3 && shared.decision.outcome == SPARSE_PLANNED &&
        shared.shortest_reduction < s.unit * s.elements)
        reject(&s, "the op got the vector in pieces");
    if (s.reproducible && s.operation == FINGERPRINT) {
        struct sparse_layout elsewhere;
        uint32_t ids[MOST_RANKS];
        for (int rank = 0; rank < layout.ranks; rank++)
            ids[rank] = draw(4);
        sparse_layout_build(&elsewhere, ids, layout.ranks, 4);
        s.layout = &elsewhere;
        s.places = NULL;
        if (perform(&s).fingerprint != plain.fingerprint)
            reject(&s, "the placement changed a reproducible result");
        sparse_layout_free(&elsewhere);
    }
    sparse_layout_free(&layout);
}

/* Many segments, so that pipelines fill and their steady part is rolled up. Returns whether it
 * was. */
static bool long_pipeline(int number)
{
    char rules[RULES_BYTES];
    struct sparse_layout layout = random_layout(1 + draw(7), 3, draw(3) == 0);
    struct scenario s = {.collective = draw(SPARSE_DENSE_COLLECTIVES),
                         .layout = &layout,
                         .rules = rules,
                         .overlay = draw(2) ? SPARSE_SPREAD : draw(SPARSE_OVERLAYS),
                         .root = draw(layout.ranks),
                         .unit = 8,
                         .elements = 500 + draw(1500),
                         .max_scratch = SCRATCH,
                         .in_place = draw(3) == 0,
                         .shared_memory = draw(4),
                         .eager = draw(2),
                         .seed = number};
    snprintf(rules, sizeof rules, "* intra_node * * shm segment=%d; * inter_node * * %s segment=%d",
             64 + draw(100), random_choice(SPARSE_INTER_NODE, s.collective), 128 + draw(200));
    bool repeated = perform(&s).repeated;
    sparse_layout_free(&layout);
    return repeated;
}

/* More carriers than one rank polls, which takes many nodes of many ranks. */
static void far_carriers(enum sparse_collective collective)
{
    enum { NODES = 72, RANKS = 11, MAX_PEERS = 7 };
    uint32_t ids[NODES * RANKS];
    for (int rank = 0; rank < NODES * RANKS; rank++)
        ids[rank] = rank / RANKS;
    struct sparse_layout layout;
    sparse_layout_build(&layout, ids, NODES * RANKS, NODES);
    struct scenario s = {collective,
                         &layout,
                         .rules = "* inter_node * * direct",
                         .root = draw(NODES * RANKS),
                         .unit = 8,
                         .elements = 3,
                         .max_scratch = SCRATCH,
                         .shared_memory = true,
                         .max_peers = MAX_PEERS};
    struct sparse_links links = sparse_links_of(SPARSE_SPREAD, &layout, MAX_PEERS);
    if (sparse_carriers(&links, RANKS) <= SPARSE_MOST_RAILS || !perform(&s).rules_applied)
        reject(&s, "no carrier was far");
    sparse_layout_free(&layout);
}

int main(int argc, char **argv)
{
    const char *level = getenv("SPARSE_TEST_LEVEL");
    bool quick = level && strcmp(level, "quick") == 0;
    int random_cases = argc > 1 ? (int)strtol(argv[1], NULL, 10) : quick ? 1000 : 4000;
    sparse_pool_limit(1 << 20);
    for (int number = 0; number < random_cases; number++)
        random_case(number);
    printf("ok %d random cases\n", random_cases);
    int repeated = 0;
    for (int number = 0; number < random_cases / 10; number++)
        repeated += long_pipeline(number);
    printf("%s %d long pipelines, of which %d repeat\n",
           repeated > random_cases / 20 ? "ok" : "not ok", random_cases / 10, repeated);
    for (int collective = 0; collective < SPARSE_DENSE_COLLECTIVES; collective++)
        far_carriers(collective);
    puts("ok carriers that reach the holder through others");
    printf("ok %d cases from the tables\n", every_node_count(quick ? MOST_NODES / 2 : MOST_NODES));
    sparse_pool_limit(0);
    return 0;
}
