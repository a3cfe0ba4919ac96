/* A libFuzzer target for both rules formats and for parameters' values. */
#include "../unit/rules_support.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void check_error(const struct sparse_error *error, const char *source)
{
    REQUIRE(strncmp(error->message, source, strlen(source)) == 0, "%s", error->message);
    for (const char *letter = error->message; *letter; letter++)
        REQUIRE(*letter >= ' ' && *letter <= '~', "byte %d in a message", *letter);
}

static void check_rules(const struct sparse_rules *rules)
{
    require_round_trip(rules);
    size_t count = sparse_rules_count(rules);
    for (size_t i = 0; i < count; i += 1 + count / 8) {
        const struct sparse_rule *rule = sparse_rules_at(rules, i);
        REQUIRE(rule->collectives, "rule %zu is for no collective", i);
        REQUIRE(require_search(rules, __builtin_ctz(rule->collectives), rule->level, rule->size.max,
                               rule->bytes.min),
                "rule %zu does not match its own corner", i);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct sparse_rules *rules = parse("bcast global 2 * adapt");
    uint64_t before = sparse_rules_hash(rules);
    struct sparse_error error;
    if (!sparse_rules_add_text(rules, "fuzz", (const char *)data, size, &error)) {
        check_error(&error, "fuzz:");
        REQUIRE(sparse_rules_hash(rules) == before, "a failure changed the list");
    }

    char *value = strndup((const char *)data, size);
    if (!sparse_rules_add_parameter(rules, size % SPARSE_COLLECTIVES, size % SPARSE_LEVELS, value,
                                    &error))
        check_error(&error, "coll_sparse_");
    free(value);

    check_rules(rules);
    sparse_rules_free(rules);
    return 0;
}
