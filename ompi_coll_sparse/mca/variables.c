/* The counters as MPI_T performance variables. */
#include "engine/counters.h"
#include "mca/report.h"

enum quantity { CALLS, BYTES, SECONDS, FALLBACKS, PEERS, SHM_MESSAGES, QUANTITIES };

static uint64_t total(const struct sparse_counters *counters, enum quantity quantity,
                      int collective)
{
    uint64_t sum = 0;
    if (quantity == PEERS)
        return counters->peers;
    if (quantity == SHM_MESSAGES)
        return counters->messages[SPARSE_BY_SHM] + counters->messages[SPARSE_BY_CMA];
    for (const struct sparse_tally *tally = counters->tallies;
         tally < counters->tallies + counters->tally_count; tally++) {
        if (quantity == FALLBACKS ? tally->fallback != 0 : tally->collective == collective)
            sum += quantity == BYTES     ? tally->bytes
                   : quantity == SECONDS ? tally->nanoseconds
                                         : tally->calls;
    }
    return sum;
}

static int read_variable(const mca_base_pvar_t *variable, void *value, void *object)
{
    struct sparse_counters counters;
    int which = (int)(intptr_t)variable->ctx;
    (void)object;
    sparse_counters_read(&counters, NULL);
    uint64_t sum = total(&counters, which % QUANTITIES, which / QUANTITIES);
    if (which % QUANTITIES == SECONDS)
        *(double *)value = (double)sum / 1e9;
    else
        *(unsigned long long *)value = sum;
    return OMPI_SUCCESS;
}

static int notify(mca_base_pvar_t *variable, mca_base_pvar_event_t event, void *object, int *count)
{
    (void)variable, (void)object;
    if (event == MCA_BASE_PVAR_HANDLE_BIND)
        *count = 1;
    sparse_counting += (event == MCA_BASE_PVAR_HANDLE_START) - (event == MCA_BASE_PVAR_HANDLE_STOP);
    return OMPI_SUCCESS;
}

static void add(const mca_base_component_t *component, enum quantity quantity, int collective)
{
    static const char *const texts[QUANTITIES][2] = {
        {"calls", "Calls of this collective, in any form"},
        {"bytes", "The sum of their sizes"},
        {"seconds", "The time from their start to their end"},
        {"fallbacks", "Calls that went to the previous module"},
        {"peers", "Ranks on other nodes that this one has exchanged messages with"},
        {"shm_messages", "Messages that this rank has sent through shared memory"}};
    char name[64];
    snprintf(name, sizeof name, "%s%s%s",
             quantity <= SECONDS ? sparse_collectives[collective].name : "",
             quantity <= SECONDS ? "_" : "", texts[quantity][0]);
    mca_base_component_pvar_register(
        component, name, texts[quantity][1], OPAL_INFO_LVL_4,
        quantity == SECONDS ? MCA_BASE_PVAR_CLASS_TIMER
        : quantity == BYTES ? MCA_BASE_PVAR_CLASS_AGGREGATE
                            : MCA_BASE_PVAR_CLASS_COUNTER,
        quantity == SECONDS ? MCA_BASE_VAR_TYPE_DOUBLE : MCA_BASE_VAR_TYPE_UNSIGNED_LONG_LONG, NULL,
        MCA_BASE_VAR_BIND_NO_OBJECT, MCA_BASE_PVAR_FLAG_READONLY, read_variable, NULL, notify,
        (void *)(intptr_t)(collective * QUANTITIES + quantity));
}

void sparse_variables_register(const mca_base_component_t *component)
{
    for (enum quantity quantity = CALLS; quantity < QUANTITIES; quantity++)
        for (int collective = 0; collective < (quantity <= SECONDS ? SPARSE_COLLECTIVES : 1);
             collective++)
            add(component, quantity, collective);
}
