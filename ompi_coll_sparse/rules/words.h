/* Cuts the text of either rules format into words. */
#ifndef SPARSE_WORDS_H
#define SPARSE_WORDS_H

#include <stdbool.h>
#include <stddef.h>
#include <string.h>

/* Each of , = @ [ ] is a word by itself. The word at a line's or the text's end is empty. */
struct sparse_word {
    const char *text;
    unsigned length; /* narrow, so that a word is passed in two registers */
    int line;
};

struct sparse_scanner {
    struct sparse_word word; /* the current one */
    const char *begin, *end;
    bool lines_matter; /* if not, only the text's end gives an empty word */
};

/* Moves to the first word that is not a line's end. */
void sparse_scan_start(struct sparse_scanner *scanner, const char *text, size_t length);
void sparse_scan_next(struct sparse_scanner *scanner);
/* Moves past the current word if it is this punctuation mark. */
static inline bool sparse_scan_mark(struct sparse_scanner *scanner, char mark)
{
    if (scanner->word.length != 1 || scanner->word.text[0] != mark)
        return false;
    sparse_scan_next(scanner);
    return true;
}

static inline bool sparse_scan_done(const struct sparse_scanner *scanner)
{
    return scanner->word.text == scanner->end;
}

/* Counted in characters, from 1. */
int sparse_word_column(const struct sparse_scanner *scanner, struct sparse_word word);
bool sparse_word_is_number(struct sparse_word word);

/* Unlike tolower, the same in every locale: the application may have set one. */
static inline int sparse_lower(char letter)
{
    return letter >= 'A' && letter <= 'Z' ? letter - 'A' + 'a' : letter;
}

static inline bool sparse_word_starts(struct sparse_word word, const char *prefix)
{
    for (size_t i = 0; prefix[i] != '\0'; i++)
        if (i == word.length || sparse_lower(word.text[i]) != sparse_lower(prefix[i]))
            return false;
    return true;
}

static inline bool sparse_word_is(struct sparse_word word, const char *name)
{
    return word.length == strlen(name) && sparse_word_starts(word, name);
}

#endif
