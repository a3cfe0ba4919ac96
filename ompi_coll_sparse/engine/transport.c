#include "engine/transport.h"

#include "compat/compat.h"

#include "ompi/mca/pml/base/base.h"
#include "opal/mca/btl/base/base.h"

#include <glob.h>
#include <stdatomic.h>

/* ob1's headers count towards a BTL's eager limit, and take less than this. */
enum { HEADER_BYTES = 128, KIB = 1 << 10, LARGEST_EAGER = 1 << 30 };
/* Tuning constant: in smaller pieces, the work for each costs more than one rendezvous. */
enum { SMALLEST_EAGER = 7 * KIB };

static bool pml_uses_btls(void)
{
    return strcmp(mca_pml_base_selected_component.pmlm_version.mca_component_name, "ob1") == 0;
}

static bool is_named(const mca_btl_base_selected_module_t *btl, const char *name)
{
    return strcmp(btl->btl_component->btl_version.mca_component_name, name) == 0;
}

static bool stays_in_node(const mca_btl_base_selected_module_t *btl)
{
    return is_named(btl, "self") || is_named(btl, "vader") || is_named(btl, "sm") ||
           is_named(btl, "smcuda");
}

static struct sparse_transport transport_of(const mca_btl_base_selected_module_t *btl)
{
    if (!is_named(btl, "tcp"))
        return (struct sparse_transport){SPARSE_FABRIC, 0};
    size_t limit = btl->btl_module->btl_eager_limit;
    if (limit < SMALLEST_EAGER + HEADER_BYTES)
        return (struct sparse_transport){SPARSE_TCP, 0};
    size_t payload = limit > LARGEST_EAGER ? LARGEST_EAGER : limit - HEADER_BYTES;
    return (struct sparse_transport){SPARSE_TCP, payload / KIB * KIB};
}

/* ob1 sends over the BTLs of the highest exclusivity. Some serve one-sided calls only. */
static struct sparse_transport find_btl(void)
{
    struct sparse_transport found = {SPARSE_NO_TRANSPORT, 0};
    uint32_t highest = 0;
    mca_btl_base_selected_module_t *btl;
    OPAL_LIST_FOREACH (btl, &mca_btl_base_modules_initialized, mca_btl_base_selected_module_t) {
        const mca_btl_base_module_t *module = btl->btl_module;
        if (stays_in_node(btl) || !(module->btl_flags & MCA_BTL_FLAGS_SEND) ||
            module->btl_exclusivity < highest)
            continue;
        found = module->btl_exclusivity > highest
                    ? transport_of(btl)
                    : sparse_transport_common(found, transport_of(btl));
        highest = module->btl_exclusivity;
    }
    return found;
}

static bool has_rdma_device(void)
{
    glob_t devices = {0};
    bool found = glob("/sys/class/{infiniband,cxi,gni,bxi}/*", GLOB_BRACE, NULL, &devices) == 0;
    globfree(&devices);
    return found;
}

/* UCX and libfabric do not tell what they chose, but without such a device it is TCP. */
struct sparse_transport sparse_transport_here(void)
{
    if (pml_uses_btls())
        return find_btl();
    return (struct sparse_transport){has_rdma_device() ? SPARSE_FABRIC : SPARSE_TCP, 0};
}

struct sparse_transport sparse_transport_common(struct sparse_transport a,
                                                struct sparse_transport b)
{
    if (a.kind != b.kind)
        return a.kind < b.kind ? a : b;
    return a.eager < b.eager ? a : b;
}

struct sparse_network sparse_transport_network(struct sparse_transport transport)
{
    struct sparse_network network = sparse_tcp_network;
    if (transport.kind == SPARSE_TCP)
        network.eager = transport.eager;
    else if (transport.kind == SPARSE_FABRIC || !pml_uses_btls())
        network = sparse_fabric_network;
    return network;
}

/* Open MPI polls only every 10 ms unless btl/tcp has counted a connection. That count misses a
 * connection which both ends open at once, as in an exchange, and a rank of ours may have no other.
 */
void sparse_transport_keep_polling(void)
{
    static atomic_bool done;
    if (!done && !atomic_exchange(&done, true) && pml_uses_btls() && find_btl().kind == SPARSE_TCP)
        opal_progress_event_users_increment();
}
