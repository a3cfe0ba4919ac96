/* Reads coll/han's format, as rules of ours.
 *
 * han gives lower bounds and searches backwards, and a miss tries no earlier block. So each entry
 * covers from its own bound up to the least bound that follows it, and the ranges never overlap:
 *
 *     1 2   0 tuned  1024 han          1-7  0-1023  tuned
 *     8 1   64 basic             ->    1-7  1k-     hierarchical
 *                                      8-   64-     basic
 *
 * An entry without effect is drafted with no collectives, and taken out at the end. */
#include "rules/reader.h"

#include <string.h>

static const char *const level_names[] = {"intra_node", "inter_node", "global_communicator",
                                          "global"};
static const enum sparse_level levels[] = {SPARSE_INTRA_NODE, SPARSE_INTER_NODE, SPARSE_GLOBAL,
                                           SPARSE_GLOBAL};
static const char *const usual_algorithms[] = {"default", "intra", "simple", "reproducible"};
static const char *const barrier_algorithms[] = {"default", "simple"};

/* Drafted rules, by index. */
struct span {
    size_t first, end;
};

struct han {
    struct sparse_reader *reader;
    struct sparse_vocabulary collectives, levels;
    int collective; /* of the block being read */
    struct span last_block[SPARSE_COLLECTIVES][SPARSE_LEVELS];
};

static void remark(const struct han *han, int line, const char *text)
{
    const struct sparse_rules *rules = han->reader->rules;
    if (rules->listener)
        rules->listener(rules->listener_context, han->reader->source, line, text);
}

static void drop(const struct han *han, struct sparse_rule *rule, const char *reason)
{
    if (rule->collectives)
        remark(han, rule->line, reason);
    rule->collectives = 0;
}

static void replace_block(struct han *han, enum sparse_level level)
{
    struct span *block = &han->last_block[han->collective][level];
    for (; block->first < block->end; block->first++)
        drop(han, &han->reader->rules->list[block->first],
             "this rule never matches: a later block replaces its block");
}

static bool read_number(struct han *han, const char *what, uint64_t min, uint64_t *number)
{
    struct sparse_word word = han->reader->scanner.word;
    if (!sparse_parse_size(word.text, word.length, number) || *number < min)
        return sparse_refuse_expected(han->reader, what);
    sparse_scan_next(&han->reader->scanner);
    return true;
}

/* The first `numbered` names may also be given by their index. */
static bool read_name(struct han *han, const struct sparse_vocabulary *vocabulary, int numbered,
                      int *index)
{
    struct sparse_word word = han->reader->scanner.word;
    if (!sparse_word_is_number(word))
        return sparse_read_name(han->reader, vocabulary, index);
    uint64_t number;
    if (!sparse_parse_size(word.text, word.length, &number) || number >= (uint64_t)numbered) {
        sparse_refuse_at(han->reader, word, "unknown %s %s; the numbers run from 0 (%s) to %d (%s)",
                         vocabulary->kind, sparse_quote(word).text, vocabulary->names[0],
                         numbered - 1, vocabulary->names[numbered - 1]);
        return false;
    }
    *index = (int)number;
    sparse_scan_next(&han->reader->scanner);
    return true;
}

static bool read_algorithm(struct han *han, struct sparse_rule *rule)
{
    struct sparse_vocabulary algorithms = {.kind = "algorithm"};
    if (han->collective == SPARSE_BARRIER)
        SPARSE_VOCABULARY_ADD_ARRAY(&algorithms, barrier_algorithms);
    else
        SPARSE_VOCABULARY_ADD_ARRAY(&algorithms, usual_algorithms);
    int numbered = algorithms.count, index;
    if (han->collective == SPARSE_ALLTOALL || han->collective == SPARSE_ALLTOALLV)
        sparse_vocabulary_add(&algorithms, "smsc");
    if (!read_name(han, &algorithms, numbered, &index))
        return false;
    if (rule->choice.algorithm == SPARSE_HIERARCHICAL) {
        rule->choice.one_segment = strcmp(algorithms.names[index], "simple") == 0;
        rule->choice.fixed_order = strcmp(algorithms.names[index], "reproducible") == 0;
    } else if (index != 0) {
        remark(han, rule->line,
               "the algorithm has no effect: only han at the global level has one");
    }
    return true;
}

static bool read_component(struct han *han, struct sparse_rule *rule)
{
    int component;
    if (!read_name(han, &han->reader->rules->known_components, SPARSE_HAN_NUMBERED_COMPONENTS,
                   &component))
        return false;
    const char *name = han->reader->rules->known_components.names[component];
    if (rule->level == SPARSE_GLOBAL && strcmp(name, "han") == 0)
        rule->choice = (struct sparse_choice){.algorithm = SPARSE_HIERARCHICAL};
    else
        rule->choice = (struct sparse_choice){.algorithm = SPARSE_DELEGATE, .component = component};
    return true;
}

static bool skip_segment_list(struct han *han)
{
    struct sparse_scanner *scanner = &han->reader->scanner;
    uint64_t ignored;
    while (!sparse_scan_mark(scanner, ']'))
        if (!sparse_scan_mark(scanner, ',') && !read_number(han, "a number or \"]\"", 0, &ignored))
            return false;
    return true;
}

static bool read_rule(struct han *han, struct sparse_rule rule)
{
    struct sparse_scanner *scanner = &han->reader->scanner;
    rule.line = scanner->word.line;
    if (!read_number(han, "a number of bytes", 0, &rule.bytes.min) || !read_component(han, &rule) ||
        (sparse_scan_mark(scanner, '@') && !read_algorithm(han, &rule)) ||
        (sparse_scan_mark(scanner, '[') && !skip_segment_list(han)))
        return false;
    rule.collectives = SPARSE_BIT(han->collective);
    return sparse_reader_draft(han->reader, &rule);
}

/* A size may have no rules, yet still ends the sizes before it. So a marker, with line 0, is
 * drafted in front of each size's rules. */
static bool read_size(struct han *han, enum sparse_level level)
{
    struct sparse_rule marker = sparse_reader_new_rule(han->reader);
    marker.level = level;
    marker.line = 0;
    uint64_t count;
    if (!read_number(han, "a size of 1 or more", 1, &marker.size.min) ||
        !read_number(han, "a count of rules", 0, &count) ||
        !sparse_reader_draft(han->reader, &marker))
        return false;
    for (; count > 0; count--)
        if (!read_rule(han, marker))
            return false;
    return true;
}

/* The bounds seen so far, going backwards, leave room up to `max`, unless it is all `taken`. */
struct room {
    uint64_t max;
    bool taken;
};

static bool fits(struct room room, struct sparse_range *range)
{
    range->max = room.max;
    return !room.taken && range->min <= room.max;
}

static void occupy(struct room *room, uint64_t min)
{
    if (min <= room->max)
        *room = (struct room){.max = min - 1, .taken = room->taken || min == 0};
}

static void close_ranges(const struct han *han, struct span block)
{
    const struct room all = {.max = UINT64_MAX};
    struct room sizes = all, bytes = all;
    for (size_t i = block.end; i-- > block.first;) {
        struct sparse_rule *rule = &han->reader->rules->list[i];
        if (rule->line == 0) {
            occupy(&sizes, rule->size.min);
            bytes = all;
            continue;
        }
        if (!fits(sizes, &rule->size) || !fits(bytes, &rule->bytes))
            drop(han, rule, "this rule never matches: a later one starts at or below it");
        occupy(&bytes, rule->bytes.min);
    }
}

static bool read_level(struct han *han)
{
    int index;
    uint64_t count;
    if (!read_name(han, &han->levels, SPARSE_LEVELS, &index) ||
        !read_number(han, "a count of sizes", 0, &count))
        return false;
    replace_block(han, levels[index]);
    struct span *block = &han->last_block[han->collective][levels[index]];
    block->first = han->reader->rules->drafted;
    for (; count > 0; count--)
        if (!read_size(han, levels[index]))
            return false;
    block->end = han->reader->rules->drafted;
    close_ranges(han, *block);
    return true;
}

static bool read_collective(struct han *han)
{
    uint64_t count;
    if (!read_name(han, &han->collectives, SPARSE_COLLECTIVES, &han->collective) ||
        !read_number(han, "a count of levels", 0, &count))
        return false;
    for (int level = 0; level < SPARSE_LEVELS; level++)
        replace_block(han, level);
    for (; count > 0; count--)
        if (!read_level(han))
            return false;
    return true;
}

static void remove_dropped(struct sparse_rules *rules)
{
    size_t kept = rules->count;
    for (size_t i = rules->count; i < rules->drafted; i++)
        if (rules->list[i].collectives)
            rules->list[kept++] = rules->list[i];
    rules->drafted = kept;
}

bool sparse_read_han_format(struct sparse_reader *reader)
{
    struct han han = {.reader = reader, .collectives = reader->collectives, .levels.kind = "level"};
    SPARSE_VOCABULARY_ADD_ARRAY(&han.levels, level_names);
    reader->scanner.lines_matter = false;

    uint64_t count;
    if (!read_number(&han, "a count of collectives", 0, &count))
        return false;
    for (; count > 0; count--)
        if (!read_collective(&han))
            return false;
    if (!sparse_scan_done(&reader->scanner)) {
        sparse_refuse_expected(reader, "the end of the file");
        return sparse_refuse_more(reader, "; is a count above too small?");
    }
    remove_dropped(reader->rules);
    return sparse_include_default(reader);
}
