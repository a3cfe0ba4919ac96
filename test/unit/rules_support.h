/* What the tests of the rules and their fuzzer share. */
#ifndef SPARSE_TEST_RULES_SUPPORT_H
#define SPARSE_TEST_RULES_SUPPORT_H

#include "rules/rules.h"

#include <stdlib.h>
#include <string.h>

#define COUNT(array) (sizeof(array) / sizeof *(array))

/* Unlike assert, it stays under NDEBUG, and says what it was looking at. */
#define REQUIRE(condition, ...)                                                                    \
    do {                                                                                           \
        if (!(condition)) {                                                                        \
            fprintf(stderr, "%s:%d: %s: ", __FILE__, __LINE__, #condition);                        \
            fprintf(stderr, __VA_ARGS__);                                                          \
            fputc('\n', stderr);                                                                   \
            abort();                                                                               \
        }                                                                                          \
    } while (0)

/* From 0 to bound - 1. Never seeded, so every run draws the same. */
static inline int draw(int bound)
{
    return (int)(random() % bound);
}

static inline struct sparse_rules *new_rules(void)
{
    static const char *const loaded[] = {"tuned", "sparse", "vendor", NULL};
    struct sparse_rules *rules = sparse_rules_new(loaded);
    REQUIRE(rules, "out of memory");
    return rules;
}

static inline struct sparse_rules *parse(const char *text)
{
    struct sparse_rules *rules = new_rules();
    struct sparse_error error;
    REQUIRE(sparse_rules_add_text(rules, "site.rules", text, strlen(text), &error), "%s in:\n%s",
            error.message, text);
    return rules;
}

/* The caller frees the text. */
static inline char *printed(const struct sparse_rules *rules)
{
    char *text;
    size_t length;
    FILE *out = open_memstream(&text, &length);
    REQUIRE(out, "out of memory");
    if (sparse_rules_network(rules)) {
        sparse_rules_print_network(rules, out);
        fputc('\n', out);
    }
    for (size_t i = 0; i < sparse_rules_count(rules); i++) {
        sparse_rule_print(rules, sparse_rules_at(rules, i), out);
        fputc('\n', out);
    }
    fclose(out);
    return text;
}

static inline void require_meaning(const struct sparse_rules *rules, const char *expected_text)
{
    struct sparse_rules *expected = parse(expected_text);
    char *found = printed(rules), *wanted = printed(expected);
    REQUIRE(strcmp(found, wanted) == 0, "found:\n%swanted:\n%s", found, wanted);
    REQUIRE(sparse_rules_hash(rules) == sparse_rules_hash(expected), "for:\n%s", found);
    free(found);
    free(wanted);
    sparse_rules_free(expected);
}

static inline void require_same(const char *text, const char *expected_text)
{
    struct sparse_rules *rules = parse(text);
    require_meaning(rules, expected_text);
    sparse_rules_free(rules);
}

static inline void require_round_trip(const struct sparse_rules *rules)
{
    char *text = printed(rules);
    require_meaning(rules, text);
    free(text);
}

/* The indexed search must find just what a look at every rule finds. Returns how many. */
static inline size_t require_search(const struct sparse_rules *rules,
                                    enum sparse_collective collective, enum sparse_level level,
                                    uint64_t size, uint64_t bytes)
{
    const struct sparse_rule *found = NULL;
    size_t matches = 0;
    for (size_t i = 0; i < sparse_rules_count(rules); i++) {
        const struct sparse_rule *rule = sparse_rules_at(rules, i);
        if (rule->collectives & SPARSE_BIT(collective) && rule->level == level &&
            sparse_range_holds(rule->size, size) && sparse_range_holds(rule->bytes, bytes)) {
            found = sparse_rules_next(rules, found, collective, level, size, bytes);
            REQUIRE(found == rule, "missed rule %zu", i);
            matches++;
        }
    }
    REQUIRE(!sparse_rules_next(rules, found, collective, level, size, bytes), "a match too many");
    return matches;
}

#endif
