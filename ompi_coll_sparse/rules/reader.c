#include "rules/reader.h"

#include <string.h>

static bool is_utf16(const char *text, size_t length)
{
    return length >= 2 && (memcmp(text, "\xff\xfe", 2) == 0 || memcmp(text, "\xfe\xff", 2) == 0);
}

bool sparse_reader_start(struct sparse_reader *reader, const char *text, size_t length)
{
    if (length > SPARSE_MAX_TEXT_BYTES)
        return sparse_fail(reader, "too large for a rules file: the limit is %d MiB",
                           SPARSE_MAX_TEXT_BYTES >> 20);
    if (is_utf16(text, length))
        return sparse_fail(reader, "the text is in UTF-16; save it as UTF-8 or ASCII");
    if (memchr(text, '\0', length))
        return sparse_fail(reader, "has NUL bytes, so it is binary or UTF-16; "
                                   "rules are text in UTF-8 or ASCII");

    reader->collectives.kind = "collective";
    for (int i = 0; i < SPARSE_COLLECTIVES; i++)
        sparse_vocabulary_add(&reader->collectives, sparse_collectives[i].name);
    reader->levels.kind = "level";
    SPARSE_VOCABULARY_ADD_ARRAY(&reader->levels, sparse_level_names);
    for (int i = 0; i < SPARSE_ALGORITHMS; i++)
        sparse_vocabulary_add(&reader->algorithms, sparse_algorithms[i].name);

    sparse_scan_start(&reader->scanner, text, length);
    reader->scanner.lines_matter = true;
    return true;
}

bool sparse_read_name(struct sparse_reader *reader, const struct sparse_vocabulary *vocabulary,
                      int *index)
{
    *index = sparse_vocabulary_find(vocabulary, reader->scanner.word);
    if (*index < 0)
        return sparse_fail_unknown(reader, vocabulary);
    sparse_scan_next(&reader->scanner);
    return true;
}

struct sparse_rule sparse_reader_new_rule(const struct sparse_reader *reader)
{
    return (struct sparse_rule){
        .size.max = UINT64_MAX,
        .bytes.max = UINT64_MAX,
        .source = reader->source,
        .line = reader->parameter ? 0 : reader->scanner.word.line,
        .built_in = reader->built_in,
    };
}

bool sparse_reader_draft(struct sparse_reader *reader, const struct sparse_rule *rule)
{
    const char *failure = sparse_rules_draft(reader->rules, rule);
    return !failure || sparse_fail_at(reader, reader->scanner.word, "%s", failure);
}
