/* Reads our own format: a rule, or `include default`, on each line. */
#include "rules/reader.h"

#include <string.h>

static const char default_text[] = {
#include "default_rules.inc"
};

static bool fail_collective(struct sparse_reader *reader, bool starts_line)
{
    struct sparse_vocabulary fitting = reader->collectives;
    if (starts_line)
        sparse_vocabulary_add(&fitting, "include");
    return sparse_refuse_unknown(reader, &fitting);
}

static bool read_collectives(struct sparse_reader *reader, uint32_t *collectives)
{
    do {
        int collective = sparse_vocabulary_find(&reader->collectives, reader->scanner.word);
        if (collective < 0 && !sparse_word_is(reader->scanner.word, "*"))
            return fail_collective(reader, *collectives == 0);
        *collectives |= collective < 0 ? SPARSE_EVERY_COLLECTIVE : SPARSE_BIT(collective);
        sparse_scan_next(&reader->scanner);
    } while (sparse_scan_mark(&reader->scanner, ','));
    return true;
}

/* Takes a range that is open at both ends. */
static bool parse_range(struct sparse_word word, struct sparse_range *range)
{
    const char *dash = memchr(word.text, '-', word.length);
    size_t before = dash ? (size_t)(dash - word.text) : word.length;
    if (!sparse_parse_size(word.text, before, &range->min))
        return false;
    if (!dash) {
        range->max = range->min;
        return true;
    }
    size_t after = word.length - before - 1;
    return after == 0 || sparse_parse_size(dash + 1, after, &range->max);
}

static bool read_range(struct sparse_reader *reader, const char *what, struct sparse_range *range)
{
    if (sparse_scan_mark(&reader->scanner, '*'))
        return true;
    struct sparse_word word = reader->scanner.word;
    if (!parse_range(word, range)) {
        sparse_refuse_expected(reader, what);
        return sparse_refuse_more(reader, "; write *, N, A-B or A-, with whole numbers and no "
                                          "spaces, as in 0-64k");
    }
    if (range->min > range->max)
        return sparse_refuse_at(reader, word, "the range %s is empty: it ends before it starts",
                                sparse_quote(word).text);
    sparse_scan_next(&reader->scanner);
    return true;
}

static bool read_rule(struct sparse_reader *reader)
{
    struct sparse_rule rule = sparse_reader_new_rule(reader);
    int level;
    if (!read_collectives(reader, &rule.collectives) ||
        !sparse_read_name(reader, &reader->levels, &level))
        return false;
    rule.level = level;
    return read_range(reader, "a range of sizes", &rule.size) &&
           read_range(reader, "a range of bytes", &rule.bytes) &&
           sparse_read_choice(reader, &rule) && sparse_reader_draft(reader, &rule);
}

bool sparse_include_default(struct sparse_reader *reader)
{
    struct sparse_error error;
    struct sparse_reader inner = {
        .rules = reader->rules, .error = &error, .source = "default.rules", .built_in = true};
    bool read = sparse_reader_start(&inner, default_text, sizeof default_text);
    for (; read && !sparse_scan_done(&inner.scanner); sparse_scan_next(&inner.scanner))
        read = read_rule(&inner);
    return read || sparse_refuse(reader, "%s", error.message);
}

static bool read_include(struct sparse_reader *reader)
{
    sparse_scan_next(&reader->scanner);
    if (!sparse_word_is(reader->scanner.word, "default"))
        return sparse_refuse_expected(reader, "\"default\", the only thing to include");
    sparse_scan_next(&reader->scanner);
    if (reader->scanner.word.length > 0)
        return sparse_refuse_expected(reader, "the end of the line");
    return sparse_include_default(reader);
}

bool sparse_read_own_format(struct sparse_reader *reader)
{
    for (; !sparse_scan_done(&reader->scanner); sparse_scan_next(&reader->scanner)) {
        bool include = sparse_word_is(reader->scanner.word, "include");
        if (!(include ? read_include(reader) : read_rule(reader)))
            return false;
    }
    return true;
}
