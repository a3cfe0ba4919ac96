/* Long lists of random rules: the index, printing, and the hash. */
#include "rules_support.h"

enum { LONGEST = 300, CALLS = 300, SPREAD = 40 };

/* Ranges drift along the list, so that its blocks have different bounds. */
static void write_range(int position, int unit, FILE *out)
{
    int min = draw(SPREAD) + position / 4, kind = draw(40);
    if (kind == 0)
        fprintf(out, " *");
    else if (kind == 1)
        fprintf(out, " %d-", min * unit);
    else
        fprintf(out, " %d-%d", min * unit, (min + draw(SPREAD)) * unit);
}

static void write_rule(int position, FILE *out)
{
    static const char *const options[SPARSE_LEVELS][3] = {
        {"", "pipeline=off", "order=fixed"},
        {"", "fanin=3 pattern=slices", "segment=4097"},
        {"", "segment=1g", "segment=2048 message=300"},
    };
    int algorithm = draw(SPARSE_ALGORITHMS);
    const struct sparse_algorithm_info *info = &sparse_algorithms[algorithm];
    bool delegates = draw(4) == 0 || !(info->collectives & SPARSE_BIT(SPARSE_ALLREDUCE));
    fprintf(out, "allreduce,%s %s",
            draw(3) ? sparse_collectives[draw(SPARSE_COLLECTIVES)].name : "*",
            sparse_level_names[info->level]);
    write_range(position, 1, out);
    write_range(position, 512, out);
    if (delegates)
        fprintf(out, " %s\n", draw(2) ? "vendor" : "ucc");
    else
        fprintf(out, " %s %s\n", info->name,
                options[info->level][algorithm == SPARSE_PREVIOUS ? 0 : draw(3)]);
}

/* The list grows by pieces, so every length, and every place in a block, is met. */
static void search_finds_every_match_in_order(void)
{
    struct sparse_rules *rules = new_rules();
    size_t matches = 0;
    for (int position = 0; position < LONGEST; position++) {
        char line[256] = "";
        FILE *out = fmemopen(line, sizeof line, "w");
        write_rule(position, out);
        fclose(out);
        struct sparse_error error;
        REQUIRE(sparse_rules_add_text(rules, "f", line, strlen(line), &error), "%s", error.message);
        for (int i = 0; i < CALLS; i++)
            matches += require_search(rules, draw(SPARSE_COLLECTIVES), draw(SPARSE_LEVELS),
                                      draw(4 * SPREAD), 512 * (uint64_t)draw(4 * SPREAD));
    }
    REQUIRE(matches > CALLS, "the calls miss the rules: %zu matches", matches);
    require_round_trip(rules);
    sparse_rules_free(rules);
}

static uint64_t hash_of(const char *text)
{
    struct sparse_rules *rules = parse(text);
    uint64_t hash = sparse_rules_hash(rules);
    sparse_rules_free(rules);
    return hash;
}

static void every_field_changes_the_hash(void)
{
    static const char *const texts[] = {
        "",
        "reduce intra_node * * shm",
        "scan intra_node * * shm",
        "reduce intra_node 2- * shm",
        "reduce intra_node 0-2 * shm",
        "reduce intra_node * 2- shm",
        "reduce intra_node * 0-2 shm",
        "reduce intra_node * * cma",
        "reduce intra_node * * shm segment=2",
        "reduce intra_node * * shm fanin=2",
        "reduce intra_node * * shm pattern=slices",
        "reduce intra_node * * sm",
        "reduce intra_node * * han",
        "reduce global * * han",
        "reduce global * * flat",
        "reduce global * * flat order=fixed",
        "reduce global * * flat pipeline=off",
        "* global * * sm; * global * * han",
        "* global * * han; * global * * sm",
        "* global 2 * flat; * global 3 * flat",
        "* global 3 * flat; * global 2 * flat",
    };
    for (size_t i = 0; i < COUNT(texts); i++)
        for (size_t j = 0; j < i; j++)
            REQUIRE(hash_of(texts[i]) != hash_of(texts[j]), "%s and %s", texts[i], texts[j]);
}

static void loaded_components_do_not_change_the_hash(void)
{
    static const char text[] = "* global * * vendor";
    struct sparse_rules *rules = sparse_rules_new((const char *[]){"other", "vendor", NULL});
    struct sparse_error error;
    REQUIRE(sparse_rules_add_text(rules, "f", text, strlen(text), &error), "%s", error.message);
    require_meaning(rules, text);
    sparse_rules_free(rules);
}

int main(void)
{
    search_finds_every_match_in_order();
    every_field_changes_the_hash();
    loaded_components_do_not_change_the_hash();
    return 0;
}
