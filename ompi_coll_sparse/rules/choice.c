/* Reads a rule's right-hand side, which is also a parameter's value. */
#include "rules/reader.h"

enum option { SEGMENT, MESSAGE, RADIX, RAILS, FANIN, PATTERN, PIPELINE, ORDER, OPTIONS };

#define AT(LEVEL) SPARSE_BIT(SPARSE_##LEVEL)

static const struct {
    const char *name;
    uint32_t levels;
} options[OPTIONS] = {
    [SEGMENT] = {"segment", AT(INTRA_NODE) | AT(INTER_NODE)},
    [MESSAGE] = {"message", AT(INTER_NODE)},
    [RADIX] = {"radix", AT(INTER_NODE)},
    [RAILS] = {"rails", AT(INTER_NODE)},
    [FANIN] = {"fanin", AT(INTRA_NODE)},
    [PATTERN] = {"pattern", AT(INTRA_NODE)},
    [PIPELINE] = {"pipeline", AT(GLOBAL)},
    [ORDER] = {"order", AT(GLOBAL)},
};

void sparse_add_algorithms(struct sparse_vocabulary *vocabulary, uint32_t collectives,
                           enum sparse_level level)
{
    for (int i = 0; i < SPARSE_ALGORITHMS; i++)
        if (sparse_algorithms[i].level == level && sparse_algorithms[i].collectives & collectives)
            sparse_vocabulary_add(vocabulary, sparse_algorithms[i].name);
}

static bool fail_unimplemented(struct sparse_reader *reader, struct sparse_word word,
                               uint32_t collectives)
{
    bool several = collectives & (collectives - 1);
    return sparse_refuse_at(reader, word, "%s does not implement %s", sparse_quote(word).text,
                            several ? "any of these collectives"
                                    : sparse_collectives[__builtin_ctz(collectives)].name);
}

/* Says why the current word is no choice for this rule, and which words are. */
static bool fail_choice(struct sparse_reader *reader, const struct sparse_rule *rule, int algorithm)
{
    struct sparse_vocabulary choices = {.kind = "choice"};
    if (reader->parameter)
        sparse_vocabulary_add(&choices, "auto");
    sparse_add_algorithms(&choices, rule->collectives, rule->level);
    char names[SPARSE_MESSAGE_BYTES];
    sparse_vocabulary_list(&choices, names, sizeof names);

    struct sparse_word word = reader->scanner.word;
    if (sparse_word_is(word, "sparse")) {
        sparse_refuse_at(reader, word, "sparse cannot delegate to itself");
    } else if (algorithm < 0) {
        const struct sparse_vocabulary *components = &reader->rules->known_components;
        sparse_vocabulary_add_all(&choices, components->names, (size_t)components->count);
        return sparse_refuse_unknown(reader, &choices);
    } else if (!sparse_algorithms[algorithm].collectives) {
        sparse_refuse_at(reader, word, "%s is a pattern inside a node, not a choice",
                         sparse_quote(word).text);
    } else if (sparse_algorithms[algorithm].level != rule->level) {
        sparse_refuse_at(reader, word, "%s is a choice for %s, not for %s", sparse_quote(word).text,
                         sparse_level_names[sparse_algorithms[algorithm].level],
                         sparse_level_names[rule->level]);
    } else {
        fail_unimplemented(reader, word, rule->collectives);
    }
    return sparse_refuse_more(reader, "; use a coll component or one of: %s", names);
}

static bool read_algorithm(struct sparse_reader *reader, struct sparse_rule *rule)
{
    struct sparse_word word = reader->scanner.word;
    int algorithm = sparse_vocabulary_find(&reader->algorithms, word);
    if (algorithm >= 0) {
        const struct sparse_algorithm_info *info = &sparse_algorithms[algorithm];
        if (info->level != rule->level || !(info->collectives & rule->collectives))
            return fail_choice(reader, rule, algorithm);
        rule->choice.algorithm = algorithm;
    } else {
        rule->choice.algorithm = SPARSE_DELEGATE;
        rule->choice.component = sparse_vocabulary_find(&reader->rules->known_components, word);
        if (rule->choice.component < 0)
            return fail_choice(reader, rule, algorithm);
    }
    sparse_scan_next(&reader->scanner);
    return true;
}

static bool read_amount(struct sparse_reader *reader, const char *what, uint64_t min, uint64_t max,
                        uint64_t *amount)
{
    struct sparse_word word = reader->scanner.word;
    if (!sparse_parse_size(word.text, word.length, amount) || *amount < min || *amount > max)
        return sparse_refuse_expected(reader, what);
    sparse_scan_next(&reader->scanner);
    return true;
}

static bool read_switch(struct sparse_reader *reader, const char *usual, const char *other,
                        bool *is_other)
{
    *is_other = sparse_word_is(reader->scanner.word, other);
    if (!*is_other && !sparse_word_is(reader->scanner.word, usual)) {
        struct sparse_vocabulary values = {.kind = "value"};
        sparse_vocabulary_add(&values, usual);
        sparse_vocabulary_add(&values, other);
        return sparse_refuse_unknown(reader, &values);
    }
    sparse_scan_next(&reader->scanner);
    return true;
}

static bool read_count(struct sparse_reader *reader, const char *what, int min, int max, int *count)
{
    uint64_t amount;
    if (!read_amount(reader, what, min, max, &amount))
        return false;
    *count = (int)amount;
    return true;
}

static bool read_pattern(struct sparse_reader *reader, struct sparse_rule *rule)
{
    struct sparse_vocabulary patterns = {.kind = "pattern"};
    enum sparse_algorithm rows[SPARSE_ALGORITHMS] = {0};
    for (int i = 0; i < SPARSE_ALGORITHMS; i++) {
        if (sparse_algorithms[i].as_pattern) {
            rows[patterns.count] = i;
            sparse_vocabulary_add(&patterns, sparse_algorithms[i].name);
        }
    }
    struct sparse_word word = reader->scanner.word;
    int pattern;
    if (!sparse_read_name(reader, &patterns, &pattern))
        return false;
    rule->choice.pattern = rows[pattern];
    return sparse_algorithms[rows[pattern]].as_pattern & rule->collectives ||
           fail_unimplemented(reader, word, rule->collectives);
}

static bool read_value(struct sparse_reader *reader, enum option option, struct sparse_rule *rule)
{
    _Static_assert(SPARSE_MAX_SEGMENT == 1 << 30 && SPARSE_MAX_FANIN == 64 &&
                       SPARSE_MIN_MESSAGE == 256 && SPARSE_MAX_RADIX == 1024 &&
                       SPARSE_MAX_RAILS == 64,
                   "the messages state the limits");
    struct sparse_choice *choice = &rule->choice;
    switch (option) {
    case SEGMENT:
        return read_amount(reader, "a segment size from 1 to 1g", 1, SPARSE_MAX_SEGMENT,
                           &choice->segment);
    case MESSAGE:
        return read_amount(reader, "a message size from 256 to 1g", SPARSE_MIN_MESSAGE,
                           SPARSE_MAX_SEGMENT, &choice->message);
    case RADIX:
        return read_count(reader, "a radix from 2 to 1024", 2, SPARSE_MAX_RADIX, &choice->radix);
    case RAILS:
        return read_count(reader, "a number of rails from 1 to 64", 1, SPARSE_MAX_RAILS,
                          &choice->rails);
    case FANIN:
        return read_count(reader, "a fan-in from 1 to 64", 1, SPARSE_MAX_FANIN, &choice->fanin);
    case PATTERN:
        return read_pattern(reader, rule);
    case PIPELINE:
        return read_switch(reader, "on", "off", &choice->one_segment);
    default:
        return read_switch(reader, "any", "fixed", &choice->fixed_order);
    }
}

/* Says why the current word is no option of this rule's choice, and which words are. */
static bool fail_option(struct sparse_reader *reader, const struct sparse_rule *rule, bool known)
{
    struct sparse_vocabulary fitting = {.kind = "option"};
    for (int i = 0; i < OPTIONS; i++)
        if (options[i].levels & SPARSE_BIT(rule->level))
            sparse_vocabulary_add(&fitting, options[i].name);
    if (!known)
        return sparse_refuse_unknown(reader, &fitting);
    char names[SPARSE_MESSAGE_BYTES];
    sparse_vocabulary_list(&fitting, names, sizeof names);
    struct sparse_word word = reader->scanner.word;
    return sparse_refuse_at(reader, word, "%s is not an option of \"%s\", which takes: %s",
                            sparse_quote(word).text, sparse_algorithms[rule->choice.algorithm].name,
                            names);
}

static bool read_option(struct sparse_reader *reader, struct sparse_rule *rule, uint32_t *given)
{
    struct sparse_word word = reader->scanner.word;
    enum option option = 0;
    while (option < OPTIONS && !sparse_word_is(word, options[option].name))
        option++;
    if (option == OPTIONS || !(options[option].levels & SPARSE_BIT(rule->level)))
        return fail_option(reader, rule, option < OPTIONS);
    if (*given & SPARSE_BIT(option))
        return sparse_refuse_at(reader, word, "%s is given twice", sparse_quote(word).text);
    *given |= SPARSE_BIT(option);
    sparse_scan_next(&reader->scanner);
    if (!sparse_scan_mark(&reader->scanner, '='))
        return sparse_refuse_expected(reader, "\"=\" and a value");
    return read_value(reader, option, rule);
}

bool sparse_read_choice(struct sparse_reader *reader, struct sparse_rule *rule)
{
    struct sparse_word name = reader->scanner.word;
    if (!read_algorithm(reader, rule))
        return false;
    enum sparse_algorithm algorithm = rule->choice.algorithm;
    for (uint32_t given = 0; reader->scanner.word.length > 0;) {
        struct sparse_word word = reader->scanner.word;
        if (algorithm == SPARSE_DELEGATE || algorithm == SPARSE_PREVIOUS)
            return sparse_refuse_at(reader, word, "%s takes no options, but %s follows it",
                                    sparse_quote(name).text, sparse_quote(word).text);
        if (given)
            sparse_scan_mark(&reader->scanner, ',');
        if (!read_option(reader, rule, &given))
            return false;
    }
    return true;
}
