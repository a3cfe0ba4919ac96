/* Prints the component's tables, from which the scripts make their tests. */
#include "rules/tables.h"

#include <stdio.h>
#include <string.h>

/* The neighbour collectives have a test of their own. */
static void print_set(uint32_t collectives, const char *separator)
{
    collectives &= SPARSE_EVERY_DENSE_COLLECTIVE;
    for (int i = 0; i < SPARSE_DENSE_COLLECTIVES; i++)
        if (collectives & SPARSE_BIT(i))
            printf("%s%s", sparse_collectives[i].name, collectives >> (i + 1) ? separator : "\n");
}

int main(int argc, char **argv)
{
    const char *table = argc == 2 ? argv[1] : "";
    if (strcmp(table, "collectives") == 0) {
        print_set(SPARSE_EVERY_DENSE_COLLECTIVE, "\n");
    } else if (strcmp(table, "algorithms") == 0) {
        for (int i = 0; i < SPARSE_ALGORITHMS; i++) {
            const struct sparse_algorithm_info *algorithm = &sparse_algorithms[i];
            if (!algorithm->collectives)
                continue;
            printf("%s %s %s ", algorithm->name, sparse_level_names[algorithm->level],
                   algorithm->needs & SPARSE_NEEDS_ALL_PAIRS ? "mesh" : "circulant");
            print_set(algorithm->collectives, ",");
        }
    } else if (strcmp(table, "patterns") == 0) {
        for (int i = 0; i < SPARSE_ALGORITHMS; i++) {
            if (!sparse_algorithms[i].as_pattern)
                continue;
            printf("%s ", sparse_algorithms[i].name);
            print_set(sparse_algorithms[i].as_pattern, ",");
        }
    } else {
        fputs("usage: tables collectives|algorithms|patterns\n", stderr);
        return 2;
    }
    return 0;
}
