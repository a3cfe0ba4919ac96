/* Rules: what they say, how they are read and printed, and the search for the first match. */
#ifndef SPARSE_RULES_H
#define SPARSE_RULES_H

#include "rules/tables.h"
#include "topology/network.h"

#include <stddef.h>
#include <stdio.h>

enum {
    SPARSE_MAX_COMPONENTS = 32, /* distinct component names in one set of rules */
    SPARSE_MAX_FANIN = 64,
    SPARSE_MAX_RADIX = 1024,
    SPARSE_MAX_RAILS = 64,
    SPARSE_MAX_SEGMENT = 1 << 30,
    SPARSE_MIN_MESSAGE = 256,
    SPARSE_MAX_RULES = 100000,
    SPARSE_MAX_TEXT_BYTES = 8 << 20,
    SPARSE_MESSAGE_BYTES = 1024,
};

/* Inclusive; max is UINT64_MAX when the range is open. */
struct sparse_range {
    uint64_t min, max;
};

/* A rule's right-hand side. An option that was not given is 0. */
struct sparse_choice {
    enum sparse_algorithm algorithm;
    int component;                 /* with SPARSE_DELEGATE: for sparse_rules_component */
    uint64_t segment;              /* segment=SIZE, 1 to 1g: intra_node and inter_node algorithms */
    uint64_t message;              /* message=SIZE, 256 to 1g: inter_node algorithms */
    int fanin;                     /* fanin=N, 1 to SPARSE_MAX_FANIN: intra_node algorithms */
    int radix;                     /* radix=N, 2 to SPARSE_MAX_RADIX: inter_node algorithms */
    int rails;                     /* rails=N, 1 to SPARSE_MAX_RAILS: inter_node algorithms */
    enum sparse_algorithm pattern; /* pattern=NAME: intra_node algorithms */
    bool one_segment;              /* pipeline=off (or on): hierarchical and flat */
    bool fixed_order;              /* order=fixed (or any): hierarchical and flat */
};

struct sparse_rule {
    uint32_t collectives; /* SPARSE_BIT of each */
    enum sparse_level level;
    struct sparse_range size, bytes;
    struct sparse_choice choice;
    const char *source; /* a file's name as given, or a parameter's; owned by the rules */
    int line;           /* 0 for a parameter */
    bool built_in;
};

static inline bool sparse_range_holds(struct sparse_range range, uint64_t value)
{
    return range.min <= value && value <= range.max;
}

/* An ordered list of rules. Adding to it moves them; a finished list is safe to share. */
struct sparse_rules;

/* One line for the user, without a newline: `site.rules:3:12: unknown level "x"; ...`. */
struct sparse_error {
    char message[SPARSE_MESSAGE_BYTES];
};

/* `loaded` (NULL-terminated, or NULL; copied) names components to accept beside the stock ones.
 * Returns NULL when out of memory. */
struct sparse_rules *sparse_rules_new(const char *const *loaded);
void sparse_rules_free(struct sparse_rules *rules);

/* Each of these appends, or returns false, fills `error` and leaves the list as it was.
 * Text and files may be in our format or in coll/han's. */
bool sparse_rules_add_text(struct sparse_rules *rules, const char *source, const char *text,
                           size_t length, struct sparse_error *error);
bool sparse_rules_add_file(struct sparse_rules *rules, const char *path,
                           struct sparse_error *error);
bool sparse_rules_add_default(struct sparse_rules *rules, struct sparse_error *error);
/* `value` is "auto", which adds nothing, or "choice [option=value ...]" for every size. */
bool sparse_rules_add_parameter(struct sparse_rules *rules, enum sparse_collective collective,
                                enum sparse_level level, const char *value,
                                struct sparse_error *error);

/* Hears of the parts of a coll/han file that are valid but have no effect, and so become no rule.
 */
typedef void sparse_remark_fn(void *context, const char *source, int line, const char *remark);
void sparse_rules_on_remark(struct sparse_rules *rules, sparse_remark_fn *listener, void *context);

size_t sparse_rules_count(const struct sparse_rules *rules);
const struct sparse_rule *sparse_rules_at(const struct sparse_rules *rules, size_t index);
int sparse_rules_component_count(const struct sparse_rules *rules);
const char *sparse_rules_component(const struct sparse_rules *rules, int component);
/* What the `network` line gives, for sparse_network_override; NULL without one. */
const struct sparse_network *sparse_rules_network(const struct sparse_rules *rules);

/* The first match behind `after` (NULL: from the top), or NULL. */
const struct sparse_rule *sparse_rules_next(const struct sparse_rules *rules,
                                            const struct sparse_rule *after,
                                            enum sparse_collective collective,
                                            enum sparse_level level, uint64_t size, uint64_t bytes);

/* Equal for lists that mean the same, whatever their files' names, comments and spacing.
 * Such lists also number their components alike. */
uint64_t sparse_rules_hash(const struct sparse_rules *rules);

/* The algorithm's or the component's name. */
const char *sparse_choice_name(const struct sparse_rules *rules,
                               const struct sparse_choice *choice);
/* Prints a rule as a line of our format, without the newline. */
void sparse_rule_print(const struct sparse_rules *rules, const struct sparse_rule *rule, FILE *out);
/* The same for the `network` line, which the rules must have. */
void sparse_rules_print_network(const struct sparse_rules *rules, FILE *out);
/* Prints "*", "8", "8-" or "8-64", in bytes with k, m and g if `units`. Returns the width. */
int sparse_range_print(struct sparse_range range, bool units, FILE *out);
/* Each after a space. */
void sparse_options_print(const struct sparse_choice *choice, FILE *out);
/* Prints "*" or "bcast,reduce". Returns the width. */
int sparse_collectives_print(uint32_t collectives, FILE *out);
/* The algorithms that implement a collective at a level: "shm, cma, p2p". */
void sparse_list_choices(enum sparse_collective collective, enum sparse_level level, char *out,
                         size_t size);

/* Reads "512", "64k", "64KiB", "1m" and the like. */
bool sparse_parse_size(const char *text, size_t length, uint64_t *size);
/* Reads on, off, yes, no, true and false in any case, and 1 and 0. */
bool sparse_parse_boolean(const char *text, bool *value);

#endif
