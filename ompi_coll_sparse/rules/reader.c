#include "rules/reader.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

/* Reads one byte more than a file may have, so that the excess shows. NULL, with errno set. */
static char *read_up_to_limit(FILE *file, size_t *length)
{
    struct stat status;
    size_t most = SPARSE_MAX_TEXT_BYTES + 1;
    /* Pipes have no size. */
    if (fstat(fileno(file), &status) == 0 && status.st_size > 0 && (size_t)status.st_size < most)
        most = S_ISREG(status.st_mode) ? (size_t)status.st_size : most;
    char *text = malloc(most);
    if (!text)
        return NULL;
    *length = fread(text, 1, most, file);
    if (!ferror(file))
        return text;
    free(text);
    return NULL;
}

char *sparse_reader_load(struct sparse_reader *reader, const char *kind, size_t *length)
{
    FILE *file = fopen(reader->source, "re");
    char *text = file ? read_up_to_limit(file, length) : NULL;
    if (!text)
        sparse_refuse(reader, "cannot read the %s file: %s", kind, strerror(errno));
    if (file)
        fclose(file);
    return text;
}

static bool is_utf16(const char *text, size_t length)
{
    return length >= 2 && (memcmp(text, "\xff\xfe", 2) == 0 || memcmp(text, "\xfe\xff", 2) == 0);
}

bool sparse_reader_start(struct sparse_reader *reader, const char *text, size_t length)
{
    if (length > SPARSE_MAX_TEXT_BYTES)
        return sparse_refuse(reader, "too large: the limit is %d MiB", SPARSE_MAX_TEXT_BYTES >> 20);
    if (is_utf16(text, length))
        return sparse_refuse(reader, "the text is in UTF-16; save it as UTF-8 or ASCII");
    if (memchr(text, '\0', length))
        return sparse_refuse(reader,
                             "has NUL bytes, so it is binary or UTF-16, not UTF-8 or ASCII text");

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
        return sparse_refuse_unknown(reader, vocabulary);
    sparse_scan_next(&reader->scanner);
    return true;
}

bool sparse_reader_draft(struct sparse_reader *reader, const struct sparse_rule *rule)
{
    const char *failure = sparse_rules_draft(reader->rules, rule);
    return !failure || sparse_refuse_at(reader, reader->scanner.word, "%s", failure);
}
