/* Every collective, algorithm and overlay of the tables, on every node count up to 70 and from
 * every root, and then on random layouts with random options. Usage: plan_tables [RANDOM_CASES] */
#include "scenario.h"

#include <stdlib.h>
#include <string.h>

enum { MOST_NODES = 70, MOST_RANKS = 256, RULES_BYTES = 512, SCRATCH = 64 << 20 };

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

static bool suits(enum sparse_algorithm algorithm, enum sparse_collective collective,
                  enum sparse_overlay overlay)
{
    const struct sparse_algorithm_info *info = &sparse_algorithms[algorithm];
    return info->level == SPARSE_INTER_NODE && (info->collectives & SPARSE_BIT(collective)) &&
           (!(info->needs & SPARSE_NEEDS_MESH) || overlay == SPARSE_MESH) &&
           (!(info->needs & SPARSE_NEEDS_SKIPS) || overlay != SPARSE_RING_TREE);
}

/* Trees on the mesh are those of the circulant, and only the first few roots are new there. */
static int from_every_root(struct scenario s, enum sparse_algorithm algorithm)
{
    char rules[RULES_BYTES];
    snprintf(rules, sizeof rules, "%s inter_node * * %s", sparse_collectives[s.collective].name,
             sparse_algorithms[algorithm].name);
    s.rules = rules;
    int roots = !sparse_has_trait(s.collective, SPARSE_ROOTED)           ? 1
                : s.overlay == SPARSE_MESH && algorithm != SPARSE_DIRECT ? 2
                                                                         : s.layout->nodes;
    for (int node = 0; node < roots && node < s.layout->nodes; node++) {
        s.root = sparse_node_start(s.layout, node) + draw(sparse_node_size(s.layout, node));
        s.eager = draw(2);
        struct outcome outcome = perform(&s);
        if (!outcome.rules_applied || (s.layout->nodes > 1) != (outcome.network_messages > 0))
            reject(&s, "the algorithm did not run");
    }
    return roots;
}

static int every_node_count(int most)
{
    int cases = 0;
    for (int nodes = 1; nodes <= most; nodes++) {
        struct sparse_layout layout = random_layout(nodes, nodes <= 20 ? 3 : 1, false);
        for (int collective = 0; collective < SPARSE_COLLECTIVES; collective++)
            for (int overlay = 0; overlay < SPARSE_OVERLAYS; overlay++)
                for (int algorithm = 0; algorithm < SPARSE_ALGORITHMS; algorithm++)
                    if (suits(algorithm, collective, overlay))
                        cases += from_every_root((struct scenario){.collective = collective,
                                                                   .layout = &layout,
                                                                   .overlay = overlay,
                                                                   .unit = 8,
                                                                   .elements = 1 + draw(3),
                                                                   .max_scratch = SCRATCH,
                                                                   .shared_memory = true,
                                                                   .seed = nodes},
                                                 algorithm);
        sparse_layout_free(&layout);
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
        int pattern = draw(SPARSE_PATTERNS);
        if (!delegated && level == SPARSE_INTRA_NODE &&
            (sparse_patterns[pattern].collectives & SPARSE_BIT(s->collective)))
            fprintf(out, " fanin=%d pattern=%s", 1 + draw(5), sparse_patterns[pattern].name);
    }
    fclose(out);
}

static void random_case(int number)
{
    static const size_t units[] = {8, 8, 8, 24, 24, 2 * SPARSE_LARGEST_SLOT_ELEMENT};
    char rules[RULES_BYTES];
    bool large = draw(40) == 0;
    int nodes = draw(5) ? 1 + draw(large ? 4 : 11) : 1;
    struct sparse_layout layout =
        random_layout(nodes, nodes == 1 && !large ? 14 : 1 + draw(large ? 3 : 5), draw(2));
    struct scenario s = {.collective = draw(SPARSE_COLLECTIVES),
                         .layout = &layout,
                         .rules = rules,
                         .overlay = draw(SPARSE_OVERLAYS),
                         .root = draw(layout.ranks),
                         .percent_empty = draw(3) * 45,
                         .in_place = draw(3) == 0,
                         .shared_memory = true,
                         .eager = draw(2),
                         .seed = number};
    bool reduces = sparse_has_trait(s.collective, SPARSE_REDUCES);
    s.unit = reduces ? units[draw(large ? 6 : 5)] : 1;
    s.elements = 1 + draw((large ? 200000 : draw(4) ? 300 : 5000) / (int)s.unit);
    s.max_scratch = draw(4) ? SCRATCH : large ? 1 << 20 : 16 << 10;
    s.operation = reduces ? draw(3) : ADDITION;
    s.reproducible = draw(4) == 0;
    random_rules(&s, rules);
    struct outcome shared = perform(&s);
    s.shared_memory = false;
    struct outcome plain = perform(&s);
    if (shared.fingerprint != plain.fingerprint)
        reject(&s, "point-to-point combines in another order than shared memory");
    if (shared.decision.delegates && !shared.delegations && !s.percent_empty)
        reject(&s, "nothing was delegated");
    /* A result that waits to be put in place is the user's data, and not scratch. */
    size_t allowed = s.max_scratch + (s.in_place && reduces ? s.unit * s.elements + 4096 : 0);
    if (large && s.unit < SPARSE_LARGEST_SLOT_ELEMENT &&
        sparse_max(shared.most_scratch, plain.most_scratch) > allowed)
        reject(&s, "too much scratch");
    if (s.reproducible && s.operation == FINGERPRINT) {
        struct sparse_layout elsewhere;
        uint32_t ids[MOST_RANKS];
        for (int rank = 0; rank < layout.ranks; rank++)
            ids[rank] = draw(4);
        sparse_layout_build(&elsewhere, ids, layout.ranks, 4);
        s.layout = &elsewhere;
        if (perform(&s).fingerprint != plain.fingerprint)
            reject(&s, "the placement changed a reproducible result");
        sparse_layout_free(&elsewhere);
    }
    sparse_layout_free(&layout);
}

/* Blocks that are lent, joined into runs, and moved in several rounds. */
static void large_alltoall(int number)
{
    static const enum sparse_collective forms[] = {SPARSE_ALLTOALL, SPARSE_ALLTOALLV};
    char rules[RULES_BYTES];
    snprintf(rules, sizeof rules, "* inter_node * * %s segment=%dk message=%dk",
             draw(2) ? "shortest" : "tree", 30 + draw(100), 40 + draw(100));
    struct sparse_layout layout = random_layout(2 + draw(5), 4, draw(2));
    struct scenario s = {.collective = forms[draw(2)],
                         .layout = &layout,
                         .rules = rules,
                         .unit = 1,
                         .elements = 2000 + draw(60000),
                         .percent_empty = draw(3) * 40,
                         .max_scratch = SCRATCH,
                         .in_place = draw(3) == 0,
                         .shared_memory = true,
                         .eager = draw(2),
                         .seed = number};
    struct outcome outcome = perform(&s);
    if (s.collective == SPARSE_ALLTOALL && s.elements >= 16 << 10 && layout.largest_node > 1 &&
        !outcome.blocks_asked)
        reject(&s, "nothing was lent");
    sparse_layout_free(&layout);
}

int main(int argc, char **argv)
{
    const char *level = getenv("SPARSE_TEST_LEVEL");
    bool quick = level && strcmp(level, "quick") == 0;
    int random_cases = argc > 1 ? (int)strtol(argv[1], NULL, 10) : quick ? 2000 : 8000;
    sparse_pool_limit(1 << 20);
    for (int number = 0; number < random_cases; number++)
        random_case(number);
    printf("ok %d random cases\n", random_cases);
    for (int number = 0; number < random_cases / 50; number++)
        large_alltoall(number);
    printf("ok %d large alltoalls\n", random_cases / 50);
    printf("ok %d cases from the tables\n", every_node_count(quick ? MOST_NODES / 4 : MOST_NODES));
    sparse_pool_limit(0);
    return 0;
}
