#include "engine/bootstrap/identity.h"

#include "rules/hash.h"

#include "opal/class/opal_hash_table.h"

#define KEY "sparse.node"

static uint64_t own;

static uint64_t hash_text(uint64_t hash, const char *text)
{
    return sparse_hash_bytes(hash, text, strlen(text) + 1);
}

/* The boot id tells apart machines of one name, and the name nodes that share a kernel. */
void sparse_identity_publish(void)
{
    char boot[64] = "";
    FILE *file = fopen("/proc/sys/kernel/random/boot_id", "re");
    if (file && !fgets(boot, sizeof boot, file))
        *boot = '\0';
    if (file)
        fclose(file);
    const char *name = ompi_process_info.nodename;
    own = hash_text(hash_text(SPARSE_HASH_SEED, boot), name ? name : "");
    sparse_modex_put(KEY, SPARSE_MODEX_NUMBER, &own);
}

uint64_t sparse_own_identity(void)
{
    return own;
}

static bool look_up(opal_process_name_t process, enum sparse_source source, uint64_t *identity)
{
    if (source != SPARSE_LAUNCHER) {
        *identity = own;
        return process.vpid == OMPI_PROC_MY_NAME->vpid ||
               sparse_modex_get(process, KEY, source == SPARSE_FETCHED, SPARSE_MODEX_NUMBER,
                                (void **)&identity);
    }
    char *name = sparse_launcher_node(process);
    if (!name)
        return false;
    *identity = hash_text(SPARSE_HASH_SEED, name);
    free(name);
    return true;
}

bool sparse_identities_look_up(ompi_group_t *group, enum sparse_source source, uint64_t *identities)
{
    for (int rank = 0; rank < ompi_group_size(group); rank++)
        if (!look_up(ompi_group_get_proc_name(group, rank), source, &identities[rank]))
            return false;
    return true;
}

bool sparse_identities_number(const uint64_t *identities, int ranks, uint32_t *nodes)
{
    opal_hash_table_t first_ranks;
    OBJ_CONSTRUCT(&first_ranks, opal_hash_table_t);
    int status = opal_hash_table_init(&first_ranks, 32);
    for (int rank = 0; status == OPAL_SUCCESS && rank < ranks; rank++) {
        void *first;
        if (opal_hash_table_get_value_uint64(&first_ranks, identities[rank], &first) !=
            OPAL_SUCCESS) {
            first = (void *)(uintptr_t)rank;
            status = opal_hash_table_set_value_uint64(&first_ranks, identities[rank], first);
        }
        nodes[rank] = (uintptr_t)first;
    }
    OBJ_DESTRUCT(&first_ranks);
    return status == OPAL_SUCCESS;
}
