/* Counts and displacements as Open MPI passes them. Before 6.0 they are ints. From 6.0 a count has
 * 64 bits, and an array is a tagged pointer to ints or, from a call such as MPI_Gatherv_c, to
 * 64-bit numbers. Either way an array that does not exist is 0. */
#ifndef SPARSE_COUNTS_H
#define SPARSE_COUNTS_H

#include "ompi_config.h"

#include "ompi/mca/coll/coll.h"

#if OMPI_MAJOR_VERSION >= 6
typedef size_t sparse_count_t;
typedef ompi_count_array_t sparse_counts_t;
typedef ompi_disp_array_t sparse_offsets_t;
#define SPARSE_FROM_6(since, before) since
#else
typedef int sparse_count_t;
typedef const int *sparse_counts_t, *sparse_offsets_t;
#define SPARSE_FROM_6(since, before) before
#endif

static inline size_t sparse_count_at(sparse_counts_t counts, int rank)
{
    return SPARSE_FROM_6(ompi_count_array_get(counts, rank), counts[rank]);
}

/* Only neighbor_alltoallw has offsets of type MPI_Aint before 6.0. These get a tag as they would
 * there. */
typedef SPARSE_FROM_6(sparse_offsets_t, const MPI_Aint *) sparse_wide_offsets_t;

static inline sparse_offsets_t sparse_tag_wide(sparse_wide_offsets_t offsets)
{
    return SPARSE_FROM_6(offsets, (sparse_offsets_t)((uintptr_t)offsets | (offsets != NULL)));
}

static inline sparse_wide_offsets_t sparse_untag_wide(sparse_offsets_t offsets)
{
    return SPARSE_FROM_6(offsets, (sparse_wide_offsets_t)((uintptr_t)offsets & ~(uintptr_t)1));
}

static inline ptrdiff_t sparse_offset_at(sparse_offsets_t offsets, int rank)
{
    return SPARSE_FROM_6(ompi_disp_array_get(offsets, rank),
                         (uintptr_t)offsets & 1 ? sparse_untag_wide(offsets)[rank] : offsets[rank]);
}

/* These two take NULL. */
static inline sparse_counts_t sparse_int_counts(const int *counts)
{
    return SPARSE_FROM_6(counts ? ompi_count_array_create(counts) : 0, counts);
}

static inline sparse_offsets_t sparse_int_offsets(const int *offsets)
{
    return SPARSE_FROM_6(offsets ? ompi_disp_array_create(offsets) : 0, offsets);
}

/* These two need `room` for an item a rank. */
static inline sparse_counts_t sparse_copy_counts(sparse_count_t *room, sparse_counts_t counts,
                                                 int ranks)
{
    for (int rank = 0; rank < ranks; rank++)
        room[rank] = (sparse_count_t)sparse_count_at(counts, rank);
    return SPARSE_FROM_6(ompi_count_array_create_c(room), room);
}

static inline sparse_offsets_t sparse_copy_offsets(MPI_Aint *room, sparse_offsets_t offsets,
                                                   int ranks)
{
    for (int rank = 0; rank < ranks; rank++)
        room[rank] = sparse_offset_at(offsets, rank);
    return SPARSE_FROM_6(ompi_disp_array_create_c(room), sparse_tag_wide(room));
}

#endif
