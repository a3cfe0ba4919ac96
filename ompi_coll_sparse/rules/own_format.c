/* Reads our own format: a rule, `include default` or `network ...` on each line. */
#include "rules/reader.h"

#include <string.h>

static const char default_text[] = {
#include "default_rules.inc"
};

static bool fail_collective(struct sparse_reader *reader, bool starts_line)
{
    struct sparse_vocabulary fitting = reader->collectives;
    if (starts_line) {
        sparse_vocabulary_add(&fitting, "include");
        sparse_vocabulary_add(&fitting, "network");
    }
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

/* Joins the rest of the line, with commas for the blanks between figures. False if it is too long.
 */
static bool join_figures(struct sparse_scanner *scanner, char *text, size_t size)
{
    size_t used = 0;
    for (bool after_mark = true; scanner->word.length > 0; sparse_scan_next(scanner)) {
        struct sparse_word word = scanner->word;
        bool mark = sparse_word_is(word, ",") || sparse_word_is(word, "=");
        if (used + word.length + 2 > size)
            return false;
        if (!mark && !after_mark)
            text[used++] = ',';
        memcpy(text + used, word.text, word.length);
        used += word.length;
        after_mark = mark;
    }
    text[used] = '\0';
    return true;
}

static bool read_network(struct sparse_reader *reader)
{
    struct sparse_rules *rules = reader->rules;
    if (rules->drafted_network)
        return sparse_refuse_at(reader, reader->scanner.word, "the network is given twice");
    sparse_scan_next(&reader->scanner);
    struct sparse_word first = reader->scanner.word;
    char text[SPARSE_MESSAGE_BYTES];
    rules->network = (struct sparse_network){0};
    rules->drafted_network = join_figures(&reader->scanner, text, sizeof text) &&
                             sparse_network_parse(text, &rules->network);
    return rules->drafted_network ||
           sparse_refuse_at(reader, first, "the network is not " SPARSE_NETWORK_WANTED);
}

static bool read_line(struct sparse_reader *reader)
{
    if (sparse_word_is(reader->scanner.word, "include"))
        return read_include(reader);
    if (sparse_word_is(reader->scanner.word, "network"))
        return read_network(reader);
    return read_rule(reader);
}

bool sparse_read_own_format(struct sparse_reader *reader)
{
    for (; !sparse_scan_done(&reader->scanner); sparse_scan_next(&reader->scanner))
        if (!read_line(reader))
            return false;
    return true;
}
