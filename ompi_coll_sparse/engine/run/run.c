#include "engine/settings.h"
#include "engine/shm/messages.h"
#include "engine/watch/watch.h"

#include <sched.h>
#include <unistd.h>

/* Tuning constants. */
enum { KEPT_BANK_BYTES = 4 << 10, COPY_BYTES_PER_PUSH = 32 << 10 };

void sparse_run_construct(struct sparse_run *run, ompi_communicator_t *comm, int tag)
{
    run->comm = comm;
    run->tag = tag;
    for (int space = SPARSE_ADDRESS; space < SPARSE_SPACES; space++)
        run->direct[space] = SIZE_MAX;
}

static void give_banks(struct sparse_run *run, size_t kept)
{
    for (int bank = 0; bank < SPARSE_SPACES - SPARSE_BANK; bank++) {
        if (run->bank_bytes[bank] > kept) {
            sparse_pool_give(run->base[SPARSE_BANK + bank]);
            run->bank_bytes[bank] = 0;
        }
    }
}

void sparse_run_destruct(struct sparse_run *run)
{
    give_banks(run, 0);
    sparse_forget_datatypes(run);
    sparse_transfers_free(run);
}

static int reserve(struct sparse_run *run, const struct sparse_step *step)
{
    size_t *bytes = &run->bank_bytes[step->target.space - SPARSE_BANK];
    char **memory = &run->base[step->target.space];
    if (step->bytes <= *bytes)
        return OMPI_SUCCESS;
    if (*bytes)
        sparse_pool_give(*memory);
    *memory = sparse_pool_take(step->bytes);
    *bytes = *memory ? step->bytes : 0;
    run->borrowed = true;
    return *memory ? OMPI_SUCCESS : OMPI_ERR_OUT_OF_RESOURCE;
}

/* Keeps the readers of waiting publications busy during a long copy. */
static int copy_once(struct sparse_run *run, const struct sparse_step *step,
                     struct sparse_ref target, struct sparse_ref source)
{
    for (size_t done = 0, part; done < step->bytes; done += part) {
        part =
            run->unsent ? sparse_min(step->bytes - done, COPY_BYTES_PER_PUSH) : step->bytes - done;
        int status = sparse_move(run, sparse_resolve(run, target, done, part),
                                 sparse_resolve(run, source, done, part), part);
        if (status == OMPI_SUCCESS && run->unsent)
            status = sparse_push(run, step);
        if (status != OMPI_SUCCESS && status != SPARSE_BLOCKED)
            return status;
    }
    return OMPI_SUCCESS;
}

static int copy(struct sparse_run *run, const struct sparse_step *step)
{
    int status = OMPI_SUCCESS;
    for (size_t i = 0; i < step->count && status == OMPI_SUCCESS; i++)
        status = copy_once(run, step, sparse_plus(step->target, i * step->first),
                           sparse_plus(step->source, i * step->other.offset));
    return status;
}

static void move_space(struct sparse_run *run, enum sparse_space space, ptrdiff_t bytes)
{
    run->base[space] = sparse_displace(run->base[space], bytes);
    if (space > SPARSE_OUTPUT)
        return;
    run->shift[space] += bytes;
    if (run->direct[space])
        run->direct[space] -= bytes;
}

/* Returns the next step. After the last turn, the buffers move back to where they were. */
static const struct sparse_step *repeat(struct sparse_run *run, const struct sparse_step *step)
{
    bool again = run->repeats < step->count;
    ptrdiff_t turns = again ? 1 : -(ptrdiff_t)step->count;
    move_space(run, SPARSE_INPUT, turns * step->source.offset);
    move_space(run, SPARSE_OUTPUT, turns * step->target.offset);
    move_space(run, SPARSE_KEPT, turns * step->other.offset);
    run->repeats = again ? run->repeats + 1 : 0;
    return again ? step - step->first : step + 1;
}

/* Publications leave in order. One that finds no room waits, while later steps go on. */
SPARSE_INLINE int publish(struct sparse_run *run, const struct sparse_step *step)
{
    int status = SPARSE_UNLIKELY(run->unsent) ? OMPI_SUCCESS : sparse_publish(run, step);
    if (SPARSE_LIKELY(status != SPARSE_BLOCKED))
        return status;
    run->unsent = step;
    return OMPI_SUCCESS;
}

static int drain(struct sparse_run *run)
{
    bool drained = !run->unsent && (!run->channel || sparse_channel_returned(run->channel));
    return drained ? OMPI_SUCCESS : SPARSE_BLOCKED;
}

__attribute__((noinline)) static int end(struct sparse_run *run)
{
    int status = drain(run);
    if (status == OMPI_SUCCESS)
        status =
            sparse_transfers_wait(run, run->oldest_ticket, run->next_ticket - run->oldest_ticket);
    if (status != OMPI_SUCCESS)
        return status;
    run->oldest_ticket = run->next_ticket = 0;
    run->borrowed = false;
    give_banks(run, KEPT_BANK_BYTES);
    sparse_forget_datatypes(run);
    sparse_plan_finish(run->plan);
    return OMPI_SUCCESS;
}

/* Shakes out orderings that a quiet machine never shows. */
__attribute__((cold)) static void jitter(void)
{
    static _Thread_local unsigned state;
    if (!state)
        state = (unsigned)sparse_settings.jitter * 7919 + OMPI_PROC_MY_NAME->vpid;
    int draw = rand_r(&state) % 1024;
    if (draw == 0)
        usleep(rand_r(&state) % 1000);
    else if (draw < 64)
        sched_yield();
}

static int delegate(struct sparse_run *run, const struct sparse_step *step)
{
    struct sparse_watch *outer = sparse_watch_hand_over(run->watch);
    int status = sparse_call_component(run, step->delegation);
    sparse_watch_take_back(run->watch, outer);
    return status;
}

static int plan_more(struct sparse_run *run)
{
    if (sparse_plan_more(run->plan))
        return OMPI_SUCCESS;
    return run->plan->failure == sparse_block_too_long ? sparse_refuse(run, run->signature)
                                                       : OMPI_ERROR;
}

__attribute__((noinline)) static int take_other_step(struct sparse_run *run,
                                                     const struct sparse_step *step)
{
    switch ((enum sparse_step_kind)step->kind) {
    case SPARSE_SEND:
    case SPARSE_RECEIVE:
        return sparse_transfer_start(run, step);
    case SPARSE_WAIT:
        return sparse_transfers_wait(run, run->next_ticket - step->first, step->count);
    case SPARSE_DRAIN:
        return drain(run);
    case SPARSE_COPY:
        return copy(run, step);
    case SPARSE_COMBINE:
        return sparse_combine(run, sparse_resolve(run, step->target, 0, step->bytes),
                              sparse_resolve(run, step->source, 0, step->bytes),
                              sparse_resolve(run, step->other, 0, step->bytes), step->bytes);
    case SPARSE_RESERVE:
        return reserve(run, step);
    case SPARSE_CALL:
        return delegate(run, step);
    case SPARSE_REPEAT:
        return run->unsent ? SPARSE_BLOCKED : OMPI_SUCCESS;
    case SPARSE_MORE:
        return run->unsent ? SPARSE_BLOCKED : plan_more(run);
    default:
        __builtin_unreachable();
    }
}

SPARSE_INLINE bool is_plain_copy(const struct sparse_run *run, const struct sparse_step *step)
{
    return step->kind == SPARSE_COPY && step->count == 1 && !run->unsent &&
           sparse_is_direct(run, step->target, step->bytes) &&
           sparse_is_direct(run, step->source, step->bytes);
}

void sparse_run_abandon(struct sparse_run *run)
{
    sparse_transfers_abandon(run);
    /* A send cannot be called back, so its scratch must never be used again. */
    memset(run->bank_bytes, 0, sizeof run->bank_bytes);
    run->plan->builder = NULL;
}

/* Other ranks may be waiting for this one, so the user must hear of it even if errors return. */
__attribute__((cold)) static int fail(struct sparse_run *run, int status)
{
    const char *why = run->plan->failure;
    status = sparse_error_code(why ? sparse_plan_error(run->plan) : status);
    sparse_say("error: %s failed on rank %d: %s",
               sparse_collectives[run->plan->problem.collective].name, ompi_comm_rank(run->comm),
               why ? why : ompi_mpi_errnum_get_string(status));
    sparse_run_abandon(run);
    return status;
}

/* The steps of a small call inside a node come first: they need no call and no jump table. */
int sparse_run_advance(struct sparse_run *run)
{
    const struct sparse_step *step = run->step;
    int status = SPARSE_UNLIKELY(run->unsent) ? sparse_push(run, step) : OMPI_SUCCESS;
    if (status != OMPI_SUCCESS && status != SPARSE_BLOCKED)
        return fail(run, status);
    for (;;) {
        enum sparse_step_kind kind = step->kind;
        if (SPARSE_UNLIKELY(sparse_settings.jitter))
            jitter();
        if (kind == SPARSE_END) {
            bool idle = !run->unsent && !run->borrowed && run->plan->whole;
            status = SPARSE_LIKELY(idle) ? OMPI_SUCCESS : end(run);
            break;
        }
        if (kind == SPARSE_PUBLISH) {
            status = publish(run, step);
        } else if (kind == SPARSE_READ || kind == SPARSE_READ_COMBINE) {
            status = sparse_read(run, step);
        } else if (is_plain_copy(run, step)) {
            sparse_copy_plain(sparse_direct(run, step->target, 0),
                              sparse_direct(run, step->source, 0), step->bytes);
            status = OMPI_SUCCESS;
        } else if ((status = take_other_step(run, step)) == OMPI_SUCCESS && kind >= SPARSE_REPEAT) {
            step = kind == SPARSE_MORE ? run->plan->steps : repeat(run, step);
            continue;
        }
        if (SPARSE_UNLIKELY(status != OMPI_SUCCESS))
            break;
        step++;
    }
    run->step = step;
    return status == OMPI_SUCCESS || status == SPARSE_BLOCKED ? status : fail(run, status);
}
