/* The calls with 64-bit counts and displacements, which Open MPI has from 6.0. */
#include "harness/scenario.h"

#if OMPI_MAJOR_VERSION >= 6
#include <string.h>
#include <sys/mman.h>

#define OVER_2_31 (((MPI_Count)1 << 31) + 4099)
/* Between blocks. No 32 bits hold it, with or without a sign. */
#define FAR (((MPI_Aint)1 << 32) + 8)
enum { MOST_RANKS = 8 };

#define CALL(Name, Iname, form, ...)                                                               \
    do {                                                                                           \
        MPI_Request request = MPI_REQUEST_NULL;                                                    \
        set_context("MPI_" #Name "_c, %s", form_names[form]);                                      \
        if ((form) == BLOCKING)                                                                    \
            MPI_##Name##_c(__VA_ARGS__, WORLD);                                                    \
        else if ((form) == NONBLOCKING)                                                            \
            MPI_##Iname##_c(__VA_ARGS__, WORLD, &request);                                         \
        else                                                                                       \
            MPI_##Name##_init_c(__VA_ARGS__, WORLD, MPI_INFO_NULL, &request);                      \
        finish(form, &request);                                                                    \
    } while (0)

static void finish(enum form form, MPI_Request *request)
{
    if (form == PERSISTENT)
        MPI_Start(request);
    MPI_Wait(request, MPI_STATUS_IGNORE);
    if (form == PERSISTENT)
        MPI_Request_free(request);
}

/* Zeros, which take memory only where they are touched. */
static unsigned char *reserve(size_t bytes)
{
    void *memory = mmap(NULL, bytes, PROT_READ | PROT_WRITE,
                        MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    REQUIRE(memory != MAP_FAILED, "cannot map %zu bytes", bytes);
    return memory;
}

static unsigned char *reserve_dense(size_t bytes)
{
    unsigned char *memory = reserve(bytes);
    madvise(memory, bytes, MADV_HUGEPAGE);
    return memory;
}

/* Writes the contents that belong to `seed`, or else checks them. No two words of it are equal. */
static void contents(unsigned char *block, size_t bytes, uint64_t seed, bool writing)
{
    size_t at = 0;
    uint64_t word = mix(seed, 0), found;
    for (; at + sizeof word <= bytes; at += sizeof word, word += UINT64_C(0x9e3779b97f4a7c15)) {
        if (writing)
            memcpy(block + at, &word, sizeof word);
        memcpy(&found, block + at, sizeof found);
        REQUIRE(found == word, "wrong data at byte %zu of %zu", at, bytes);
    }
    if (writing)
        memcpy(block + at, &word, bytes - at);
    REQUIRE(memcmp(block + at, &word, bytes - at) == 0, "the last of %zu bytes are wrong", bytes);
    REQUIRE(block[bytes] == 0, "the byte after %zu has changed", bytes);
}

static void bcast(void)
{
    int root = size_of(WORLD) - 1;
    unsigned char *buffer = reserve_dense(OVER_2_31 + 1);
    if (rank_in(WORLD) == root)
        contents(buffer, OVER_2_31, 1, true);
    CALL(Bcast, Ibcast, BLOCKING, buffer, OVER_2_31, MPI_BYTE, root);
    contents(buffer, OVER_2_31, 1, false);
    munmap(buffer, OVER_2_31 + 1);
}

/* The first block is the long one, so the others' displacements are large too. */
static void allgatherv(void)
{
    int ranks = size_of(WORLD), me = rank_in(WORLD);
    MPI_Count counts[MOST_RANKS];
    MPI_Aint offsets[MOST_RANKS], total = 0;
    for (int rank = 0; rank < ranks; total += counts[rank++] + 1) {
        counts[rank] = rank ? 1000 * rank + 1 : OVER_2_31;
        offsets[rank] = total;
    }
    unsigned char *buffer = reserve_dense(total);
    contents(buffer + offsets[me], counts[me], me, true);
    CALL(Allgatherv, Iallgatherv, BLOCKING, MPI_IN_PLACE, 0, MPI_BYTE, buffer, counts, offsets,
         MPI_BYTE);
    for (int rank = 0; rank < ranks; rank++)
        contents(buffer + offsets[rank], counts[rank], rank, false);
    munmap(buffer, total);
}

static void allreduce(void)
{
    enum { PERIOD = 251 };
    int ranks = size_of(WORLD), me = rank_in(WORLD);
    unsigned char *buffer = reserve_dense(OVER_2_31), own[PERIOD], sums[PERIOD];
    for (int i = 0; i < PERIOD; i++) {
        own[i] = i * (me + 1);
        sums[i] = i * ranks * (ranks + 1) / 2;
    }
    for (MPI_Count at = 0; at < OVER_2_31; at += PERIOD)
        memcpy(buffer + at, own, OVER_2_31 - at < PERIOD ? OVER_2_31 - at : PERIOD);
    CALL(Allreduce, Iallreduce, NONBLOCKING, MPI_IN_PLACE, buffer, OVER_2_31, MPI_UINT8_T, MPI_SUM);
    for (MPI_Count at = 0; at < OVER_2_31; at += PERIOD)
        REQUIRE(memcmp(buffer + at, sums, OVER_2_31 - at < PERIOD ? OVER_2_31 - at : PERIOD) == 0,
                "a wrong sum near element %lld", (long long)at);
    munmap(buffer, OVER_2_31);
}

/* One rank's buffer for what it sends to each rank, or receives from each. */
struct blocks {
    unsigned char *buffer;
    MPI_Count counts[MOST_RANKS];
    MPI_Aint offsets[MOST_RANKS];
    uint64_t seeds[MOST_RANKS];
};

/* The blocks lie far apart in reverse order. With `same_for_all`, a block depends on its sender. */
static struct blocks far_apart(bool sending, bool same_for_all)
{
    int ranks = size_of(WORLD), me = rank_in(WORLD);
    struct blocks blocks = {.buffer = reserve(ranks * FAR)};
    for (int rank = 0; rank < ranks; rank++) {
        int from = sending ? me : rank, to = same_for_all ? 0 : sending ? rank : me;
        blocks.seeds[rank] = from * MOST_RANKS + to;
        blocks.counts[rank] = 3001 * from + 17 * to + 5;
        blocks.offsets[rank] = (ranks - 1 - rank) * FAR;
        if (sending)
            contents(blocks.buffer + blocks.offsets[rank], blocks.counts[rank], blocks.seeds[rank],
                     true);
    }
    return blocks;
}

static void exchange_far_apart(enum sparse_collective collective, enum form form)
{
    int ranks = size_of(WORLD), me = rank_in(WORLD), root = (int)form % ranks;
    struct blocks s = far_apart(true, collective == SPARSE_ALLGATHERV);
    struct blocks r = far_apart(false, collective == SPARSE_ALLGATHERV);
    MPI_Datatype types[MOST_RANKS];
    for (int rank = 0; rank < ranks; rank++)
        types[rank] = MPI_BYTE;
    if (collective == SPARSE_ALLGATHERV)
        CALL(Allgatherv, Iallgatherv, form, s.buffer, s.counts[0], MPI_BYTE, r.buffer, r.counts,
             r.offsets, MPI_BYTE);
    else if (collective == SPARSE_GATHERV)
        CALL(Gatherv, Igatherv, form, s.buffer + s.offsets[root], s.counts[root], MPI_BYTE,
             r.buffer, me == root ? r.counts : NULL, me == root ? r.offsets : NULL, MPI_BYTE, root);
    else if (collective == SPARSE_SCATTERV)
        CALL(Scatterv, Iscatterv, form, s.buffer, s.counts, s.offsets, MPI_BYTE,
             r.buffer + r.offsets[root], r.counts[root], MPI_BYTE, root);
    else if (collective == SPARSE_ALLTOALLV)
        CALL(Alltoallv, Ialltoallv, form, s.buffer, s.counts, s.offsets, MPI_BYTE, r.buffer,
             r.counts, r.offsets, MPI_BYTE);
    else
        CALL(Alltoallw, Ialltoallw, form, s.buffer, s.counts, s.offsets, types, r.buffer, r.counts,
             r.offsets, types);
    for (int rank = 0; rank < ranks; rank++)
        if (collective == SPARSE_GATHERV ? me == root
                                         : collective != SPARSE_SCATTERV || rank == root)
            contents(r.buffer + r.offsets[rank], r.counts[rank], r.seeds[rank], false);
    munmap(s.buffer, ranks * FAR);
    munmap(r.buffer, ranks * FAR);
}

static void reduce_scatter(enum form form)
{
    int ranks = size_of(WORLD), me = rank_in(WORLD);
    int input[MOST_RANKS * MOST_RANKS], output[MOST_RANKS] = {0};
    MPI_Count counts[MOST_RANKS];
    for (int rank = 0; rank < ranks; rank++)
        counts[rank] = rank + 1;
    for (int i = 0; i < LENGTH(input); i++)
        input[i] = i + 1;
    CALL(Reduce_scatter, Ireduce_scatter, form, input, output, counts, MPI_INT, MPI_SUM);
    for (int i = 0; i <= me; i++)
        REQUIRE(output[i] == ranks * input[me * (me + 1) / 2 + i], "element %d is wrong", i);
}

/* Every call that takes arrays. */
static void wide_arrays(void)
{
    struct spec spec = {0};
    FOR_VARIANTS (spec, SPARSE_VARIES) {
        if (spec.collective == SPARSE_REDUCE_SCATTER)
            reduce_scatter(spec.form);
        else
            exchange_far_apart(spec.collective, spec.form);
    }
}

int main(int argc, char **argv)
{
    static const struct scenario scenarios[] = {SCENARIO(bcast), SCENARIO(allgatherv),
                                                SCENARIO(allreduce), SCENARIO(wide_arrays)};
    return run_scenarios(argc, argv, scenarios, LENGTH(scenarios));
}
#else
int main(void)
{
    fail("this Open MPI has no large counts");
}
#endif
