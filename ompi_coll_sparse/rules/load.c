/* Adds files, text and parameters to a list of rules: wholly, or not at all. */
#include "rules/reader.h"

#include <stdlib.h>
#include <string.h>

static bool start(struct sparse_reader *reader, const char *text, size_t length)
{
    char *source = sparse_rules_keep_name(reader->rules, reader->source);
    if (!source)
        return sparse_refuse(reader, "out of memory");
    sparse_make_harmless(source);
    reader->source = source;
    return sparse_reader_start(reader, text, length);
}

static bool finish(struct sparse_reader *reader, bool read)
{
    const char *failure = read ? sparse_rules_commit(reader->rules) : NULL;
    sparse_rules_discard(reader->rules);
    return failure ? sparse_refuse(reader, "%s", failure) : read;
}

static bool has_numbers_only(struct sparse_scanner scanner)
{
    scanner.lines_matter = false;
    while (sparse_word_is_number(scanner.word))
        sparse_scan_next(&scanner);
    return sparse_scan_done(&scanner);
}

static bool read_any_format(struct sparse_reader *reader)
{
    static const char advice[] =
        "coll_tuned_dynamic_rules_filename applies wherever a rule delegates to tuned";
    const struct sparse_scanner top = reader->scanner;
    if (sparse_is_tuned_format(top))
        return sparse_refuse_at(reader, top.word, "this is a rules file of coll/tuned; %s", advice);
    if (!sparse_word_is_number(top.word))
        return sparse_read_own_format(reader);
    if (sparse_read_han_format(reader))
        return true;
    if (sparse_resembles_tuned_format(top, &reader->rules->known_components)) {
        struct sparse_error as_han = *reader->error;
        return sparse_refuse_at(reader, top.word,
                                "this looks like a rules file of coll/tuned; %s (if it is "
                                "coll/han's: %s)",
                                advice, as_han.message);
    }
    if (has_numbers_only(top))
        sparse_refuse_more(reader, " (read in coll/han's format; if the file is coll/tuned's, %s)",
                           advice);
    return false;
}

bool sparse_rules_add_text(struct sparse_rules *rules, const char *source, const char *text,
                           size_t length, struct sparse_error *error)
{
    struct sparse_reader reader = {.rules = rules, .error = error, .source = source};
    return finish(&reader, start(&reader, length ? text : "", length) && read_any_format(&reader));
}

bool sparse_rules_add_file(struct sparse_rules *rules, const char *path, struct sparse_error *error)
{
    struct sparse_reader reader = {.error = error, .source = path};
    size_t length = 0;
    char *text = sparse_reader_load(&reader, "rules", &length);
    if (!text)
        return false;
    bool added = sparse_rules_add_text(rules, path, text, length, error);
    free(text);
    return added;
}

bool sparse_rules_add_default(struct sparse_rules *rules, struct sparse_error *error)
{
    struct sparse_reader reader = {.rules = rules, .error = error, .source = "built-in rules"};
    return finish(&reader, sparse_include_default(&reader));
}

static bool read_parameter(struct sparse_reader *reader, enum sparse_collective collective,
                           enum sparse_level level)
{
    struct sparse_scanner *scanner = &reader->scanner;
    if (sparse_word_is(scanner->word, "auto")) {
        sparse_scan_next(scanner);
    } else if (!sparse_scan_done(scanner)) {
        struct sparse_rule rule = sparse_reader_new_rule(reader);
        rule.collectives = SPARSE_BIT(collective);
        rule.level = level;
        if (!sparse_read_choice(reader, &rule) || !sparse_reader_draft(reader, &rule))
            return false;
    }
    if (scanner->word.length == 0)
        sparse_scan_next(scanner);
    return sparse_scan_done(scanner) || sparse_refuse_expected(reader, "the end of the value");
}

bool sparse_rules_add_parameter(struct sparse_rules *rules, enum sparse_collective collective,
                                enum sparse_level level, const char *value,
                                struct sparse_error *error)
{
    /* Nearly every parameter has this value, in every MPI_Init. */
    if (!value || strcmp(value, "auto") == 0)
        return true;
    char name[SPARSE_MAX_NAME_BYTES];
    snprintf(name, sizeof name, "coll_sparse_%s_%s", sparse_collectives[collective].name,
             sparse_level_names[level]);
    struct sparse_reader reader = {
        .rules = rules, .error = error, .source = name, .parameter = true};
    return finish(&reader, start(&reader, value, strlen(value)) &&
                               read_parameter(&reader, collective, level));
}
