#include "rules/vocabulary.h"

#include <limits.h>
#include <stdio.h>
#include <string.h>

static unsigned first_slot(const char *text, size_t length)
{
    return (length * 31 + sparse_lower(text[0]) * 7 + sparse_lower(text[length - 1])) %
           SPARSE_NAME_SLOTS;
}

void sparse_vocabulary_add(struct sparse_vocabulary *vocabulary, const char *name)
{
    size_t length = strlen(name);
    if (vocabulary->count == SPARSE_MAX_NAMES || length == 0 || length > SPARSE_MAX_NAME_BYTES)
        return;
    unsigned slot = first_slot(name, length);
    while (vocabulary->slots[slot])
        slot = (slot + 1) % SPARSE_NAME_SLOTS;
    vocabulary->names[vocabulary->count] = name;
    vocabulary->lengths[vocabulary->count++] = (unsigned char)length;
    vocabulary->slots[slot] = (unsigned char)vocabulary->count;
}

void sparse_vocabulary_add_all(struct sparse_vocabulary *vocabulary, const char *const *names,
                               size_t count)
{
    for (size_t i = 0; i < count; i++)
        sparse_vocabulary_add(vocabulary, names[i]);
}

int sparse_vocabulary_find(const struct sparse_vocabulary *vocabulary, struct sparse_word word)
{
    if (word.length == 0)
        return -1;
    for (unsigned slot = first_slot(word.text, word.length); vocabulary->slots[slot];
         slot = (slot + 1) % SPARSE_NAME_SLOTS) {
        int index = vocabulary->slots[slot] - 1;
        const char *name = vocabulary->names[index];
        /* Most files are in small letters, and memcmp is far faster than folding. */
        if (vocabulary->lengths[index] == word.length &&
            (memcmp(word.text, name, word.length) == 0 || sparse_word_starts(word, name)))
            return index;
    }
    return -1;
}

static int least(int a, int b)
{
    return a < b ? a : b;
}

/* Insertions, deletions, replacements and swaps of neighbours that turn `a` into `b`. */
static int edit_distance(const char *a, const char *b)
{
    int cost[SPARSE_MAX_NAME_BYTES + 1][SPARSE_MAX_NAME_BYTES + 1] = {{0}};
    int rows = (int)strlen(a), columns = (int)strlen(b);
    for (int i = 0; i <= rows; i++)
        for (int j = 0; j <= columns; j++) {
            int best = i + j;
            if (i > 0 && j > 0)
                best = least(least(cost[i - 1][j], cost[i][j - 1]) + 1,
                             cost[i - 1][j - 1] + (a[i - 1] != b[j - 1]));
            if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
                best = least(best, cost[i - 2][j - 2] + 1);
            cost[i][j] = best;
        }
    return cost[rows][columns];
}

const char *sparse_vocabulary_nearest(const struct sparse_vocabulary *vocabulary,
                                      struct sparse_word word)
{
    char typed[SPARSE_MAX_NAME_BYTES + 1] = "";
    for (size_t i = 0; i < word.length && i < SPARSE_MAX_NAME_BYTES; i++)
        typed[i] = (char)sparse_lower(word.text[i]);

    const char *nearest = NULL;
    int shortest = INT_MAX;
    for (int i = 0; i < vocabulary->count; i++) {
        const char *name = vocabulary->names[i];
        int distance = edit_distance(typed, name);
        /* A slip, or a longer or shorter form: "MPI_Bcast", "inter". */
        bool close = distance <= (vocabulary->lengths[i] + 1) / 3 || strstr(typed, name) ||
                     (word.length >= 3 && strstr(name, typed));
        if (close && distance < shortest) {
            nearest = name;
            shortest = distance;
        }
    }
    return nearest;
}

void sparse_vocabulary_list(const struct sparse_vocabulary *vocabulary, char *out, size_t size)
{
    if (size > 0)
        out[0] = '\0';
    size_t used = 0;
    for (int i = 0; i < vocabulary->count && used < size; i++)
        used +=
            (size_t)snprintf(out + used, size - used, "%s%s", i ? ", " : "", vocabulary->names[i]);
}
