#include "rules/words.h"

#include "rules/rules.h"

#include <string.h>

#define BYTE_ORDER_MARK "\xef\xbb\xbf"
#define NO_BREAK_SPACE "\xc2\xa0"

enum character { LETTER, BLANK, NEWLINE, SEPARATOR, COMMENT, MARK, MAYBE_BLANK };

static const unsigned char classes[256] = {
    [' '] = BLANK,    ['\t'] = BLANK,       ['\f'] = BLANK,       ['\v'] = BLANK,
    ['\n'] = NEWLINE, ['\r'] = NEWLINE,     [';'] = SEPARATOR,    ['#'] = COMMENT,
    [','] = MARK,     ['='] = MARK,         ['@'] = MARK,         ['['] = MARK,
    [']'] = MARK,     [0xc2] = MAYBE_BLANK, [0xef] = MAYBE_BLANK,
};

static enum character class_at(const char *at)
{
    return classes[(unsigned char)*at];
}

static size_t prefix_length(const char *at, const char *end, const char *prefix)
{
    size_t length = strlen(prefix);
    return (size_t)(end - at) >= length && memcmp(at, prefix, length) == 0 ? length : 0;
}

/* Text from a web page has no-break spaces, and joined files have byte order marks inside. */
static size_t wide_blank_length(const char *at, const char *end)
{
    return prefix_length(at, end, BYTE_ORDER_MARK) + prefix_length(at, end, NO_BREAK_SPACE);
}

static const char *skip_blanks(const char *at, const char *end)
{
    for (;;) {
        while (at < end && class_at(at) == BLANK)
            at++;
        if (at == end || class_at(at) != MAYBE_BLANK || wide_blank_length(at, end) == 0)
            break;
        at += wide_blank_length(at, end);
    }
    if (at < end && class_at(at) == COMMENT)
        while (at < end && class_at(at) != NEWLINE)
            at++;
    return at;
}

static const char *skip_word(const char *at, const char *end)
{
    if (at < end && class_at(at) == MARK)
        return at + 1;
    for (;; at++) {
        while (at < end && class_at(at) == LETTER)
            at++;
        if (at == end || class_at(at) != MAYBE_BLANK || wide_blank_length(at, end) != 0)
            return at;
    }
}

static void read_word(struct sparse_scanner *scanner, const char *at)
{
    at = skip_blanks(at, scanner->end);
    scanner->word.text = at;
    scanner->word.length = (unsigned)(skip_word(at, scanner->end) - at);
}

static void pass_line_end(struct sparse_scanner *scanner)
{
    const char *at = scanner->word.text;
    scanner->word.line += class_at(at) == NEWLINE;
    read_word(scanner, at + (prefix_length(at, scanner->end, "\r\n") ? 2 : 1));
}

static void pass_line_ends(struct sparse_scanner *scanner)
{
    while (scanner->word.length == 0 && !sparse_scan_done(scanner))
        pass_line_end(scanner);
}

void sparse_scan_start(struct sparse_scanner *scanner, const char *text, size_t length)
{
    *scanner = (struct sparse_scanner){.word.line = 1, .end = text + length};
    scanner->begin = text + prefix_length(text, scanner->end, BYTE_ORDER_MARK);
    read_word(scanner, scanner->begin);
    pass_line_ends(scanner);
}

void sparse_scan_next(struct sparse_scanner *scanner)
{
    bool at_line_end = scanner->word.length == 0;
    if (!at_line_end)
        read_word(scanner, scanner->word.text + scanner->word.length);
    if (at_line_end || !scanner->lines_matter)
        pass_line_ends(scanner);
}

int sparse_word_column(const struct sparse_scanner *scanner, struct sparse_word word)
{
    int column = 1;
    for (const char *at = word.text; at > scanner->begin && class_at(at - 1) != NEWLINE; at--)
        column += (at[-1] & 0xc0) != 0x80; /* not the continuation of a UTF-8 character */
    return column;
}

static bool is_digit(char letter)
{
    return letter >= '0' && letter <= '9';
}

bool sparse_word_is_number(struct sparse_word word)
{
    for (size_t i = 0; i < word.length; i++)
        if (!is_digit(word.text[i]))
            return false;
    return word.length > 0;
}

static bool skip_letter(const char **at, const char *end, char letter)
{
    bool found = *at < end && sparse_lower(**at) == letter;
    *at += found;
    return found;
}

bool sparse_parse_size(const char *text, size_t length, uint64_t *size)
{
    const char *at = text, *end = text + length;
    uint64_t value = 0;
    for (; at < end && is_digit(*at); at++)
        if (__builtin_mul_overflow(value, 10, &value) ||
            __builtin_add_overflow(value, *at - '0', &value))
            return false;
    if (at == text)
        return false;
    int shift = skip_letter(&at, end, 'k')   ? 10
                : skip_letter(&at, end, 'm') ? 20
                : skip_letter(&at, end, 'g') ? 30
                                             : 0;
    if (shift)
        skip_letter(&at, end, 'i');
    skip_letter(&at, end, 'b');
    if (at != end || value > UINT64_MAX >> shift)
        return false;
    *size = value << shift;
    return true;
}

bool sparse_parse_boolean(const char *text, bool *value)
{
    static const char *const words[] = {"off", "on", "no", "yes", "false", "true", "0", "1"};
    struct sparse_word word = {.text = text, .length = strlen(text)};
    for (size_t i = 0; i < sizeof words / sizeof *words; i++) {
        if (sparse_word_is(word, words[i])) {
            *value = i % 2;
            return true;
        }
    }
    return false;
}
