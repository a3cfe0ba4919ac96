#include "engine/request/window.h"

#include "engine/multiplex/sharing.h"
#include "engine/run/backoff.h"
#include "engine/run/steps.h"
#include "engine/settings.h"
#include "engine/shm/region.h"

/* Tuning constants: a call's scratch, as a multiple of its size; and how often a lone call looks
 * into all rings. */
enum { SCRATCH_COPIES = 8, PASSES_PER_COLLECTION = 16 };

struct place {
    struct sparse_signature signature;
    sparse_request_t *request; /* NULL once it has ended */
    struct sparse_run *run;
    size_t bytes;
};

struct sparse_window {
    struct sparse_sharing sharing;
    unsigned oldest, next; /* calls, modulo the places; the newest may have yet to begin */
    unsigned passes;
    size_t bytes; /* of those that run */
    int spare_count;
    struct sparse_run *spares[SPARSE_WINDOW];
    struct place places[SPARSE_WINDOW];
};

static struct place *place_of(struct sparse_window *window, unsigned call)
{
    return &window->places[call % SPARSE_WINDOW];
}

bool sparse_window_open(struct sparse_lane *lane)
{
    struct sparse_window *window = malloc(sizeof *window);
    if (!window)
        return false;
    memset(window, 0, offsetof(struct sparse_window, spares));
    /* The lane's first tag is for attaching its channel. */
    window->sharing.coalescer = sparse_coalescer_new(
        lane->run.comm, lane->run.tag + 1,
        sparse_unanswered_limit(sparse_settings.overlay, lane->context->map->layout.nodes));
    if (window->sharing.coalescer)
        lane->window = window;
    else
        free(window);
    return lane->window;
}

void sparse_window_close(struct sparse_lane *lane)
{
    struct sparse_window *window = lane->window;
    for (int i = 0; i < window->spare_count; i++) {
        sparse_run_destruct(window->spares[i]);
        free(window->spares[i]);
    }
    sparse_letters_free(&window->sharing.fragments);
    sparse_coalescer_free(window->sharing.coalescer);
    free(window);
    lane->window = NULL;
}

bool sparse_window_is_idle(const struct sparse_lane *lane)
{
    return !lane->first && (!lane->window || lane->window->oldest == lane->window->next);
}

bool sparse_window_runs_one(const struct sparse_lane *lane)
{
    struct sparse_window *window = lane->window;
    return window->next - window->oldest == 1 && place_of(window, window->oldest)->request->running;
}

/* One failure leaves the ranks out of step for all calls. */
static void fail(struct sparse_lane *lane, int status)
{
    struct sparse_window *window = lane->window;
    for (unsigned call = window->oldest; call != window->next; call++) {
        const struct place *place = place_of(window, call);
        if (place->request && place->request->running)
            sparse_run_abandon(place->run);
    }
    for (; window->oldest != window->next; window->oldest++) {
        const struct place *place = place_of(window, window->oldest);
        if (place->request && place->run)
            window->spares[window->spare_count++] = place->run;
        if (place->request)
            sparse_request_end(place->request, status);
    }
    for (sparse_request_t *request; (request = lane->first); sparse_request_end(request, status))
        lane->first = request->next;
}

static struct sparse_run *take_run(struct sparse_lane *lane)
{
    struct sparse_window *window = lane->window;
    if (window->spare_count)
        return window->spares[--window->spare_count];
    struct sparse_run *run = calloc(1, sizeof *run);
    if (run) {
        sparse_lane_equip(lane, run, lane->run.tag);
        run->sharing = &window->sharing;
    }
    return run;
}

/* Gives the first call of the queue its place. */
static struct place *admit(struct sparse_lane *lane)
{
    struct sparse_window *window = lane->window;
    sparse_request_t *request = lane->first;
    struct place *place = place_of(window, window->next);
    lane->first = request->next;
    *place = (struct place){request->signature, request, take_run(lane),
                            sparse_key_weight(&request->key, &lane->context->map->layout)};
    sparse_sign_place(&place->signature, window->next % SPARSE_WINDOW);
    if (window->next++ == window->oldest)
        sparse_journal_add(&lane->watch.journal, place->signature);
    return place;
}

/* Whether the call can begin without an error, and without a change to what the others use. */
static bool can_join(struct sparse_lane *lane, const struct place *place)
{
    sparse_request_t *request = place->request;
    const struct sparse_call *call = &request->arguments.call;
    size_t sent, room;
    if ((lane->window->bytes + place->bytes) * SCRATCH_COPIES > sparse_settings.max_scratch ||
        !sparse_own_block_fits(call, call->collective, request->comm,
                               sparse_key_flags(&request->key) & SPARSE_IN_PLACE, &sent, &room))
        return false;
    struct sparse_entry *entry = sparse_cache_find(&lane->cache, &request->key);
    if (!entry && !sparse_cache_is_full(&lane->cache, ompi_comm_size(request->comm)))
        entry = sparse_cache_add(&lane->cache, &request->key, &request->verdict,
                                 ompi_comm_size(request->comm));
    return entry && !sparse_lane_earns_channel(lane, entry) &&
           (!entry->runs || sparse_lane_bind_both(place->run, entry, call, call->collective));
}

static int begin(struct sparse_lane *lane, struct place *place)
{
    struct sparse_window *window = lane->window;
    sparse_request_t *request = place->request;
    struct sparse_run *run = place->run;
    const struct sparse_call *call = &request->arguments.call;
    if (!run)
        return sparse_set_up_failed(request->comm, MPI_ERR_NO_MEM);
    run->is_behind = place != place_of(window, window->oldest);
    if (run->is_behind && !can_join(lane, place))
        return SPARSE_BLOCKED;
    if (!sparse_request_enter(request))
        return lane->error;
    int status = sparse_check_own_block(&lane->watch.journal, call, call->collective,
                                        sparse_key_flags(&request->key) & SPARSE_IN_PLACE);
    if (status == OMPI_SUCCESS)
        status = sparse_lane_set_up(lane, run, request->entry, call, call->collective);
    if (status != OMPI_SUCCESS)
        return status;
    request->running = true;
    request->entry->runs++;
    window->bytes += place->bytes;
    run->signature = sparse_signature_word(&place->signature);
    window->sharing.signatures[sparse_place_in_window(run->signature)] = run->signature;
    if ((run->channel = lane->run.channel))
        run->call = sparse_channel_begin_call(run->channel);
    return OMPI_SUCCESS;
}

static void end(struct sparse_lane *lane, struct place *place)
{
    struct sparse_window *window = lane->window;
    window->sharing.signatures[sparse_place_in_window(place->run->signature)] = 0;
    window->spares[window->spare_count++] = place->run;
    window->bytes -= place->bytes;
    place->request->entry->runs--;
    sparse_request_end(place->request, OMPI_SUCCESS);
    place->request = NULL;
    while (!place_of(window, window->oldest)->request && ++window->oldest != window->next)
        sparse_journal_add(&lane->watch.journal, place_of(window, window->oldest)->signature);
}

/* Returns an error, or else OMPI_SUCCESS even if the call must wait. */
static int advance(struct sparse_lane *lane, struct place *place, sparse_advance_fn *how)
{
    int status = place->request->running ? OMPI_SUCCESS : begin(lane, place);
    if (status == OMPI_SUCCESS) {
        place->run->is_behind = place != place_of(lane->window, lane->window->oldest);
        status = (place->run->is_behind ? sparse_run_advance : how)(place->run);
    }
    if (status == OMPI_SUCCESS)
        end(lane, place);
    return status == SPARSE_BLOCKED ? OMPI_SUCCESS : status;
}

static int fill(struct sparse_lane *lane)
{
    struct sparse_window *window = lane->window;
    int status = lane->error;
    while (status == OMPI_SUCCESS && lane->first && window->next - window->oldest < SPARSE_WINDOW) {
        const sparse_request_t *newest =
            window->next == window->oldest ? NULL : place_of(window, window->next - 1)->request;
        if (newest && !newest->running)
            break;
        status = advance(lane, admit(lane), sparse_backoff_advance);
    }
    return status;
}

void sparse_window_fill(struct sparse_lane *lane)
{
    int status = fill(lane);
    if (status != OMPI_SUCCESS)
        fail(lane, status);
}

static int advance_all(struct sparse_lane *lane, sparse_advance_fn *how)
{
    struct sparse_window *window = lane->window;
    int status = lane->error;
    for (unsigned call = window->oldest; status == OMPI_SUCCESS && call != window->next; call++) {
        if (place_of(window, call)->request)
            status = advance(lane, place_of(window, call), how);
        how = sparse_backoff_advance;
    }
    return status == OMPI_SUCCESS ? fill(lane) : status;
}

/* Another pass follows as long as batches come or go, since a visit may be the last for long. */
void sparse_window_advance(struct sparse_lane *lane, sparse_advance_fn *how)
{
    struct sparse_window *window = lane->window;
    struct sparse_coalescer *coalescer = window->sharing.coalescer;
    int batches = 0, status = lane->error;
    if (status == OMPI_SUCCESS)
        status = sparse_coalescer_poll(coalescer, &batches);
    do {
        batches = 0;
        if (status == OMPI_SUCCESS)
            status = advance_all(lane, how);
        if (status == OMPI_SUCCESS)
            status = sparse_coalescer_flush(coalescer);
        if (status == OMPI_SUCCESS)
            status = sparse_coalescer_poll(coalescer, &batches);
        how = sparse_backoff_advance;
    } while (status == OMPI_SUCCESS && batches);
    if (status == OMPI_SUCCESS && lane->run.channel &&
        (window->next - window->oldest > 1 || ++window->passes % PASSES_PER_COLLECTION == 0))
        status = sparse_sharing_collect(&window->sharing, lane->run.channel);
    /* Runs have said what their own errors are, and given MPI's codes for them. */
    if (status != OMPI_SUCCESS)
        fail(lane, status < 0 ? sparse_set_up_failed(lane->run.comm, status) : status);
}
