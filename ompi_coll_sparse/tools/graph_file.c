/* Reads a list of links: two nodes on each line, by number or by name. */
#include "rules/reader.h"
#include "tools/commands.h"
#include "tools/graph.h"

#include <err.h>
#include <search.h>
#include <stdlib.h>

struct link_file {
    struct sparse_reader reader;
    struct hsearch_data by_name; /* each entry points into `names` */
    char **names;
    int nodes;
    bool numbered;
    struct sparse_link *links;
    size_t count;
};

static bool add_node(struct link_file *file, struct sparse_word word, char *name, ENTRY **entry)
{
    bool numbered = sparse_word_is_number(word);
    if (file->nodes > 0 && numbered != file->numbered)
        return sparse_refuse_at(&file->reader, word,
                                "nodes go by numbers or by names, but here is %s after \"%.40s\"; "
                                "start a heading with #",
                                sparse_quote(word).text, file->names[0]);
    if (file->nodes == SPARSE_GRAPH_MAX_NODES)
        return sparse_refuse_at(&file->reader, word, "more than %d nodes", SPARSE_GRAPH_MAX_NODES);
    if (!hsearch_r((ENTRY){name, &file->names[file->nodes]}, ENTER, entry, &file->by_name))
        return sparse_refuse(&file->reader, "out of memory");
    file->numbered = numbered;
    file->names[file->nodes++] = name;
    return true;
}

/* Strips the quotes of a spreadsheet's field, and the zeros in front of a number. */
static struct sparse_word bare(struct sparse_word word)
{
    if (word.length > 2 && word.text[0] == '"' && word.text[word.length - 1] == '"') {
        word.text++;
        word.length -= 2;
    }
    for (bool number = sparse_word_is_number(word); number && word.length > 1 && *word.text == '0';
         word.length--)
        word.text++;
    return word;
}

static bool read_node(struct link_file *file, uint16_t *node)
{
    struct sparse_word word = bare(file->reader.scanner.word);
    if (word.length == 0 || strchr(",=@[]", word.text[0]))
        return sparse_refuse_expected(&file->reader, "two nodes on the line");
    char *name = memcpy(sparse_tool_zeroed(word.length + 1, 1), word.text, word.length);
    sparse_make_harmless(name);
    ENTRY *entry;
    if (hsearch_r((ENTRY){name, NULL}, FIND, &entry, &file->by_name)) {
        free(name);
    } else if (!add_node(file, word, name, &entry)) {
        free(name);
        return false;
    }
    *node = (uint16_t)((char **)entry->data - file->names);
    sparse_scan_next(&file->reader.scanner);
    return true;
}

static bool read_link(struct link_file *file)
{
    struct sparse_scanner *scanner = &file->reader.scanner;
    uint16_t a = 0, b = 0;
    if (!read_node(file, &a))
        return false;
    if (!sparse_scan_done(scanner) && (*scanner->word.text == ',' || *scanner->word.text == ';'))
        sparse_scan_next(scanner);
    if (!read_node(file, &b))
        return false;
    if (scanner->word.length > 0)
        return sparse_refuse_expected(&file->reader, "the end of the line (links have no weights)");
    if (a != b)
        file->links[file->count++] = (struct sparse_link){a < b ? a : b, a < b ? b : a};
    return true;
}

static bool read_links(struct link_file *file, const char *text, size_t length)
{
    enum { SHORTEST_LINE = sizeof "0 1\n" - 1 };
    struct sparse_scanner *scanner = &file->reader.scanner;
    if (!sparse_reader_start(&file->reader, text, length))
        return false;
    file->links = sparse_tool_zeroed(length / SHORTEST_LINE + 1, sizeof *file->links);
    for (; !sparse_scan_done(scanner); sparse_scan_next(scanner))
        if (!read_link(file))
            return false;
    return file->nodes > 0 || sparse_refuse(&file->reader, "lists no links");
}

static int compare_links(const void *left, const void *right)
{
    const struct sparse_link *l = left, *r = right;
    return l->a != r->a ? l->a - r->a : l->b - r->b;
}

static void remove_repeats(struct link_file *file)
{
    qsort(file->links, file->count, sizeof *file->links, compare_links);
    size_t kept = 0;
    for (size_t i = 0; i < file->count; i++)
        if (kept == 0 || compare_links(&file->links[kept - 1], &file->links[i]) != 0)
            file->links[kept++] = file->links[i];
    file->count = kept;
}

struct sparse_graph sparse_graph_of_file(const char *path)
{
    struct sparse_error error;
    struct link_file file = {
        .reader = {.error = &error, .source = path},
        .names = sparse_tool_zeroed(SPARSE_GRAPH_MAX_NODES, sizeof *file.names),
    };
    if (!hcreate_r(2 * SPARSE_GRAPH_MAX_NODES, &file.by_name))
        errx(EXIT_FAILURE, "out of memory");
    size_t length = 0;
    char *text = sparse_reader_load(&file.reader, "edges", &length);
    if (!text || !read_links(&file, text, length))
        sparse_tool_fail(&error);
    remove_repeats(&file);
    struct sparse_graph graph = sparse_graph_of_links(file.nodes, file.links, file.count);
    graph.names = file.names;
    hdestroy_r(&file.by_name);
    free(file.links);
    free(text);
    return graph;
}
