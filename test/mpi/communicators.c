/* Every kind of communicator, from its making to MPI_Finalize. */
#include "harness/scenario.h"

static char *program;

static void use(MPI_Comm comm)
{
    check_variants((struct spec){.count = 3}, 0, comm);
}

static void use_and_free(MPI_Comm *comm)
{
    if (*comm == MPI_COMM_NULL)
        return;
    use(*comm);
    MPI_Comm_free(comm);
}

static void self(void)
{
    use(MPI_COMM_SELF);
}

static void create_group(void)
{
    MPI_Group world;
    MPI_Group others;
    MPI_Comm comm = MPI_COMM_NULL;
    MPI_Comm_group(WORLD, &world);
    MPI_Group_range_incl(world, 1, (int[][3]){{size_of(WORLD) - 1, 1, -1}}, &others);
    if (rank_in(WORLD) > 0)
        MPI_Comm_create_group(WORLD, others, 7, &comm);
    use_and_free(&comm);
    MPI_Comm_create(WORLD, others, &comm);
    use_and_free(&comm);
    MPI_Group_free(&others);
    MPI_Group_free(&world);
}

static void split_type(void)
{
    MPI_Comm node;
    MPI_Comm leaders;
    MPI_Comm_split_type(WORLD, MPI_COMM_TYPE_SHARED, -rank_in(WORLD), MPI_INFO_NULL, &node);
    MPI_Comm_split(WORLD, rank_in(node) == 0 ? 0 : MPI_UNDEFINED, 0, &leaders);
    use_and_free(&node);
    use_and_free(&leaders);
}

static void overtaking(void)
{
    MPI_Info info;
    MPI_Comm comm;
    MPI_Info_create(&info);
    MPI_Info_set(info, "mpi_assert_allow_overtaking", "true");
    MPI_Comm_dup_with_info(WORLD, info, &comm);
    MPI_Info_free(&info);
    use_and_free(&comm);
}

static void neighbours(void)
{
    int ranks = size_of(WORLD);
    int rank = rank_in(WORLD);
    int got[4];
    MPI_Comm ring;
    MPI_Request request;
    MPI_Cart_create(WORLD, 1, &ranks, &(int){1}, 0, &ring);
    MPI_Neighbor_allgather(&rank, 1, MPI_INT, got, 1, MPI_INT, ring);
    MPI_Ineighbor_alltoall((int[]){rank, rank}, 1, MPI_INT, got + 2, 1, MPI_INT, ring, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    for (int i = 0; i < LENGTH(got); i++)
        REQUIRE(got[i] == (rank + ranks + (i % 2 ? 1 : -1)) % ranks, "neighbour %d is %d", i,
                got[i]);
    use_and_free(&ring);
}

static MPI_Comm use_and_merge(MPI_Comm bridge, bool high)
{
    int remote;
    int sums[2];
    MPI_Comm merged;
    MPI_Request request;
    MPI_Comm_remote_size(bridge, &remote);
    MPI_Allreduce(&(int){1}, &sums[0], 1, MPI_INT, MPI_SUM, bridge);
    MPI_Iallreduce(&(int){1}, &sums[1], 1, MPI_INT, MPI_SUM, bridge, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    REQUIRE(sums[0] == remote && sums[1] == remote, "counted %d and %d of %d remote ranks", sums[0],
            sums[1], remote);
    MPI_Barrier(bridge);
    MPI_Intercomm_merge(bridge, high, &merged);
    use(merged);
    return merged;
}

static void inter(void)
{
    int side = rank_in(WORLD) % 2;
    MPI_Comm half;
    MPI_Comm bridge;
    MPI_Comm_split(WORLD, side, 0, &half);
    MPI_Intercomm_create(half, 0, WORLD, !side, 3, &bridge);
    MPI_Comm merged = use_and_merge(bridge, side);
    MPI_Comm_free(&merged);
    MPI_Comm_free(&bridge);
    use_and_free(&half);
}

static void grow(MPI_Comm comm, char *scenario)
{
    MPI_Comm bridge;
    MPI_Comm_spawn(program, (char *[]){scenario, NULL}, 2, MPI_INFO_NULL, 0, comm, &bridge,
                   MPI_ERRCODES_IGNORE);
    MPI_Comm merged = use_and_merge(bridge, false);
    if (comm == WORLD)
        grow(merged, "second_child");
    MPI_Barrier(merged);
    MPI_Comm_free(&merged);
    MPI_Comm_disconnect(&bridge);
}

static void join(bool grows)
{
    MPI_Comm bridge;
    MPI_Comm_get_parent(&bridge);
    MPI_Comm merged = use_and_merge(bridge, true);
    if (grows)
        grow(merged, "second_child");
    MPI_Barrier(merged);
    MPI_Comm_free(&merged);
    MPI_Comm_disconnect(&bridge);
    use(WORLD);
}

static void spawn(void)
{
    grow(WORLD, "first_child");
}

static void first_child(void)
{
    join(true);
}

static void second_child(void)
{
    join(false);
}

/* Freeing the first lets the sub-communicators of the others take lower indices than theirs. */
static void left_unfreed(void)
{
    MPI_Comm comms[6];
    for (int i = 0; i < LENGTH(comms); i++)
        comms[i] = duplicate(WORLD);
    for (int i = 0; i < LENGTH(comms); i++)
        if (i < LENGTH(comms) / 2)
            MPI_Comm_free(&comms[i]);
        else
            use(comms[i]);
}

/* A duplicate inherits the plans of the one that was freed last, which differs between ranks. */
static void unequal_inheritance(void)
{
    MPI_Comm comms[] = {duplicate(WORLD), duplicate(WORLD)};
    struct spec specs[] = {{SPARSE_ALLREDUCE, .count = 3}, {SPARSE_ALLTOALLV, .count = 3}};
    for (int i = 0; i < LENGTH(comms); i++)
        call_check(&specs[i], comms[i], 2);
    for (int i = 0; i < LENGTH(comms); i++)
        MPI_Comm_free(&comms[(i + rank_in(WORLD)) % LENGTH(comms)]);
    MPI_Comm heir = duplicate(WORLD);
    for (int call = 0; call < CALLS_TO_ATTACH; call++)
        call_check(&specs[call % LENGTH(specs)], heir, 1);
    use_and_free(&heir);
}

static int use_late(MPI_Comm self, int key, void *value, void *state)
{
    (void)self, (void)key, (void)state;
    use(value);
    report_passed("the callback");
    return MPI_SUCCESS;
}

static void first_call_in_finalize(void)
{
    int key;
    MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, use_late, &key, NULL);
    MPI_Comm_set_attr(MPI_COMM_SELF, key, duplicate(WORLD));
}

static int refuse_copy(MPI_Comm comm, int key, void *state, void *value, void *copy, int *copied)
{
    (void)comm, (void)key, (void)state, (void)value, (void)copy, (void)copied;
    fail("an attribute was copied to a communicator that the user did not make");
}

static void attributes_stay(void)
{
    int key;
    MPI_Comm comm = duplicate(WORLD);
    MPI_Comm_create_keyval(refuse_copy, MPI_COMM_NULL_DELETE_FN, &key, NULL);
    MPI_Comm_set_attr(comm, key, NULL);
    use_and_free(&comm);
    MPI_Comm_free_keyval(&key);
}

int main(int argc, char **argv)
{
    static const struct scenario scenarios[] = {
        SCENARIO(self),           SCENARIO(create_group),        SCENARIO(split_type),
        SCENARIO(overtaking),     SCENARIO(neighbours),          SCENARIO(inter),
        SCENARIO(spawn),          SCENARIO(first_child),         SCENARIO(second_child),
        SCENARIO(left_unfreed),   SCENARIO(unequal_inheritance), SCENARIO(first_call_in_finalize),
        SCENARIO(attributes_stay)};
    program = argv[0];
    return run_scenarios(argc, argv, scenarios, LENGTH(scenarios));
}
