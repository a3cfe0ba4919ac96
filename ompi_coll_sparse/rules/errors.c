/* Words the errors of both parsers: `file:line:column: cause; did you mean "x"?`. */
#include "rules/reader.h"

#include <stdarg.h>
#include <string.h>

enum {
    QUOTED_LETTERS = 40,
    SOURCE_BYTES = 400, /* of a long path, only the end is shown: the cause must fit too */
};

struct sparse_quoted sparse_quote(struct sparse_word word)
{
    struct sparse_quoted quoted = {"\""};
    _Static_assert(sizeof quoted.text >= QUOTED_LETTERS * (sizeof "\\xff" - 1) + sizeof "\"...\"",
                   "every letter may need an escape");
    size_t used = 1;
    for (size_t i = 0; i < word.length && i < QUOTED_LETTERS; i++) {
        unsigned char letter = (unsigned char)word.text[i];
        bool plain = letter >= ' ' && letter <= '~';
        used += (size_t)snprintf(quoted.text + used, sizeof quoted.text - used,
                                 plain ? "%c" : "\\x%02x", letter);
    }
    snprintf(quoted.text + used, sizeof quoted.text - used, "%s\"",
             word.length > QUOTED_LETTERS ? "..." : "");
    return quoted;
}

void sparse_make_harmless(char *name)
{
    for (unsigned char *at = (unsigned char *)name; *at; at++) {
        if (at[0] == 0xc2 && at[1] >= 0x80 && at[1] < 0xa0) /* a C1 control, in UTF-8 */
            at[0] = at[1] = '?';
        else if (*at < ' ' || *at == 0x7f)
            *at = '?';
    }
}

__attribute__((format(printf, 2, 0))) static void append(struct sparse_error *error,
                                                         const char *format, va_list arguments)
{
    size_t used = strlen(error->message);
    vsnprintf(error->message + used, sizeof error->message - used, format, arguments);
}

bool sparse_refuse_more(struct sparse_reader *reader, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    append(reader->error, format, arguments);
    va_end(arguments);
    return false;
}

static void start_message(struct sparse_reader *reader, const struct sparse_word *word)
{
    size_t length = strlen(reader->source);
    size_t cut = length > SOURCE_BYTES ? length - SOURCE_BYTES : 0;
    reader->error->message[0] = '\0';
    sparse_refuse_more(reader, "%s%s", cut ? "..." : "", reader->source + cut);
    sparse_make_harmless(reader->error->message);
    if (word && !reader->parameter)
        sparse_refuse_more(reader, ":%d:%d", word->line,
                           sparse_word_column(&reader->scanner, *word));
    sparse_refuse_more(reader, ": ");
}

bool sparse_refuse(struct sparse_reader *reader, const char *format, ...)
{
    start_message(reader, NULL);
    va_list arguments;
    va_start(arguments, format);
    append(reader->error, format, arguments);
    va_end(arguments);
    return false;
}

bool sparse_refuse_at(struct sparse_reader *reader, struct sparse_word word, const char *format,
                      ...)
{
    start_message(reader, &word);
    va_list arguments;
    va_start(arguments, format);
    append(reader->error, format, arguments);
    va_end(arguments);
    return false;
}

bool sparse_refuse_expected(struct sparse_reader *reader, const char *what)
{
    struct sparse_word word = reader->scanner.word;
    sparse_refuse_at(reader, word, "expected %s, found ", what);
    if (word.length > 0)
        return sparse_refuse_more(reader, "%s", sparse_quote(word).text);
    const char *unit = reader->scanner.lines_matter ? "line" : "file";
    return sparse_refuse_more(reader, "the end of the %s", reader->parameter ? "value" : unit);
}

bool sparse_refuse_unknown(struct sparse_reader *reader, const struct sparse_vocabulary *vocabulary)
{
    struct sparse_word word = reader->scanner.word;
    const char *nearest = NULL;
    if (word.length == 0) {
        sparse_refuse_at(reader, word, "missing %s", vocabulary->kind);
    } else {
        sparse_refuse_at(reader, word, "unknown %s %s", vocabulary->kind, sparse_quote(word).text);
        nearest = sparse_vocabulary_nearest(vocabulary, word);
    }
    if (nearest)
        sparse_refuse_more(reader, "; did you mean \"%s\"?", nearest);
    if (nearest && !reader->parameter)
        return false;
    char names[SPARSE_MESSAGE_BYTES];
    sparse_vocabulary_list(vocabulary, names, sizeof names);
    return sparse_refuse_more(reader, "%s one of: %s", nearest ? " Use" : "; use", names);
}
