/* coll/han's format: examples, and random files against han's own way of searching them. */
#include "rules_support.h"

enum { FILES = 2000, MOST = 3, BOUNDS = 5, HAN_LEVELS = 3, USED_COLLECTIVES = 2, COMPONENTS = 6 };

/* A collective, a level, a size, or a rule's bytes. */
struct block {
    int key, count, component;
    struct block *children;
};

static const enum sparse_level levels[HAN_LEVELS] = {SPARSE_INTRA_NODE, SPARSE_INTER_NODE,
                                                     SPARSE_GLOBAL};
static const char *const components[COMPONENTS] = {"self",  "basic", "libnbc",
                                                   "tuned", "sm",    "adapt"};

enum depth { COLLECTIVE, LEVEL, SIZE, BYTES };

static void write_children(struct block *parent, enum depth depth, struct block **unused, FILE *out)
{
    static const int keys[] = {USED_COLLECTIVES, HAN_LEVELS, BOUNDS, BOUNDS};
    parent->count = draw(MOST + 1);
    parent->children = *unused;
    *unused += parent->count;
    fprintf(out, "%d\n", parent->count);
    for (int i = 0; i < parent->count; i++) {
        struct block *child = &parent->children[i];
        child->key = draw(keys[depth]) + (depth == SIZE);
        fprintf(out, "%d ", child->key);
        if (depth != BYTES) {
            write_children(child, depth + 1, unused, out);
            continue;
        }
        child->component = draw(COMPONENTS);
        fprintf(out, "%s\n", components[child->component]);
    }
}

/* The last child that fits, at each depth, with no second try. */
static const char *search_backwards(const struct block *block, const int *call)
{
    for (enum depth depth = COLLECTIVE; depth <= BYTES; depth++) {
        int i = block->count - 1;
        while (i >= 0 && (depth < SIZE ? block->children[i].key != call[depth]
                                       : block->children[i].key > call[depth]))
            i--;
        if (i < 0)
            return "default";
        block = &block->children[i];
    }
    return components[block->component];
}

static void compare_call(const struct sparse_rules *rules, const struct block *file,
                         const int *call, const char *text)
{
    const struct sparse_rule *rule = sparse_rules_next(
        rules, NULL, call[COLLECTIVE], levels[call[LEVEL]], call[SIZE], call[BYTES]);
    const char *found =
        !rule || rule->built_in ? "default" : sparse_choice_name(rules, &rule->choice);
    REQUIRE(strcmp(found, search_backwards(file, call)) == 0, "%s for %d %d %d %d in:\n%s", found,
            call[COLLECTIVE], call[LEVEL], call[SIZE], call[BYTES], text);
}

static void random_file_matches_han(void)
{
    struct block file, pool[2 * MOST * MOST * MOST * MOST], *unused = pool;
    char *text;
    size_t length;
    FILE *out = open_memstream(&text, &length);
    write_children(&file, COLLECTIVE, &unused, out);
    fclose(out);
    struct sparse_rules *rules = parse(text);
    for (int collective = 0; collective < USED_COLLECTIVES; collective++)
        for (int level = 0; level < HAN_LEVELS; level++)
            for (int size = 1; size <= BOUNDS + 1; size++)
                for (int bytes = 0; bytes <= BOUNDS; bytes++)
                    compare_call(rules, &file, (int[]){collective, level, size, bytes}, text);
    sparse_rules_free(rules);
    free(text);
}

static void examples_convert(void)
{
    static const char converted[] = "allreduce global 1-7 0-1023 tuned\n"
                                    "allreduce global 1-7 1k- hierarchical pipeline=off\n"
                                    "allreduce global 8- * hierarchical order=fixed\n"
                                    "allreduce intra_node 1- * xhc\n"
                                    "include default";
    require_same("# a comment\r\n1\r\nALLREDUCE 2 # levels\r\n"
                 " global_communicator 2\r\n"
                 "  1 2  0 tuned  1024 han @simple\r\n"
                 "  8 1  0 han@reproducible\r\n"
                 " intra_node 1  1 1  0 xhc [ 1024 4096 ]",
                 converted);
    require_same("1 2 2 2 2 1 2 0 3 1024 6 @2 8 1 0 6 @3 0 1 1 1 0 7", converted);
    require_same("3 barrier 1 2 1 1 1 0 han @1  alltoall 1 2 1 1 1 0 han @smsc  bcast 2 2 1 1 1 0 "
                 "han @intra 1 1 1 1 0 han",
                 "barrier global 1- * hierarchical pipeline=off\n"
                 "alltoall global 1- * hierarchical\n"
                 "bcast global 1- * hierarchical\n"
                 "bcast inter_node 1- * han\n"
                 "include default");
    require_same("2 neighbor_alltoall 1 2 1 1 1 0 basic 21 0",
                 "neighbor_alltoall global 1- * basic\ninclude default");
}

static void note_line(void *context, const char *source, int line, const char *remark)
{
    REQUIRE(strcmp(source, "f") == 0 && strlen(remark) > 0, "%s", source);
    *(uint32_t *)context |= SPARSE_BIT(line);
}

static void entries_without_effect_are_named(void)
{
    static const char text[] = "3 bcast 1 2 1 1 1\n"
                               "0 tuned # replaced\n"
                               "bcast 1 2 1 1 3\n"
                               "0 basic @simple # only han has algorithms\n"
                               "64 sm # out of order\n"
                               "32 adapt\n"
                               "17 1 2 1 1 1 0 basic # a neighbour collective";
    struct sparse_rules *rules = new_rules();
    struct sparse_error error;
    uint32_t lines = 0;
    sparse_rules_on_remark(rules, note_line, &lines);
    REQUIRE(sparse_rules_add_text(rules, "f", text, strlen(text), &error), "%s", error.message);
    REQUIRE(lines == (SPARSE_BIT(2) | SPARSE_BIT(4) | SPARSE_BIT(5)), "%x", lines);
    REQUIRE(sparse_rules_at(rules, 1)->line == 6, "a rule keeps its line");
    sparse_rules_free(rules);
}

int main(void)
{
    examples_convert();
    entries_without_effect_are_named();
    for (int i = 0; i < FILES; i++)
        random_file_matches_han();
    return 0;
}
