/* Recognises coll/tuned's rules files, which start like coll/han's. */
#include "rules/reader.h"

enum { FIELDS = 4 }; /* of a rule: bytes, algorithm, fan-out, segment size */

/* Passes the topology that may follow a number too, as in "0@disjoint". */
static bool read_number(struct sparse_scanner *scanner, uint64_t *number)
{
    struct sparse_word word = scanner->word;
    sparse_scan_next(scanner);
    if (sparse_scan_mark(scanner, '@'))
        sparse_scan_next(scanner);
    return sparse_word_is_number(word) && sparse_parse_size(word.text, word.length, number);
}

/* Reads a block's head: what it is for, and how many entries it has. */
static bool read_head(struct sparse_scanner *scanner, uint64_t *count)
{
    uint64_t subject;
    return read_number(scanner, &subject) && read_number(scanner, count);
}

/* tuned wants its first rule to be for 0 bytes. In that place han has a size, which is never 0. */
static bool read_communicator_size(struct sparse_scanner *scanner, bool *has_rule)
{
    uint64_t rules, field;
    if (!read_head(scanner, &rules))
        return false;
    for (uint64_t i = 0; i / FIELDS < rules; i++)
        if (!read_number(scanner, &field) || (i == 0 && field != 0))
            return false;
    *has_rule |= rules > 0;
    return true;
}

bool sparse_is_tuned_format(struct sparse_scanner scanner)
{
    if (sparse_word_starts(scanner.word, "rule-file-version-") ||
        sparse_word_starts(scanner.word, "{"))
        return true;
    scanner.lines_matter = false;
    uint64_t collectives, sizes;
    bool has_rule = false;
    if (!read_number(&scanner, &collectives))
        return false;
    for (; collectives > 0; collectives--) {
        if (!read_head(&scanner, &sizes))
            return false;
        for (; sizes > 0; sizes--)
            if (!read_communicator_size(&scanner, &has_rule))
                return false;
    }
    return has_rule;
}

/* Counts the numbers that follow one another on this line, and passes them. */
static int count_numbers(struct sparse_scanner *scanner)
{
    int count = 0;
    for (uint64_t ignored; sparse_word_is_number(scanner->word); count++)
        read_number(scanner, &ignored);
    return count;
}

static bool starts_with_rule_for_no_bytes(struct sparse_scanner scanner)
{
    enum { NUMBERS_IN_FRONT = 5 };
    uint64_t number;
    scanner.lines_matter = false;
    for (int i = 0; i < NUMBERS_IN_FRONT; i++)
        if (!read_number(&scanner, &number))
            return false;
    scanner.lines_matter = true;
    return sparse_word_is(scanner.word, "0") && count_numbers(&scanner) >= FIELDS;
}

bool sparse_resembles_tuned_format(struct sparse_scanner scanner,
                                   const struct sparse_vocabulary *components)
{
    bool has_rule = starts_with_rule_for_no_bytes(scanner);
    scanner.lines_matter = true;
    for (; !sparse_scan_done(&scanner); sparse_scan_next(&scanner)) {
        int numbers = count_numbers(&scanner); /* newer files add a limit on requests */
        has_rule = has_rule || numbers == FIELDS || numbers == FIELDS + 1;
        for (; scanner.word.length > 0; sparse_scan_next(&scanner))
            if (sparse_vocabulary_find(components, scanner.word) >= 0)
                return false;
    }
    return has_rule;
}
