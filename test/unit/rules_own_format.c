/* Our format: what each field means, and the ways in which people spell the same thing. */
#include "rules_support.h"

static void fields_have_their_values(void)
{
    struct sparse_rules *rules =
        parse("# a comment; with a semicolon\n"
              "\n"
              "allreduce,reduce intra_node 8- 1k-2m cma segment=256k fanin=4 pattern=slices\n"
              "* global 16 * flat pipeline=off order=fixed; bcast inter_node 2-4 0 vendor");
    REQUIRE(sparse_rules_count(rules) == 3, "%zu", sparse_rules_count(rules));

    const struct sparse_rule *rule = sparse_rules_at(rules, 0);
    REQUIRE(rule->collectives == (SPARSE_BIT(SPARSE_ALLREDUCE) | SPARSE_BIT(SPARSE_REDUCE)) &&
                rule->level == SPARSE_INTRA_NODE,
            "first rule");
    REQUIRE(rule->size.min == 8 && rule->size.max == UINT64_MAX && rule->bytes.min == 1024 &&
                rule->bytes.max == 2097152,
            "first rule");
    REQUIRE(rule->choice.algorithm == SPARSE_CMA && rule->choice.segment == 262144 &&
                rule->choice.fanin == 4 && rule->choice.pattern == SPARSE_SLICES,
            "first rule");
    REQUIRE(strcmp(rule->source, "site.rules") == 0 && rule->line == 3 && !rule->built_in,
            "first rule");

    rule = sparse_rules_at(rules, 1);
    REQUIRE(rule->collectives == SPARSE_EVERY_COLLECTIVE && rule->size.min == 16 &&
                rule->size.max == 16 && rule->bytes.min == 0 && rule->bytes.max == UINT64_MAX,
            "second rule");
    REQUIRE(rule->choice.algorithm == SPARSE_FLAT && rule->choice.one_segment &&
                rule->choice.fixed_order && rule->choice.segment == 0,
            "second rule");

    rule = sparse_rules_at(rules, 2);
    REQUIRE(rule->choice.algorithm == SPARSE_DELEGATE && rule->line == 4 &&
                strcmp(sparse_choice_name(rules, &rule->choice), "vendor") == 0 &&
                sparse_rules_component_count(rules) == 1,
            "third rule");
    sparse_rules_free(rules);
}

static void spellings_mean_the_same(void)
{
    static const char clean[] = "bcast,reduce inter_node 2- 0-64k ring segment=1m\n"
                                "* global * * flat\n";
    static const char *const spellings[] = {
        "bcast,reduce inter_node 2- 0-64k ring segment=1m\r\n* global * * flat\r\n",
        "bcast,reduce inter_node 2- 0-64k ring segment=1m # one\r* global * * flat",
        "\xef\xbb\xbf"
        "bcast,reduce\tinter_node\t2-\t0-65536\tring\tsegment=1024k;;* global * * flat;",
        "BCAST, Reduce INTER_NODE 2- 0B-64K Ring SEGMENT=1M\n* Global * * FLAT Pipeline=ON",
        "  reduce , bcast inter_node 2- 0-64KiB ring segment = 1MiB  \n\n* global 0- 0- flat#x",
        "bcast,reduce\xc2\xa0inter_node 02- 0-64kB ring segment=1MB\n# caf\xe9\n"
        "\xef\xbb\xbf*,scan global * * flat order=any, pipeline=on",
    };
    for (size_t i = 0; i < COUNT(spellings); i++)
        require_same(spellings[i], clean);
    require_same(" \n# nothing\n", "");
}

static void sizes_are_exact(void)
{
    static const struct {
        const char *text;
        uint64_t value;
    } good[] = {{"0", 0},
                {"512b", 512},
                {"3Ki", 3072},
                {"5G", 5368709120},
                {"18446744073709551615", UINT64_MAX}};
    static const char *const bad[] = {
        "", "k", "-1", "1.5m", "1e6", "4kk", "4ib", "0x10", "18446744073709551616", "17179869184g"};
    uint64_t size;
    for (size_t i = 0; i < COUNT(good); i++)
        REQUIRE(sparse_parse_size(good[i].text, strlen(good[i].text), &size) &&
                    size == good[i].value,
                "%s", good[i].text);
    for (size_t i = 0; i < COUNT(bad); i++)
        REQUIRE(!sparse_parse_size(bad[i], strlen(bad[i]), &size), "%s", bad[i]);
}

static void defaults_come_in_at_their_line(void)
{
    struct sparse_rules *defaults = new_rules();
    struct sparse_error error;
    REQUIRE(sparse_rules_add_default(defaults, &error), "%s", error.message);
    require_meaning(defaults, "Include DEFAULT");

    struct sparse_rules *rules = parse("bcast global * * flat\ninclude default\n* global * * han");
    size_t count = sparse_rules_count(rules);
    REQUIRE(count > 2 && count == sparse_rules_count(defaults) + 2, "%zu", count);
    for (size_t i = 0; i < count; i++) {
        const struct sparse_rule *rule = sparse_rules_at(rules, i);
        bool included = i > 0 && i < count - 1;
        REQUIRE(rule->built_in == included &&
                    strcmp(rule->source, included ? "default.rules" : "site.rules") == 0,
                "rule %zu", i);
    }
    sparse_rules_free(rules);
    sparse_rules_free(defaults);
}

static void parameters_are_rules(void)
{
    static const char *const values[] = {"auto", " AUTO ", "", "Ring segment=4k\n", "tuned"};
    struct sparse_rules *rules = new_rules();
    struct sparse_error error;
    for (size_t i = 0; i < COUNT(values); i++)
        REQUIRE(
            sparse_rules_add_parameter(rules, SPARSE_SCAN, SPARSE_INTER_NODE, values[i], &error),
            "%s", error.message);
    require_meaning(rules, "scan inter_node * * ring segment=4k; scan inter_node * * tuned");
    const struct sparse_rule *rule = sparse_rules_at(rules, 0);
    REQUIRE(rule->line == 0 && strcmp(rule->source, "coll_sparse_scan_inter_node") == 0, "%s",
            rule->source);
    sparse_rules_free(rules);

    char choices[SPARSE_MESSAGE_BYTES], few[8];
    sparse_list_choices(SPARSE_BCAST, SPARSE_INTER_NODE, choices, sizeof choices);
    REQUIRE(strncmp(choices, "tree, ", 6) == 0 && strstr(choices, "direct") &&
                !strstr(choices, "shm"),
            "%s", choices);
    sparse_list_choices(SPARSE_BCAST, SPARSE_GLOBAL, few, sizeof few);
    REQUIRE(strcmp(few, "hierarc") == 0, "%s", few);
}

int main(void)
{
    fields_have_their_values();
    spellings_mean_the_same();
    sizes_are_exact();
    defaults_come_in_at_their_line();
    parameters_are_rules();
    return 0;
}
