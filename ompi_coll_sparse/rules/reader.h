/* What the parsers share: the place in the text, the names of the fields, and the errors. */
#ifndef SPARSE_READER_H
#define SPARSE_READER_H

#include "rules/list.h"

struct sparse_reader {
    struct sparse_rules *rules;
    struct sparse_error *error;
    const char *source;
    bool parameter; /* a parameter's value has no lines */
    bool built_in;
    struct sparse_scanner scanner;
    struct sparse_vocabulary collectives, levels, algorithms;
};

/* The contents of the file that `source` names, for the caller to free; or NULL and an error. */
char *sparse_reader_load(struct sparse_reader *reader, const char *kind, size_t *length);
/* Takes a reader whose first five fields are set. Fails for what is too long, or is not text. */
bool sparse_reader_start(struct sparse_reader *reader, const char *text, size_t length);

/* Each of these fills the error and returns false. */
bool sparse_refuse(struct sparse_reader *reader, const char *format, ...)
    __attribute__((format(printf, 2, 3)));
bool sparse_refuse_at(struct sparse_reader *reader, struct sparse_word word, const char *format,
                      ...) __attribute__((format(printf, 3, 4)));
bool sparse_refuse_more(struct sparse_reader *reader, const char *format, ...)
    __attribute__((format(printf, 2, 3)));
/* "expected WHAT, found ...", at the current word. */
bool sparse_refuse_expected(struct sparse_reader *reader, const char *what);
/* The current word is not in the vocabulary. */
bool sparse_refuse_unknown(struct sparse_reader *reader,
                           const struct sparse_vocabulary *vocabulary);

/* A word in quotes, shortened, with nothing in it that a terminal would act on. */
struct sparse_quoted {
    char text[176];
};
struct sparse_quoted sparse_quote(struct sparse_word word);
/* Replaces control characters, and leaves a name in any script readable. */
void sparse_make_harmless(char *name);

/* Each of these reads at the current word and moves on, or fills the error and returns false. */
bool sparse_read_name(struct sparse_reader *reader, const struct sparse_vocabulary *vocabulary,
                      int *index);
/* "choice [option=value ...]" up to the line's end, for a rule with its collectives and level. */
bool sparse_read_choice(struct sparse_reader *reader, struct sparse_rule *rule);
bool sparse_read_own_format(struct sparse_reader *reader);
bool sparse_read_han_format(struct sparse_reader *reader);

/* A rule of the reader's source, at the current line, for every size and any bytes. */
static inline struct sparse_rule sparse_reader_new_rule(const struct sparse_reader *reader)
{
    return (struct sparse_rule){
        .size.max = UINT64_MAX,
        .bytes.max = UINT64_MAX,
        .source = reader->source,
        .line = reader->parameter ? 0 : reader->scanner.word.line,
        .built_in = reader->built_in,
    };
}

bool sparse_reader_draft(struct sparse_reader *reader, const struct sparse_rule *rule);
bool sparse_include_default(struct sparse_reader *reader);

/* Whether the text from the scanner's place on is a rules file of coll/tuned. */
bool sparse_is_tuned_format(struct sparse_scanner scanner);
/* The same, whatever its counts say: it has a rule of tuned's shape, and names no component. */
bool sparse_resembles_tuned_format(struct sparse_scanner scanner,
                                   const struct sparse_vocabulary *components);

/* Adds the algorithms that implement any of these collectives at this level. */
void sparse_add_algorithms(struct sparse_vocabulary *vocabulary, uint32_t collectives,
                           enum sparse_level level);

#endif
