#include "rules/list.h"

#include <stdlib.h>
#include <string.h>

/* Accepted even where they are not installed, so that one file can serve several machines. */
static const char *const stock_components[] = {
    "self", "basic",      "libnbc", "tuned",       "sm",    "adapt", "han",      "xhc",     "inter",
    "sync", "monitoring", "cuda",   "accelerator", "hcoll", "ucc",   "portals4", "ftagree", "acoll",
};

struct sparse_kept_name {
    struct sparse_kept_name *next;
    char text[];
};

char *sparse_rules_keep_name(struct sparse_rules *rules, const char *name)
{
    size_t size = strlen(name) + 1;
    struct sparse_kept_name *kept = malloc(sizeof *kept + size);
    if (!kept)
        return NULL;
    kept->next = rules->kept_names;
    rules->kept_names = kept;
    return memcpy(kept->text, name, size);
}

struct sparse_rules *sparse_rules_new(const char *const *loaded)
{
    struct sparse_rules *rules = calloc(1, sizeof *rules);
    if (!rules)
        return NULL;
    struct sparse_vocabulary *known = &rules->known_components;
    known->kind = "component";
    SPARSE_VOCABULARY_ADD_ARRAY(known, stock_components);
    for (; loaded && *loaded; loaded++) {
        struct sparse_word word = {.text = *loaded, .length = strlen(*loaded)};
        if (sparse_word_is(word, "sparse") || sparse_vocabulary_find(known, word) >= 0)
            continue;
        const char *name = sparse_rules_keep_name(rules, *loaded);
        if (!name) {
            sparse_rules_free(rules);
            return NULL;
        }
        sparse_vocabulary_add(known, name);
    }
    return rules;
}

void sparse_rules_free(struct sparse_rules *rules)
{
    if (!rules)
        return;
    while (rules->kept_names) {
        struct sparse_kept_name *kept = rules->kept_names;
        rules->kept_names = kept->next;
        free(kept);
    }
    free(rules->blocks);
    free(rules->list);
    free(rules);
}

void sparse_rules_on_remark(struct sparse_rules *rules, sparse_remark_fn *listener, void *context)
{
    rules->listener = listener;
    rules->listener_context = context;
}

static bool grow(struct sparse_rules *rules)
{
    size_t capacity = rules->capacity ? 4 * rules->capacity : SPARSE_BLOCK_RULES;
    struct sparse_rule *list = reallocarray(rules->list, capacity, sizeof *list);
    if (!list)
        return false;
    rules->list = list;
    struct sparse_rule_block *blocks =
        reallocarray(rules->blocks, capacity / SPARSE_BLOCK_RULES, sizeof *blocks);
    if (!blocks)
        return false;
    rules->blocks = blocks;
    rules->capacity = capacity;
    return true;
}

const char *sparse_rules_draft(struct sparse_rules *rules, const struct sparse_rule *rule)
{
    _Static_assert(SPARSE_MAX_RULES == 100000, "the message states the limit");
    if (rules->drafted == SPARSE_MAX_RULES)
        return "too many rules: the limit is 100000";
    if (rules->drafted == rules->capacity && !grow(rules))
        return "out of memory";
    rules->list[rules->drafted++] = *rule;
    return NULL;
}

/* Numbers by first use do not depend on which components a process has loaded. */
static bool number_component(struct sparse_rules *rules, struct sparse_choice *choice)
{
    const char *name = rules->known_components.names[choice->component];
    int number = 0;
    while (number < rules->component_count && rules->components[number] != name)
        number++;
    if (number == SPARSE_MAX_COMPONENTS)
        return false;
    if (number == rules->component_count)
        rules->components[rules->component_count++] = name;
    choice->component = number;
    return true;
}

const char *sparse_rules_commit(struct sparse_rules *rules)
{
    _Static_assert(SPARSE_MAX_COMPONENTS == 32, "the message states the limit");
    int components_before = rules->component_count;
    for (size_t i = rules->count; i < rules->drafted; i++) {
        struct sparse_choice *choice = &rules->list[i].choice;
        if (choice->algorithm == SPARSE_DELEGATE && !number_component(rules, choice)) {
            rules->component_count = components_before;
            return "too many different components: the limit is 32";
        }
    }
    while (rules->count < rules->drafted)
        sparse_rules_index(rules, rules->count++);
    rules->has_network = rules->drafted_network;
    return NULL;
}

void sparse_rules_discard(struct sparse_rules *rules)
{
    rules->drafted = rules->count;
    rules->drafted_network = rules->has_network;
}

const struct sparse_network *sparse_rules_network(const struct sparse_rules *rules)
{
    return rules->has_network ? &rules->network : NULL;
}

size_t sparse_rules_count(const struct sparse_rules *rules)
{
    return rules->count;
}

const struct sparse_rule *sparse_rules_at(const struct sparse_rules *rules, size_t index)
{
    return &rules->list[index];
}

int sparse_rules_component_count(const struct sparse_rules *rules)
{
    return rules->component_count;
}

const char *sparse_rules_component(const struct sparse_rules *rules, int component)
{
    return rules->components[component];
}
