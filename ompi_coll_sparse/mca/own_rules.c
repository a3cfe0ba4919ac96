/* The rules that an info key gives to one communicator. */
#include "engine/settings.h"
#include "mca/agreement.h"
#include "mca/module.h"

#define KEY "coll_sparse_rules"

/* Calls under way may point into earlier editions, so all are kept. */
struct sparse_own_rules {
    struct sparse_own_rules *earlier;
    struct sparse_rules *rules;
    struct sparse_error error;
    char text[];
};

static void adopt(sparse_module_t *module, const char *text)
{
    if (strcmp(module->own_rules ? module->own_rules->text : "", text) == 0)
        return;
    size_t length = strlen(text);
    struct sparse_own_rules *own = calloc(1, sizeof *own + length + 1);
    if (!own || !(own->rules = sparse_rules_new((const char *const *)sparse_settings.loaded))) {
        sparse_say("error: out of memory for " KEY);
        ompi_mpi_abort(module->context.comm, EXIT_FAILURE);
        abort();
    }
    memcpy(own->text, text, length + 1);
    own->earlier = module->own_rules;
    sparse_rules_add_text(own->rules, KEY, text, length, &own->error);
    module->own_rules = own;
    module->unchecked = true;
    module->context.rules = length ? own->rules : NULL;
    module->context.edition++;
}

static sparse_info_text changed(opal_infosubscriber_t *object, sparse_info_text key,
                                sparse_info_text value)
{
    mca_coll_base_module_t *module = sparse_module_named((ompi_communicator_t *)object, "sparse");
    (void)key;
    if (module)
        adopt((sparse_module_t *)module, value);
    return *value ? value : NULL;
}

void sparse_own_rules_follow(sparse_module_t *module)
{
    ompi_communicator_t *comm = module->context.comm;
    char *text = sparse_info_value(comm, KEY);
    module->unchecked = !sparse_settings.agreed;
    adopt(module, text ? text : "");
    free(text);
    opal_infosubscribe_subscribe(&comm->super, (char *)KEY, (char *)"", changed);
}

int sparse_own_rules_check(sparse_module_t *module)
{
    const struct sparse_own_rules *own = module->own_rules;
    const struct sparse_map *map = sparse_context_map(&module->context);
    module->unchecked = false;
    if (!map)
        return MPI_ERR_NO_MEM;
    return sparse_agree(module->context.comm, &map->layout, module->context.rules,
                        own && own->error.message[0] ? own->error.message : NULL);
}

void sparse_own_rules_check_alone(const sparse_module_t *module)
{
    if (module->own_rules && module->own_rules->error.message[0]) {
        sparse_say("error: %s", module->own_rules->error.message);
        ompi_mpi_abort(module->context.comm, EXIT_FAILURE);
    }
}

void sparse_own_rules_free(sparse_module_t *module)
{
    for (struct sparse_own_rules *own; (own = module->own_rules); free(own)) {
        module->own_rules = own->earlier;
        sparse_rules_free(own->rules);
    }
}
