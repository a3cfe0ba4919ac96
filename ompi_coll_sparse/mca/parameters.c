#include "mca/parameters.h"

#include "engine/settings.h"
#include "mca/values.h"
#include "plan/pool.h"
#include "rules/decide.h"

#include "opal/util/argv.h"

enum { ABOVE_BASIC = 11 };

static struct {
    int priority;
    const char *rules_file;
    struct sparse_network network;
    bool dump;
} given;

/* All are registered as strings: given a wrong boolean or integer, Open MPI would go on with the
 * default or with 0. To add one, give it a row here, and if need be a kind in values.c. */
static struct parameter {
    const char *name, *initial;
    const struct sparse_kind *kind;
    void *setting;
    enum { MAY_DIFFER, MUST_AGREE } among_ranks;
    mca_base_var_info_lvl_t level;
    const char *help;
} const parameters[] = {
    /* The first row. Above han, below sync and cuda. */
    {"priority", "45", &sparse_integer, &given.priority, MAY_DIFFER, OPAL_INFO_LVL_3,
     "Priority of the component. It runs only when this is set, or `coll` names it"},
    {"dynamic_rules_filename", NULL, &sparse_text, &given.rules_file, MAY_DIFFER, OPAL_INFO_LVL_3,
     "A rules file, in sparse's format or in coll/han's, to use in place of the built-in rules"},
    {"overlay", "spread", &sparse_overlay_kind, &sparse_settings.overlay, MUST_AGREE,
     OPAL_INFO_LVL_3,
     "Which ranks of different nodes may talk to each other: spread, circulant, ring_tree or mesh"},
    {"max_peers", "auto", &sparse_count_or_auto, &sparse_settings.max_peers, MUST_AGREE,
     OPAL_INFO_LVL_3,
     "The most ranks on other nodes that one rank talks to, under the spread overlay. auto is 16, "
     "or twice the binary logarithm of the nodes if that is more"},
    {"network", "auto", &sparse_network_kind, &given.network, MUST_AGREE, OPAL_INFO_LVL_3,
     "The network between the nodes, for the cost model: auto (from the PML and its "
     "transport), " SPARSE_NETWORK_WANTED},
    {"reproducible", "false", &sparse_boolean, &sparse_settings.reproducible, MUST_AGREE,
     OPAL_INFO_LVL_3, "Make reductions give the same bits under any placement of the same ranks"},
    {"progress_thread", "false", &sparse_boolean, &sparse_settings.progress_thread, MUST_AGREE,
     OPAL_INFO_LVL_3,
     "Advance non-blocking and persistent collectives in a thread, while the program computes. "
     "Needs MPI_THREAD_MULTIPLE"},
    {"max_scratch", "64m", &sparse_size_from_1k, &sparse_settings.max_scratch, MUST_AGREE,
     OPAL_INFO_LVL_4, "Working memory for one operation; larger ones run in rounds"},
    {"max_shm", "64m", &sparse_size, &sparse_settings.max_shm, MAY_DIFFER, OPAL_INFO_LVL_4,
     "Shared memory for each process; communicators beyond it use point-to-point"},
    {"max_dynamic_errors", "10", &sparse_count, &sparse_settings.max_dynamic_errors, MAY_DIFFER,
     OPAL_INFO_LVL_4, "The most warnings, for each process, about rules that cannot apply"},
    {"startup_timeout", "30", &sparse_count, &sparse_settings.startup_timeout, MAY_DIFFER,
     OPAL_INFO_LVL_4,
     "Seconds after which a process that the launcher knows no build for is taken to lack the "
     "component, and the job stops; 0 for never"},
    {"dump_dynamic_rules", "false", &sparse_boolean, &given.dump, MAY_DIFFER, OPAL_INFO_LVL_3,
     "Print the rules in force"},
    {"trace", "false", &sparse_boolean, &sparse_settings.trace, MAY_DIFFER, OPAL_INFO_LVL_3,
     "Print each distinct decision"},
    {"report", NULL, &sparse_text, &sparse_settings.report, MAY_DIFFER, OPAL_INFO_LVL_3,
     "A file for a summary of the run, or - for standard error"},
    {"stall_warning", "600", &sparse_seconds, &sparse_settings.stall_warning, MUST_AGREE,
     OPAL_INFO_LVL_3,
     "Seconds in one collective after which the job says, once, who is missing; 0 for never"},
    {"stall_abort", "0", &sparse_seconds, &sparse_settings.stall_abort, MUST_AGREE, OPAL_INFO_LVL_3,
     "Seconds in one collective after which the job says who is missing, and stops; 0 for never"},
    {"jitter", "0", &sparse_integer, &sparse_settings.jitter, MAY_DIFFER, OPAL_INFO_LVL_9,
     "For testing: a seed for random delays between the steps of collectives; 0 for none"},
};
enum { PRIORITY = 0, PARAMETERS = sizeof parameters / sizeof *parameters };
_Static_assert((int)PARAMETERS <= SPARSE_MOST_PARAMETERS, "raise SPARSE_MOST_PARAMETERS");

/* Open MPI owns these strings. */
static char *texts[PARAMETERS], *forced[SPARSE_COLLECTIVES][SPARSE_LEVELS];

static struct sparse_error error;

static void add_text(const mca_base_component_t *component, const char *name, const char *initial,
                     mca_base_var_info_lvl_t level, char **storage, const char *help)
{
    *storage = (char *)initial;
    mca_base_component_var_register(component, name, help, MCA_BASE_VAR_TYPE_STRING, NULL, 0, 0,
                                    level, MCA_BASE_VAR_SCOPE_READONLY, storage);
}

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
    add_text(component, name, "auto", OPAL_INFO_LVL_6, &forced[collective][level], help);
}

void sparse_parameters_register(const mca_base_component_t *component)
{
    for (int i = 0; i < PARAMETERS; i++)
        add_text(component, parameters[i].name, parameters[i].initial, parameters[i].level,
                 &texts[i], parameters[i].help);
    for (int collective = 0; collective < SPARSE_COLLECTIVES; collective++)
        for (int level = 0; level < SPARSE_LEVELS; level++)
            add_forced(component, collective, level);
}

/* A wrong value leaves the default, on which the ranks can come together to report it. */
static bool load(int index)
{
    const struct parameter *parameter = &parameters[index];
    const char *text = texts[index] ? texts[index] : "";
    if (parameter->kind->read(text, parameter->setting))
        return true;
    parameter->kind->read(parameter->initial, parameter->setting);
    snprintf(error.message, sizeof error.message, "coll_sparse_%s: \"%.80s\" is not %s",
             parameter->name, text, parameter->kind->wanted);
    return false;
}

int sparse_parameters_priority(bool named)
{
    mca_base_var_source_t source = MCA_BASE_VAR_SOURCE_DEFAULT;
    mca_base_var_get_value(mca_base_var_find(NULL, "coll", "sparse", parameters[PRIORITY].name),
                           NULL, &source, NULL);
    load(PRIORITY);
    return named || source != MCA_BASE_VAR_SOURCE_DEFAULT ? given.priority : -1;
}

void sparse_parameters_digest(uint64_t digests[SPARSE_MOST_PARAMETERS])
{
    for (int i = 0; i < SPARSE_MOST_PARAMETERS; i++)
        digests[i] = i < PARAMETERS && parameters[i].among_ranks == MUST_AGREE
                         ? sparse_value_digest(parameters[i].kind, parameters[i].setting)
                         : 0;
}

const char *sparse_parameter_name(int index)
{
    return parameters[index].name;
}

static bool load_rules(struct sparse_settings *settings)
{
    struct sparse_rules **lists[] = {&settings->built_in, &settings->forced, &settings->rules};
    bool has_file = given.rules_file;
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
            const char *value = forced[collective][level];
            if (value && *value &&
                !sparse_rules_add_parameter(settings->forced, collective, level, value, &error))
                return false;
        }
    }
    return !has_file || sparse_rules_add_file(settings->rules, given.rules_file, &error);
}

/* The storage of a component's integer parameter, if it is 0 by default and nobody has set it. */
static int *unset_zero(const char *component, const char *name)
{
    int index = mca_base_var_find(NULL, "coll", component, name);
    const mca_base_var_t *variable;
    mca_base_var_source_t source;
    int *value = NULL;
    bool unset = index >= 0 && mca_base_var_get(index, &variable) == OPAL_SUCCESS &&
                 variable->mbv_type == MCA_BASE_VAR_TYPE_INT &&
                 mca_base_var_get_value(index, &value, &source, NULL) == OPAL_SUCCESS &&
                 source == MCA_BASE_VAR_SOURCE_DEFAULT && value && *value == 0;
    return unset ? value : NULL;
}

/* At their default priority of 0, adapt, sm and han find nothing below them to fall back on, and
 * leave every communicator. Just above basic they stay, without taking calls from tuned. ucc
 * stays away unless it is enabled. */
static void keep_named_components(const struct sparse_rules *rules)
{
    for (int component = 0; component < sparse_rules_component_count(rules); component++) {
        const char *name = sparse_rules_component(rules, component);
        int *priority = unset_zero(name, "priority"), *enabled = unset_zero(name, "enable");
        if (enabled)
            *enabled = 1;
        if (priority)
            *priority = ABOVE_BASIC;
    }
}

void sparse_settings_use(struct sparse_transport transport)
{
    const struct sparse_rules *rules = sparse_settings.rules;
    struct sparse_network network = sparse_transport_network(transport);
    if (rules && sparse_rules_network(rules))
        sparse_network_override(&network, sparse_rules_network(rules));
    sparse_network_override(&network, &given.network);
    sparse_settings.network = network;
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
    bool loaded = true;
    for (int i = 0; i < PARAMETERS; i++)
        loaded = load(i) && loaded;
    loaded = loaded && load_rules(settings);
    if (loaded) {
        keep_named_components(settings->forced);
        keep_named_components(settings->rules);
    }
    settings->error = loaded ? NULL : error.message;
    sparse_settings_use((struct sparse_transport){SPARSE_PRESUMED, 0});
    sparse_pool_limit(settings->max_scratch / 2);
}

static void dump_network(void)
{
    char figures[SPARSE_MESSAGE_BYTES] = "";
    FILE *out = fmemopen(figures, sizeof figures - 1, "w");
    if (!out)
        return;
    sparse_network_print(&sparse_settings.network, out);
    fclose(out);
    sparse_say("network %s  # eager limit %zu", figures, sparse_settings.network.eager);
}

void sparse_settings_dump(void)
{
    const struct sparse_rules *lists[] = {sparse_settings.forced, sparse_settings.rules};
    if (given.dump)
        dump_network();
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
    settings->agreed = settings->in_use = false;
    sparse_pool_limit(0);
}
