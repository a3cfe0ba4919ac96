#include "engine/settings.h"

#include "compat/compat.h"
#include "rules/decide.h"

#include "opal/class/opal_hash_table.h"
#include "opal/hash_string.h"

#include <pthread.h>
#include <stdarg.h>
#include <stdatomic.h>

struct sparse_settings sparse_settings;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static opal_hash_table_t *said;
static atomic_int warnings;

static uint32_t bit_of(const char *name)
{
    uint32_t hash;
    OPAL_HASH_STR(name, hash);
    return hash % (8 * sizeof(struct sparse_components));
}

void sparse_components_add(struct sparse_components *set, const char *name)
{
    set->bits[bit_of(name) / 64] |= UINT64_C(1) << bit_of(name) % 64;
}

bool sparse_components_have(const struct sparse_components *set, const char *name)
{
    return set->bits[bit_of(name) / 64] >> bit_of(name) % 64 & 1;
}

bool sparse_exceeds_max_peers(const struct sparse_layout *layout, const char *whose,
                              struct sparse_error *why)
{
    int given = sparse_settings.max_peers, least = given;
    while (given && !sparse_links_of(sparse_settings.overlay, layout, least).fits)
        least++;
    if (least > given)
        snprintf(why->message, sizeof why->message,
                 "coll_sparse_max_peers: %d is too few for the %d nodes of %s; the least that "
                 "would do is %d",
                 given, layout->nodes, whose, least);
    return least > given;
}

void sparse_say(const char *format, ...)
{
    char line[2 * SPARSE_MESSAGE_BYTES] = "coll:sparse: ";
    size_t prefix = strlen(line);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line + prefix, sizeof line - prefix - 1, format, arguments);
    va_end(arguments);
    size_t length = strlen(line);
    line[length] = '\n';
    /* A recent glibc's fprintf would write it 128 bytes at a time. */
    fwrite(line, 1, length + 1, stderr);
}

bool sparse_is_new(const char *text)
{
    void *value;
    pthread_mutex_lock(&lock);
    if (!said && (said = OBJ_NEW(opal_hash_table_t)))
        opal_hash_table_init(said, 64);
    bool known =
        said && opal_hash_table_get_value_ptr(said, text, strlen(text), &value) == OPAL_SUCCESS;
    if (said && !known)
        opal_hash_table_set_value_ptr(said, text, strlen(text), NULL);
    pthread_mutex_unlock(&lock);
    return !known;
}

void sparse_warn_about(const struct sparse_rule *rule, enum sparse_collective collective,
                       const char *why)
{
    char text[SPARSE_MESSAGE_BYTES] = "";
    if (rule->built_in || warnings >= sparse_settings.max_dynamic_errors)
        return;
    FILE *out = fmemopen(text, sizeof text - 1, "w");
    if (!out)
        return;
    sparse_rule_print_source(rule, out);
    fprintf(out, ": skipped for %s: %s", sparse_collectives[collective].name, why);
    fclose(out);
    if (sparse_is_new(text) && warnings++ < sparse_settings.max_dynamic_errors)
        sparse_say("warning: %s", text);
}

void sparse_forget_messages(void)
{
    if (said)
        OBJ_RELEASE(said);
    said = NULL;
    warnings = 0;
}
