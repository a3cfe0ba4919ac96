/* What shared memory costs a process: address space, core files, descriptors, and memory that
 * outlives its communicator. All ranks are on one node. */
#include "harness/scenario.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>

/* One rank's rings and slots at their largest, and how many freed channels are kept. */
enum { PART_BYTES = 600 * KIB, SPARES = 4 };
enum { LARGE_COUNT = 10000 };

struct mapped {
    long bytes, dumped_bytes;
};

static struct mapped mapped_now(void)
{
    struct mapped mapped = {0};
    char line[512];
    long bytes = 0;
    FILE *file = fopen("/proc/self/smaps", "r");
    REQUIRE(file, "cannot list the mappings");
    while (fgets(line, sizeof line, file)) {
        if (strstr(line, "memfd:coll_sparse")) {
            char *dash;
            unsigned long start = strtoul(line, &dash, 16);
            bytes = (long)(strtoul(dash + 1, NULL, 16) - start);
        } else if (strncmp(line, "VmFlags:", strlen("VmFlags:")) == 0) {
            mapped.bytes += bytes;
            mapped.dumped_bytes += strstr(line, " dd") ? 0 : bytes;
            bytes = 0;
        }
    }
    fclose(file);
    return mapped;
}

static void require_at_most(const char *what, long bytes, long most)
{
    REQUIRE(bytes > 0 && bytes <= most, "%s is %ld bytes, not 1 to %ld", what, bytes, most);
}

static void barriers(MPI_Comm comm)
{
    for (int i = 0; i < 20; i++)
        MPI_Barrier(comm);
}

static void barriers_take_little(void)
{
    struct usage before = usage_now();
    barriers(WORLD);
    struct usage after = usage_now();
    require_at_most("the new address space", after.address_space - before.address_space, 32L * MIB);
    require_at_most("the shared memory", after.shared, 128L * KIB);
}

/* In a broadcast a rank reads from one other, or a few if the vector is scattered first. */
static void maps_only_its_sources(void)
{
    barriers(WORLD);
    long before = mapped_now().bytes;
    call_check(&(struct spec){SPARSE_BCAST, .count = 100}, WORLD, 2);
    long more = mapped_now().bytes - before;
    require_at_most("the mapped memory", before, 4L * PART_BYTES);
    if (rank_in(WORLD) > 0)
        require_at_most("what a broadcast maps", more, 2L * PART_BYTES);
}

static void stays_out_of_core_files(void)
{
    warm_up(WORLD);
    check_variants((struct spec){.count = LARGE_COUNT}, 0, WORLD);
    struct mapped mapped = mapped_now();
    REQUIRE(mapped.bytes > 0 && mapped.dumped_bytes == 0, "%ld of %ld bytes would be dumped",
            mapped.dumped_bytes, mapped.bytes);
}

static void leave_room(long room)
{
    struct rlimit original;
    MPI_Comm comms[20];
    getrlimit(RLIMIT_AS, &original);
    struct rlimit limit = {usage_now().address_space + room, original.rlim_max};
    REQUIRE(setrlimit(RLIMIT_AS, &limit) == 0, "cannot limit the address space");
    warm_up(WORLD);
    check_variants((struct spec){.count = LARGE_COUNT}, 0, WORLD);
    for (int i = 0; i < LENGTH(comms); i++) {
        comms[i] = duplicate(WORLD);
        call_check(&(struct spec){SPARSE_ALLTOALL, .count = 500}, comms[i], CALLS_TO_ATTACH);
    }
    require_at_most("the mapped memory", mapped_now().bytes, room / 8);
    void *volatile work = malloc(room / 4 * 3);
    REQUIRE(work, "the program cannot have three quarters of %ld bytes", room);
    free(work);
    for (int i = 0; i < LENGTH(comms); i++)
        MPI_Comm_free(&comms[i]);
    setrlimit(RLIMIT_AS, &original);
}

static void leaves_the_program_its_room(void)
{
    leave_room(64L * MIB);
    leave_room(512L * MIB);
}

/* Each rank frees its requests in an order of its own, and so keeps other spares. */
static void comes_back(void)
{
    enum { MANY = 30 };
    MPI_Comm comms[MANY];
    struct call *calls[MANY];
    struct spec spec = {SPARSE_ALLREDUCE, .count = 8 * LARGE_COUNT};
    long descriptors = usage_now().descriptors;
    for (int i = 0; i < MANY; i++) {
        spec.form = PERSISTENT;
        calls[i] = call_new(&spec, WORLD);
        call_start(calls[i]);
        call_finish(calls[i]);
    }
    for (int i = 0; i < MANY; i++) {
        spec.form = i % 2 ? NONBLOCKING : BLOCKING;
        comms[i] = duplicate(WORLD);
        call_check(&spec, comms[i], 1);
    }
    MPI_Barrier(WORLD);
    struct usage used = usage_now();
    REQUIRE(used.shared > 3L * SPARES * PART_BYTES, "only %ld bytes are in use", used.shared);
    REQUIRE(used.descriptors <= descriptors + 1, "%ld more descriptors",
            used.descriptors - descriptors);
    MPI_Barrier(WORLD);
    for (int i = 0; i < MANY; i++)
        MPI_Comm_free(&comms[i]);
    for (int i = 0; i < MANY; i++)
        call_free(calls[(i + SPARES * rank_in(WORLD)) % MANY]);
    MPI_Barrier(WORLD);
    require_at_most("the shared memory", usage_now().shared, 2L * SPARES * PART_BYTES);
    require_at_most("the mapped memory", mapped_now().bytes,
                    (SPARES + 1L) * size_of(WORLD) * PART_BYTES);
    for (int i = 0; i < 2 * SPARES; i++) {
        MPI_Comm comm = duplicate(WORLD);
        call_check(&spec, comm, 2);
        MPI_Comm_free(&comm);
    }
}

/* The root has freed every communicator before the others read, or map, what it sent. */
static void outlasts_its_writer(void)
{
    MPI_Comm comms[3 * SPARES];
    for (int i = 0; i < LENGTH(comms); i++)
        barriers(comms[i] = duplicate(WORLD));
    if (rank_in(WORLD) > 0)
        pause_for(100);
    for (int i = 0; i < LENGTH(comms); i++) {
        call_check(&(struct spec){SPARSE_BCAST, .count = i % 2 ? 500 : 2, .seed = i}, comms[i], 1);
        MPI_Comm_free(&comms[i]);
    }
}

/* The program is wrong, but that must not spoil its next communicator. */
static void stray_message_stays_behind(void)
{
    MPI_Comm comm = duplicate(WORLD);
    barriers(comm);
    if (rank_in(WORLD) == 0)
        MPI_Bcast(&(int){-1}, 1, MPI_INT, 0, comm);
    MPI_Comm_free(&comm);
    comm = duplicate(WORLD);
    call_check(&(struct spec){SPARSE_BCAST, .count = 1}, comm, 2 * CALLS_TO_ATTACH);
    MPI_Comm_free(&comm);
}

int main(int argc, char **argv)
{
    static const struct scenario scenarios[] = {
        SCENARIO(barriers_take_little),        SCENARIO(maps_only_its_sources),
        SCENARIO(stays_out_of_core_files),     SCENARIO(comes_back),
        SCENARIO(leaves_the_program_its_room), SCENARIO(outlasts_its_writer),
        SCENARIO(stray_message_stays_behind)};
    return run_scenarios(argc, argv, scenarios, LENGTH(scenarios));
}
