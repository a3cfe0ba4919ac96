/* Bad rules and bad files: each error names its place and its cause, and changes nothing. */
#include "rules_support.h"

static const char *const cases[][2] = {
    {"#\r\n\r\nallreduce  internode * * tree",
     "3:12: unknown level \"internode\"; did you mean \"inter_node\"?"},
    {"\xef\xbb\xbf"
     "alreduce global * * flat",
     "1:1: unknown collective \"alreduce\"; did you mean \"allreduce\"?"},
    {"scan,MPI_Bcast global * * flat",
     "1:6: unknown collective \"MPI_Bcast\"; did you mean \"bcast\"?"},
    {"inculde default", "1:1: unknown collective \"inculde\"; did you mean \"include\"?"},
    {"include other.rules",
     "1:9: expected \"default\", the only thing to include, found \"other.rules\""},
    {"include default now", "1:17: expected the end of the line, found \"now\""},
    {"* global * * han; bcast world",
     "1:25: unknown level \"world\"; use one of: global, intra_node, inter_node"},
    {"bcast\nglobal * * flat", "1:6: missing level"},
    {"bcast global * flat", "1:16: expected a range of bytes, found \"flat\""},
    {"bcast global -8 * flat", "1:14: expected a range of sizes, found \"-8\""},
    {"bcast global * 1m-1k flat", "1:16: the range \"1m-1k\" is empty"},
    {"bcast global * *", "1:17: missing choice; use one of: hierarchical, flat, previous, "},
    {"bcast global * * tunde", "1:18: unknown choice \"tunde\"; did you mean \"tuned\"?"},
    {"bcast global * * sparse", "1:18: sparse cannot delegate to itself"},
    {"bcast global * * shm", "1:18: \"shm\" is a choice for intra_node, not for global"},
    {"gatherv inter_node * * doubling", "1:24: \"doubling\" does not implement gatherv"},
    {"bcast,gather intra_node * * shm pattern=slices",
     "1:41: \"slices\" does not implement any of these collectives"},
    {"bcast inter_node * * ring fanin=2",
     "1:27: \"fanin\" is not an option of \"ring\", which takes: segment, message"},
    {"bcast inter_node * * ring segmnt=2",
     "1:27: unknown option \"segmnt\"; did you mean \"segment\"?"},
    {"bcast inter_node * * ring segment 2", "1:35: expected \"=\" and a value, found \"2\""},
    {"bcast inter_node * * ring segment=2g", "1:35: expected a segment size from 1 to 1g"},
    {"bcast inter_node * * ring message=255", "1:35: expected a message size from 256 to 1g"},
    {"bcast inter_node * * ring segment=1 segment=2", "1:37: \"segment\" is given twice"},
    {"bcast intra_node * * shm fanin=0", "1:32: expected a fan-in from 1 to 64, found \"0\""},
    {"bcast global * * flat order=same", "1:29: unknown value \"same\"; use one of: any, fixed"},
    {"bcast global * * previous order=fixed", "1:27: \"previous\" takes no options"},
    {"bcast inter_node * * tuned segment=1k", "1:28: \"tuned\" takes no options"},
    {"%n\x1b\x9b", "1:1: unknown collective \"%n\\x1b\\x9b\""},
    {"\xff\xfe"
     "b",
     " the text is in UTF-16"},

    {"1 allreduce 1 3 1 1 1 0 han",
     "1:15: unknown level \"3\"; the numbers run from 0 (intra_node) to 2 (global_communicator)"},
    {"1 22 0", "1:3: unknown collective \"22\"; the numbers run from 0 (allgather) to 21 "},
    {"1 bcast 1 2 1\n1 1\n0 adpt", "3:3: unknown component \"adpt\"; did you mean \"adapt\"?"},
    {"1 bcast 1 2 1 0 1 0 han", "1:15: expected a size of 1 or more, found \"0\""},
    {"1 bcast 1 2 1 1 2 0 han", "1:24: expected a number of bytes, found the end of the file"},
    {"1 bcast 1 2 1 1 1 0 han 64 tuned", "1:25: expected the end of the file, found \"64\""},
    {"1 bcast 1 2 1 1 1 0 han [ 1 2", "1:30: expected a number or \"]\""},
    {"1 barrier 1 2 1 1 1 0 han @intra",
     "1:28: unknown algorithm \"intra\"; use one of: default, simple"},
    /* Taken for han's, this one would read as a rule for coll/self, for a size of 0. */
    {"1\n2\n1\n1\n1\n0 1 0 0\n",
     "1:1: this is a rules file of coll/tuned; "
     "coll_tuned_dynamic_rules_filename applies wherever a rule delegates to tuned"},
    {"rule-file-version-2\n1\n", "1:1: this is a rules file of coll/tuned"},
    {"\n{\"rule_file_version\": 3}", "2:1: this is a rules file of coll/tuned"},
    {"1\n2\n1\n4\n2\n0@disjoint 3 0 0\n4096@singlenode 4 0 0\n",
     "1:1: this is a rules file of coll/tuned"},
    {"2 2 1 1 1 0 1 0 0",
     "1:1: this looks like a rules file of coll/tuned; "
     "coll_tuned_dynamic_rules_filename applies wherever a rule delegates to tuned "
     "(if it is coll/han's: f:1:11: expected a size of 1 or more, found \"0\")"},
    {"2\n7\n1\n64\n1\n0 1 0 0\n", "1:1: this looks like a rules file of coll/tuned"},
    {"1\n7\n2\n64\n1\n0@disjoint 1 0 0\n", "1:1: this looks like a rules file of coll/tuned"},
    {"1\n7\n1\n64\n3\n0 1 0 0 8\n1024 2 0 0 8\n",
     "1:1: this looks like a rules file of coll/tuned"},
    {"1\n7\n64\n1\n0 1 0 0\n", "1:1: this looks like a rules file of coll/tuned"},
    {"1\n7\n1\n64 ranks\n1\n512 1 0 0", "1:1: this looks like a rules file of coll/tuned"},
    {"1\n7 1\n2 1 1 1\n0 han 64", "4:7: expected the end of the file"},
    {"1\n7 1\n2 1\n0 0\n", "4:1: expected a size of 1 or more, found \"0\" (read in coll/han's "
                           "format; if the file is coll/tuned's, "},
};

static void require_error(bool added, const struct sparse_error *error, const char *source,
                          const char *start)
{
    char expected[SPARSE_MESSAGE_BYTES];
    snprintf(expected, sizeof expected, "%s:%s", source, start);
    REQUIRE(!added, "no error; wanted %s", expected);
    REQUIRE(strncmp(error->message, expected, strlen(expected)) == 0, "\nfound  %s\nwanted %s",
            error->message, expected);
}

static void require_bad_text(struct sparse_rules *rules, const char *text, size_t length,
                             const char *start)
{
    struct sparse_error error;
    require_error(sparse_rules_add_text(rules, "f", text, length, &error), &error, "f", start);
}

static void require_bad_file(struct sparse_rules *rules, const char *path, const char *start)
{
    struct sparse_error error;
    require_error(sparse_rules_add_file(rules, path, &error), &error, path, start);
}

static void bad_files(struct sparse_rules *rules)
{
    require_bad_file(rules, "no/such.rules",
                     " cannot read the rules file: No such file or directory");
    require_bad_file(rules, ".", " cannot read the rules file: Is a directory");
    require_bad_file(rules, "/dev/zero", " too large: the limit is 8 MiB");
    require_bad_text(rules, "b\0c\0", 4, " has NUL bytes");

    struct sparse_error error;
    require_error(sparse_rules_add_file(rules, "a\x1b\n\xc2\x9b\xc3\xa9", &error), &error,
                  "a????\xc3\xa9", " cannot read");
}

static void bad_parameters(struct sparse_rules *rules)
{
    static const char *const values[][2] = {
        {"flta", " unknown choice \"flta\"; did you mean \"flat\"? Use one of: auto, hierarchical, "
                 "flat, previous, self, basic, "},
        {"ring", " \"ring\" is a choice for inter_node, not for global; use a coll component or "
                 "one of: auto, hierarchical, flat, previous"},
        {"flat; han", " expected the end of the value, found \"han\""},
        {"auto order=fixed", " expected the end of the value, found \"order\""},
    };
    struct sparse_error error;
    for (size_t i = 0; i < COUNT(values); i++)
        require_error(
            sparse_rules_add_parameter(rules, SPARSE_BCAST, SPARSE_GLOBAL, values[i][0], &error),
            &error, "coll_sparse_bcast_global", values[i][1]);
}

static void too_many_rules(struct sparse_rules *rules)
{
    static const char line[] = "* global * * sm\n";
    size_t length = SPARSE_MAX_RULES * strlen(line);
    char *text = malloc(length);
    REQUIRE(text, "out of memory");
    for (size_t i = 0; i < length; i++)
        text[i] = line[i % (sizeof line - 1)];
    require_bad_text(rules, text, length, "100000:16: too many rules: the limit is 100000");
    free(text);
}

static void too_many_components(void)
{
    enum { NAMES = SPARSE_MAX_COMPONENTS + 1 };
    char names[NAMES][16], text[NAMES * 32], *end = text;
    const char *loaded[NAMES + 1] = {0};
    for (int i = 0; i < NAMES; i++) {
        snprintf(names[i], sizeof names[i], "c%d", i);
        loaded[i] = names[i];
        end += sprintf(end, "* global * * c%d\n", i);
    }
    struct sparse_rules *rules = sparse_rules_new(loaded);
    require_bad_text(rules, text, strlen(text), " too many different components");
    REQUIRE(sparse_rules_component_count(rules) == 0, "components were left behind");
    sparse_rules_free(rules);
}

int main(void)
{
    static const char before[] = "scan global * * adapt";
    struct sparse_rules *rules = parse(before);
    for (size_t i = 0; i < COUNT(cases); i++)
        require_bad_text(rules, cases[i][0], strlen(cases[i][0]), cases[i][1]);
    bad_files(rules);
    bad_parameters(rules);
    too_many_rules(rules);
    require_meaning(rules, before);
    sparse_rules_free(rules);
    too_many_components();
    return 0;
}
