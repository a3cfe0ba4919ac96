#include "call.h"

#include <stdio.h>
#include <stdlib.h>

#if OMPI_MAJOR_VERSION >= 5
#define INIT(Name) MPI_##Name##_init
#else
#include <mpi-ext.h>
#ifdef __SANITIZE_THREAD__
#include <sanitizer/tsan_interface.h>
#endif
#define INIT(Name) MPIX_##Name##_init
#endif

const char *const form_names[FORMS] = {"blocking", "nonblocking", "persistent"};

enum sparse_collective collective_named(const char *name)
{
#define NAME(ID, name, traits) #name,
    static const char *const names[] = {SPARSE_FOR_COLLECTIVES(NAME)};
    return (enum sparse_collective)find_name(name, names, SPARSE_COLLECTIVES);
}

const char *spec_text(const struct spec *spec)
{
    static const char *const counts[] = {"equal", "uneven", "sparse", "idle_ranks"};
    static const char *const placings[] = {"packed", "gapped", "reversed", "shuffled"};
    static _Thread_local char text[256];
    bool varies = spec_has(spec, SPARSE_VARIES);
    snprintf(text, sizeof text,
             "%s %s root=%d count=%dx%d unit=%s layout=%s op=%s counts=%s placing=%s%s%s%s%s",
             form_names[spec->form], sparse_collectives[spec->collective].name, spec->root,
             spec->count, spec->group ? spec->group : 1, units[spec->unit].name,
             layout_names[spec->layout], spec_has(spec, SPARSE_REDUCES) ? op_names[spec->op] : "-",
             varies ? counts[spec->counts] : "-", varies ? placings[spec->placing] : "-",
             spec->in_place ? " in_place" : "", spec->bottom ? " bottom" : "",
             spec->empty_types ? " empty_types" : "", spec->free_early ? " free_early" : "");
    return text;
}

#define INVOKE(Name, name, ...)                                                                    \
    (call->spec.form == BLOCKING      ? MPI_##Name(__VA_ARGS__)                                    \
     : call->spec.form == NONBLOCKING ? MPI_I##name(__VA_ARGS__, &call->request)                   \
                                      : INIT(Name)(__VA_ARGS__, MPI_INFO_NULL, &call->request))
#define EQUAL(side) (side)->buffer, (side)->count, (side)->type
#define VARYING(side) (side)->buffer, (side)->counts, (side)->displacements, (side)->type
#define TYPED(side) (side)->buffer, (side)->counts, (side)->displacements, (side)->types
#define REDUCED(count) in->buffer, out->buffer, count, in->type, call->op

int call_invoke(struct call *call)
{
    const struct side *in = &call->input;
    const struct side *out = &call->output;
    MPI_Comm comm = call->comm;
    int root = call->spec.root;
    switch (call->spec.collective) {
    case SPARSE_ALLGATHER:
        return INVOKE(Allgather, allgather, EQUAL(in), EQUAL(out), comm);
    case SPARSE_ALLGATHERV:
        return INVOKE(Allgatherv, allgatherv, EQUAL(in), VARYING(out), comm);
    case SPARSE_ALLREDUCE:
        return INVOKE(Allreduce, allreduce, REDUCED(in->count), comm);
    case SPARSE_ALLTOALL:
        return INVOKE(Alltoall, alltoall, EQUAL(in), EQUAL(out), comm);
    case SPARSE_ALLTOALLV:
        return INVOKE(Alltoallv, alltoallv, VARYING(in), VARYING(out), comm);
    case SPARSE_ALLTOALLW:
        return INVOKE(Alltoallw, alltoallw, TYPED(in), TYPED(out), comm);
    case SPARSE_BCAST:
        return INVOKE(Bcast, bcast, EQUAL(in->blocks ? in : out), root, comm);
    case SPARSE_EXSCAN:
        return INVOKE(Exscan, exscan, REDUCED(in->count), comm);
    case SPARSE_GATHER:
        return INVOKE(Gather, gather, EQUAL(in), EQUAL(out), root, comm);
    case SPARSE_GATHERV:
        return INVOKE(Gatherv, gatherv, EQUAL(in), VARYING(out), root, comm);
    case SPARSE_REDUCE:
        return INVOKE(Reduce, reduce, REDUCED(in->count), root, comm);
    case SPARSE_REDUCE_SCATTER:
        return INVOKE(Reduce_scatter, reduce_scatter, REDUCED(in->counts), comm);
    case SPARSE_REDUCE_SCATTER_BLOCK:
        return INVOKE(Reduce_scatter_block, reduce_scatter_block, REDUCED(in->count), comm);
    case SPARSE_SCAN:
        return INVOKE(Scan, scan, REDUCED(in->count), comm);
    case SPARSE_SCATTER:
        return INVOKE(Scatter, scatter, EQUAL(in), EQUAL(out), root, comm);
    case SPARSE_SCATTERV:
        return INVOKE(Scatterv, scatterv, VARYING(in), EQUAL(out), root, comm);
    default:
        return INVOKE(Barrier, barrier, comm);
    }
}

static void free_handles(struct call *call)
{
    for (int i = 0; i < call->input.shapes; i++)
        shape_free(&call->input.shape[i]);
    for (int i = 0; i < call->output.shapes; i++)
        shape_free(&call->output.shape[i]);
    op_free(&call->op);
}

static void invoke(struct call *call)
{
    int error = call_invoke(call);
    REQUIRE(error == MPI_SUCCESS, "error %d from %s", error, spec_text(&call->spec));
    if (call->spec.free_early && call->spec.form != BLOCKING)
        free_handles(call);
}

struct call *call_new(const struct spec *spec, MPI_Comm comm)
{
    struct call *call = allocate(1, sizeof *call);
    *call = (struct call){.spec = *spec,
                          .comm = comm,
                          .rank = rank_in(comm),
                          .ranks = size_of(comm),
                          .op = op_create(spec->op),
                          .request = MPI_REQUEST_NULL,
                          .data_seed = spec->seed};
    call->spec.root %= call->ranks;
    call->spec.group += spec->group == 0;
    call_lay_out(call);
    call_blank(call);
    if (spec->form == PERSISTENT)
        invoke(call);
    return call;
}

void call_start(struct call *call)
{
    call_fill(call);
    if (call->spec.form == PERSISTENT)
        MPI_Start(&call->request);
    else
        invoke(call);
}

void call_finish(struct call *call)
{
    int error = MPI_Wait(&call->request, MPI_STATUS_IGNORE);
#ifdef __SANITIZE_THREAD__
    __tsan_acquire(call->request); /* a persistent one: the sanitizer cannot see into the wait */
#endif
    REQUIRE(error == MPI_SUCCESS, "error %d in the wait for %s", error, spec_text(&call->spec));
    call_verify(call);
}

static void free_side(struct side *side)
{
    free(side->counts);
    free(side->displacements);
    free(side->types);
    free(side->block);
    free(side->shape);
    free(side->memory);
}

void call_free(struct call *call)
{
    if (call->request != MPI_REQUEST_NULL)
        MPI_Request_free(&call->request);
    free_handles(call);
    free_side(&call->input);
    free_side(&call->output);
    free(call);
}

void call_check(const struct spec *spec, MPI_Comm comm, int repeats)
{
    set_context("%s", spec_text(spec));
    struct call *call = call_new(spec, comm);
    for (int i = 0; i < repeats; i++) {
        call_start(call);
        call_finish(call);
    }
    call_free(call);
}
