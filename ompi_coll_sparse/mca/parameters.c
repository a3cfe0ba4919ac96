#include "mca/parameters.h"

#include "engine/settings.h"
#include "plan/pool.h"
#include "rules/decide.h"

#include "opal/util/argv.h"

/* Above han, below sync and cuda. */
enum { PRIORITY = 45 };
enum { ABOVE_BASIC = 11 };
enum { LEAST_SCRATCH = 1 << 10, MAX_DYNAMIC_ERRORS = 10 };

static struct {
    int priority, priority_index;
    char *rules_file, *overlay, *max_scratch, *max_shm, *report;
    char *forced[SPARSE_COLLECTIVES][SPARSE_LEVELS];
    bool dump;
} given;

static struct sparse_error error;

static int add(const mca_base_component_t *component, const char *name, mca_base_var_type_t type,
               mca_base_var_info_lvl_t level, void *storage, const char *help)
{
    return mca_base_component_var_register(component, name, help, type, NULL, 0, 0, level,
                                           MCA_BASE_VAR_SCOPE_READONLY, storage);
}

static void add_text(const mca_base_component_t *component, const char *name, const char *initial,
                     mca_base_var_info_lvl_t level, char **storage, const char *help)
{
    *storage = (char *)initial;
    add(component, name, MCA_BASE_VAR_TYPE_STRING, level, storage, help);
}

/* These are strings, not enumerations: they take options, and components that we do not know. */
static void add_forced(const mca_base_component_t *component, enum sparse_collective collective,
                       enum sparse_level level)
{
    char name[64], choices[128], help[512];
    snprintf(name, sizeof name, "%s_%s", sparse_collectives[collective].name,
             sparse_level_names[level]);
    sparse_list_choices(collective, level, choices, sizeof choices);
    snprintf(
        help, sizeof help,
        "Forces the choice for %s at the %s level, whatever the rules say: auto, %s, or the name "
        "of a coll component. Options may follow, as in a rule",
        sparse_collectives[collective].name, sparse_level_names[level], choices);
    add_text(component, name, "auto", OPAL_INFO_LVL_6, &given.forced[collective][level], help);
}

void sparse_parameters_register(const mca_base_component_t *component)
{
    struct sparse_settings *settings = &sparse_settings;
    given.priority = PRIORITY;
    given.dump = settings->reproducible = settings->trace = false;
    settings->max_dynamic_errors = MAX_DYNAMIC_ERRORS;
    settings->jitter = 0;
    given.priority_index =
        add(component, "priority", MCA_BASE_VAR_TYPE_INT, OPAL_INFO_LVL_3, &given.priority,
            "Priority of the component. It runs only when this is set, or `coll` names it");
    add_text(
        component, "dynamic_rules_filename", NULL, OPAL_INFO_LVL_3, &given.rules_file,
        "A rules file, in sparse's format or in coll/han's, to use in place of the built-in rules");
    add_text(component, "overlay", "circulant", OPAL_INFO_LVL_3, &given.overlay,
             "Which leaders of nodes may talk to each other: circulant, ring_tree or mesh");
    add(component, "reproducible", MCA_BASE_VAR_TYPE_BOOL, OPAL_INFO_LVL_3, &settings->reproducible,
        "Make reductions give the same bits under any placement of the same ranks");
    add_text(component, "max_scratch", "64m", OPAL_INFO_LVL_4, &given.max_scratch,
             "Working memory for one operation; larger ones run in rounds");
    add_text(component, "max_shm", "64m", OPAL_INFO_LVL_4, &given.max_shm,
             "Shared memory for each process; communicators beyond it use point-to-point");
    add(component, "max_dynamic_errors", MCA_BASE_VAR_TYPE_INT, OPAL_INFO_LVL_4,
        &settings->max_dynamic_errors,
        "The most warnings, for each process, about rules that cannot apply");
    add(component, "dump_dynamic_rules", MCA_BASE_VAR_TYPE_BOOL, OPAL_INFO_LVL_3, &given.dump,
        "Print the rules in force");
    add(component, "trace", MCA_BASE_VAR_TYPE_BOOL, OPAL_INFO_LVL_3, &settings->trace,
        "Print each distinct decision");
    add_text(component, "report", NULL, OPAL_INFO_LVL_3, &given.report,
             "A file for a summary of the run, or - for standard error");
    add(component, "jitter", MCA_BASE_VAR_TYPE_INT, OPAL_INFO_LVL_9, &settings->jitter,
        "For testing: a seed for random delays between the steps of collectives; 0 for none");
    for (int collective = 0; collective < SPARSE_COLLECTIVES; collective++)
        for (int level = 0; level < SPARSE_LEVELS; level++)
            add_forced(component, collective, level);
}

int sparse_parameters_priority(bool named)
{
    mca_base_var_source_t source = MCA_BASE_VAR_SOURCE_DEFAULT;
    mca_base_var_get_value(given.priority_index, NULL, &source, NULL);
    return named || source != MCA_BASE_VAR_SOURCE_DEFAULT ? given.priority : -1;
}

static bool refuse(const char *name, const char *value, const char *wanted)
{
    snprintf(error.message, sizeof error.message, "coll_sparse_%s: \"%.80s\" is not %s", name,
             value ? value : "", wanted);
    return false;
}

static bool load_size(const char *name, const char *text, uint64_t least, size_t *size)
{
    uint64_t value;
    if (!text || !sparse_parse_size(text, strlen(text), &value))
        return refuse(name, text, "a size such as 65536, 512k, 64m or 1g");
    *size = value;
    return value >= least || refuse(name, text, "1k or more");
}

static bool load_rules(struct sparse_settings *settings)
{
    struct sparse_rules **lists[] = {&settings->built_in, &settings->forced, &settings->rules};
    bool has_file = given.rules_file && *given.rules_file;
    strcpy(error.message, "out of memory");
    for (int i = 0; i < 2 + has_file; i++)
        if (!(*lists[i] = sparse_rules_new((const char *const *)settings->loaded)))
            return false;
    if (!has_file)
        settings->rules = settings->built_in;
    if (!sparse_rules_add_default(settings->built_in, &error))
        return false;
    for (int collective = 0; collective < SPARSE_COLLECTIVES; collective++) {
        for (int level = 0; level < SPARSE_LEVELS; level++) {
            const char *value = given.forced[collective][level];
            if (value && *value &&
                !sparse_rules_add_parameter(settings->forced, collective, level, value, &error))
                return false;
        }
    }
    return !has_file || sparse_rules_add_file(settings->rules, given.rules_file, &error);
}

/* At their default priority of 0, adapt, sm and han find nothing below them to fall back on, and
 * leave every communicator. Just above basic they stay, without taking calls from tuned. */
static void keep_named_components(const struct sparse_rules *rules)
{
    for (int component = 0; component < sparse_rules_component_count(rules); component++) {
        int index =
            mca_base_var_find(NULL, "coll", sparse_rules_component(rules, component), "priority");
        const mca_base_var_t *variable;
        mca_base_var_source_t source;
        int *priority = NULL;
        if (index >= 0 && mca_base_var_get(index, &variable) == OPAL_SUCCESS &&
            variable->mbv_type == MCA_BASE_VAR_TYPE_INT &&
            mca_base_var_get_value(index, &priority, &source, NULL) == OPAL_SUCCESS &&
            source == MCA_BASE_VAR_SOURCE_DEFAULT && priority && *priority == 0)
            *priority = ABOVE_BASIC;
    }
}

void sparse_settings_load(void)
{
    struct sparse_settings *settings = &sparse_settings;
    mca_base_component_list_item_t *item;
    OPAL_LIST_FOREACH (item, &ompi_coll_base_framework.framework_components,
                       mca_base_component_list_item_t) {
        opal_argv_append_nosize(&settings->loaded, item->cli_component->mca_component_name);
        sparse_components_add(&settings->everywhere, item->cli_component->mca_component_name);
    }
    settings->report = given.report && *given.report ? given.report : NULL;
    settings->overlay = sparse_overlay_named(given.overlay ? given.overlay : "");
    bool loaded =
        load_rules(settings) &&
        (settings->overlay < SPARSE_OVERLAYS ||
         refuse("overlay", given.overlay, "one of circulant, ring_tree, mesh")) &&
        load_size("max_scratch", given.max_scratch, LEAST_SCRATCH, &settings->max_scratch) &&
        load_size("max_shm", given.max_shm, 0, &settings->max_shm);
    if (loaded) {
        keep_named_components(settings->forced);
        keep_named_components(settings->rules);
    }
    settings->error = loaded ? NULL : error.message;
    sparse_pool_limit(settings->max_scratch / 2);
}

void sparse_settings_dump(void)
{
    const struct sparse_rules *lists[] = {sparse_settings.forced, sparse_settings.rules};
    for (int list = 0; given.dump && list < 2; list++) {
        for (size_t i = 0; i < sparse_rules_count(lists[list]); i++) {
            char line[SPARSE_MESSAGE_BYTES] = "";
            FILE *out = fmemopen(line, sizeof line - 1, "w");
            if (!out)
                return;
            sparse_rule_print(lists[list], sparse_rules_at(lists[list], i), out);
            fputs("  # ", out);
            sparse_rule_print_source(sparse_rules_at(lists[list], i), out);
            fclose(out);
            sparse_say("rule: %s", line);
        }
    }
}

void sparse_settings_free(void)
{
    struct sparse_settings *settings = &sparse_settings;
    if (settings->rules != settings->built_in)
        sparse_rules_free(settings->rules);
    sparse_rules_free(settings->built_in);
    sparse_rules_free(settings->forced);
    opal_argv_free(settings->loaded);
    settings->rules = settings->built_in = settings->forced = NULL;
    settings->loaded = NULL;
    settings->everywhere = (struct sparse_components){0};
    settings->agreed = false;
    sparse_pool_limit(0);
}
