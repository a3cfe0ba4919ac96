/* How steps reach their data, and the steps that run.c leaves to other files. Functions that return
 * an int return OMPI_SUCCESS, SPARSE_BLOCKED or an error. */
#ifndef SPARSE_STEPS_H
#define SPARSE_STEPS_H

#include "engine/run/run.h"

/* Bytes in plain memory; or if `pointer` is NULL, at `offset` in a view. */
struct sparse_data {
    char *pointer;
    const struct sparse_view *view;
    size_t offset;
};

static inline struct sparse_data sparse_plain(const void *pointer)
{
    return (struct sparse_data){.pointer = (char *)pointer};
}

static inline struct sparse_data sparse_data_plus(struct sparse_data data, size_t bytes)
{
    return data.pointer ? sparse_plain(data.pointer + bytes)
                        : (struct sparse_data){NULL, data.view, data.offset + bytes};
}

/* Whether the range is plain memory, which needs no view. */
static inline bool sparse_is_direct(const struct sparse_run *run, struct sparse_ref ref,
                                    size_t bytes)
{
    return ref.offset + bytes <= run->direct[ref.space];
}

static inline char *sparse_direct(const struct sparse_run *run, struct sparse_ref ref, size_t skip)
{
    return (char *)((uintptr_t)run->base[ref.space] + ref.offset + skip);
}

/* `bytes` is not 0. */
static inline struct sparse_data sparse_resolve(const struct sparse_run *run, struct sparse_ref ref,
                                                size_t skip, size_t bytes)
{
    if (SPARSE_LIKELY(sparse_is_direct(run, ref, skip + bytes)))
        return sparse_plain(sparse_direct(run, ref, skip));
    size_t offset = run->shift[ref.space] + ref.offset + skip;
    const struct sparse_view *view = &run->views[ref.space];
    return (struct sparse_data){sparse_view_pointer(view, offset, bytes), view, offset};
}

/* For data in a view, and for ops that have no kernel. */
int sparse_move_slowly(struct sparse_run *run, struct sparse_data target, struct sparse_data source,
                       size_t bytes);
int sparse_combine_slowly(struct sparse_run *run, struct sparse_data target,
                          struct sparse_data left, struct sparse_data right, size_t bytes);
/* Frees what those two have kept. They set `borrowed`, since it must not outlast the call. */
void sparse_forget_datatypes(struct sparse_run *run);

static inline void sparse_copy_plain(char *target, const char *source, size_t bytes)
{
    if (SPARSE_LIKELY(bytes == sizeof(uint64_t))) /* the most common size needs no call */
        memcpy(target, source, sizeof(uint64_t));
    else if (bytes)
        memmove(target, source, bytes);
}

static inline int sparse_move(struct sparse_run *run, struct sparse_data target,
                              struct sparse_data source, size_t bytes)
{
    if (!target.pointer || !source.pointer)
        return sparse_move_slowly(run, target, source, bytes);
    sparse_copy_plain(target.pointer, source.pointer, bytes);
    return OMPI_SUCCESS;
}

static inline int sparse_combine(struct sparse_run *run, struct sparse_data target,
                                 struct sparse_data left, struct sparse_data right, size_t bytes)
{
    if (!run->kernel || !target.pointer || !left.pointer || !right.pointer)
        return sparse_combine_slowly(run, target, left, right, bytes);
    run->kernel(target.pointer, left.pointer, right.pointer, bytes);
    return OMPI_SUCCESS;
}

/* For data of another call, or too much of it. The watch finds out why, and ends the run. */
static inline int sparse_refuse(struct sparse_run *run, uint64_t signature)
{
    run->stray = true;
    run->stray_signature = signature;
    return run->watch ? SPARSE_BLOCKED : MPI_ERR_TRUNCATE;
}

/* Point-to-point. */
/* The bytes that a rank may send to a peer before it waits for that peer. */
size_t sparse_unanswered_limit(enum sparse_overlay overlay, int nodes);
int sparse_transfer_start(struct sparse_run *run, const struct sparse_step *step);
int sparse_transfers_wait(struct sparse_run *run, uint32_t first, uint32_t count);
bool sparse_transfers_under_way(const struct sparse_run *run);
/* How many are. */
uint32_t sparse_transfers_open(const struct sparse_run *run);
void sparse_transfers_awaited(const struct sparse_run *run, struct sparse_ranks *set);
/* Whether a message of the call with that signature waits for its receive. May call progress. */
bool sparse_has_arrived(const struct sparse_run *run, int peer, uint64_t signature);
void sparse_transfers_abandon(struct sparse_run *run);
void sparse_transfers_free(struct sparse_run *run);

int sparse_call_component(struct sparse_run *run, const struct sparse_delegation *delegation);

#endif
