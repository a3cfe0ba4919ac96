/* The first rank of the largest node leads. In LogP's terms, a small message takes
 * overhead + latency + overhead, and each further one of a burst adds one overhead. The rates come
 * from long streams: over one connection, and over many that leave the same node. */
#include "tools/tuner/probe.h"

#include "tools/commands.h"
#include "tools/tuner/statistics.h"
#include "topology/arithmetic.h"

#include <math.h>
#include <mpi.h>
#include <stdlib.h>
#include <time.h>

/* Tuning constants. */
enum { PASSES = 3, BURST = 32, FEWEST_SAMPLES = 5, MOST_SAMPLES = 400 };
enum { MOST_CONNECTIONS = 16, MOST_OF_A_RANK = 8, IN_FLIGHT = 16, LONGEST_MESSAGE = 1 << 20 };
enum { FIRST_STREAM = 64 << 10, FEWEST_TRIPS = 8, ENOUGH_TRIPS = 25, NAP_NANOSECONDS = 2000000 };
static const double shortest_stream = 0.05; /* seconds */
static const double least_wire_share = 0.1; /* of a small message's time */
static const double steady = 1.25;          /* the factor within which two passes must agree */
static const double full_port = 0.8;        /* of what its connections could carry */

enum tag { MORE, ANSWER, STOP };
enum figure { ONE_WAY, OVERHEAD, BANDWIDTH, CONNECTION, FIGURES };

struct probe {
    const struct sparse_layout *layout;
    int rank;
    int start, size; /* the positions of the largest node */
    MPI_Comm senders;
    double seconds; /* for one figure, in one pass */
    char *buffers;  /* of IN_FLIGHT messages */
};

/* This rank's ends of the connections of one stream. */
struct ends {
    int peers[MOST_CONNECTIONS], count;
    bool sends;
};

static int sender(const struct probe *probe, int index)
{
    return sparse_layout_rank(probe->layout, probe->start + index);
}

static int outsiders(const struct probe *probe)
{
    return probe->layout->ranks - probe->size;
}

static int outsider(const struct probe *probe, int index)
{
    int position = probe->start + probe->size + index;
    return sparse_layout_rank(probe->layout, position % probe->layout->ranks);
}

/* Ranks that are not needed sleep, since they may share a core with those that are. */
static void take_largest(double *values, int count)
{
    MPI_Request request;
    MPI_Iallreduce(MPI_IN_PLACE, values, count, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD, &request);
    for (int done; MPI_Test(&request, &done, MPI_STATUS_IGNORE), !done;)
        nanosleep(&(struct timespec){.tv_nsec = NAP_NANOSECONDS}, NULL);
}

static void send_small(int peer, enum tag tag)
{
    double word = 0;
    MPI_Send(&word, 1, MPI_DOUBLE, peer, tag, MPI_COMM_WORLD);
}

static enum tag receive_small(int peer)
{
    double word;
    MPI_Status status;
    MPI_Recv(&word, 1, MPI_DOUBLE, peer, MPI_ANY_TAG, MPI_COMM_WORLD, &status);
    return status.MPI_TAG;
}

/* From the first of so many small messages to the answer to the last. */
static double round_trip(const struct probe *probe, int peer, int messages)
{
    double samples[MOST_SAMPLES], end = MPI_Wtime() + probe->seconds / 4;
    int count = 0;
    while (count < FEWEST_SAMPLES || (count < MOST_SAMPLES && MPI_Wtime() < end)) {
        double start = MPI_Wtime();
        for (int i = 1; i <= messages; i++)
            send_small(peer, i < messages ? MORE : ANSWER);
        receive_small(peer);
        samples[count++] = MPI_Wtime() - start;
    }
    return sparse_quantile(samples, count, 0.25);
}

/* Sets the seconds of a round trip, and of one with BURST more messages. */
static void time_small_messages(const struct probe *probe, int partner, double seconds[2])
{
    int leader = sender(probe, 0);
    seconds[0] = seconds[1] = 0;
    if (probe->rank == leader) {
        seconds[0] = round_trip(probe, partner, 1);
        seconds[1] = round_trip(probe, partner, 1 + BURST);
        send_small(partner, STOP);
    }
    for (enum tag tag; probe->rank == partner && (tag = receive_small(leader)) != STOP;)
        if (tag == ANSWER)
            send_small(leader, ANSWER);
    take_largest(seconds, 2);
}

static int most_connections(const struct probe *probe)
{
    return sparse_smaller(probe->size * sparse_smaller(outsiders(probe), MOST_OF_A_RANK),
                          MOST_CONNECTIONS);
}

/* As many different ranks as there are share the work, at either end. */
static struct ends ends_of(const struct probe *probe, int connections, int first_outsider)
{
    struct ends ends = {.sends = probe->senders != MPI_COMM_NULL};
    int each = sparse_divide_up(connections, probe->size);
    for (int i = 0; i < connections; i++) {
        int from = sender(probe, i / each);
        int to = outsider(probe, (first_outsider + i) % outsiders(probe));
        if (probe->rank == from || probe->rank == to)
            ends.peers[ends.count++] = ends.sends ? to : from;
    }
    return ends;
}

/* Each request keeps to one connection, so that a slow one holds up no other. */
static void move(const struct probe *probe, const struct ends *ends, double bytes)
{
    int messages = (int)ceil(bytes / LONGEST_MESSAGE), length = (int)(bytes / messages);
    int started[MOST_CONNECTIONS] = {0}, slots = IN_FLIGHT / ends->count * ends->count;
    MPI_Request requests[IN_FLIGHT];
    for (int turn = 0;; turn++) {
        int slot = turn;
        if (turn < slots)
            requests[slot] = MPI_REQUEST_NULL;
        else
            MPI_Waitany(slots, requests, &slot, MPI_STATUS_IGNORE);
        if (slot == MPI_UNDEFINED)
            return;
        int end = slot % ends->count, peer = ends->peers[end];
        char *buffer = probe->buffers + (size_t)slot * LONGEST_MESSAGE;
        if (started[end]++ >= messages)
            continue;
        if (ends->sends)
            MPI_Isend(buffer, length, MPI_BYTE, peer, MORE, MPI_COMM_WORLD, &requests[slot]);
        else
            MPI_Irecv(buffer, length, MPI_BYTE, peer, MORE, MPI_COMM_WORLD, &requests[slot]);
    }
}

static void hear_from_receivers(const struct ends *ends)
{
    for (int i = 0; i < ends->count; i++)
        if (ends->sends)
            receive_small(ends->peers[i]);
        else
            send_small(ends->peers[i], ANSWER);
}

/* The seconds until every receiver has said that it has its `bytes`. */
static double stream(const struct probe *probe, const struct ends *ends, double bytes)
{
    hear_from_receivers(ends);
    if (ends->sends)
        MPI_Barrier(probe->senders);
    double start = MPI_Wtime();
    if (ends->count)
        move(probe, ends, bytes);
    hear_from_receivers(ends);
    double seconds = ends->sends ? MPI_Wtime() - start : 0;
    take_largest(&seconds, 1);
    return seconds;
}

/* Streams grow until the round trips at their ends no longer count, which also opens TCP's window.
 * `bytes` is the first to try, for each connection, and becomes the last. */
static double rate(const struct probe *probe, int connections, int first_outsider, double trip,
                   double *bytes)
{
    struct ends ends = ends_of(probe, connections, first_outsider);
    double wanted = fmax(fmin(fmax(ENOUGH_TRIPS * trip, shortest_stream), probe->seconds / 2),
                         FEWEST_TRIPS * trip);
    double seconds;
    while ((seconds = stream(probe, &ends, *bytes)) < wanted)
        *bytes *= fmin(1.3 * wanted / fmax(seconds - trip, seconds / 4), 8);
    return connections * *bytes / (seconds - trip);
}

/* Each pass has another partner, so that one odd node does not decide. */
static void measure(const struct probe *probe, double figures[FIGURES][PASSES])
{
    double alone = FIRST_STREAM, together = FIRST_STREAM, small[2];
    for (int pass = 0; pass < PASSES; pass++) {
        int partner = (int)((int64_t)outsiders(probe) * pass / PASSES);
        time_small_messages(probe, outsider(probe, partner), small);
        double trip = small[0];
        figures[ONE_WAY][pass] = trip / 2;
        figures[OVERHEAD][pass] = (small[1] - trip) / BURST;
        figures[CONNECTION][pass] = rate(probe, 1, partner, trip, &alone);
        figures[BANDWIDTH][pass] = rate(probe, most_connections(probe), 0, trip, &together);
    }
}

/* To three digits, and within what a rules file can hold. */
static double rounded(double value, bool is_rate)
{
    value = is_rate ? fmin(fmax(8 * value, 1e6), 1e14) : fmin(fmax(value, 1e-9), 1);
    double place = pow(10, floor(log10(value)) - 2);
    return round(value / place) * place / (is_rate ? 8 : 1);
}

const char *sparse_probe_network(const struct sparse_layout *layout, double seconds,
                                 struct sparse_network *network)
{
    int node = 0;
    while (sparse_node_size(layout, node) < layout->largest_node)
        node++;
    struct probe probe = {.layout = layout,
                          .start = sparse_node_start(layout, node),
                          .size = layout->largest_node,
                          .seconds = seconds / PASSES / FIGURES,
                          .buffers = sparse_tool_zeroed(IN_FLIGHT, LONGEST_MESSAGE)};
    MPI_Comm_rank(MPI_COMM_WORLD, &probe.rank);
    int index = sparse_layout_position(layout, probe.rank) - probe.start;
    bool sends = index >= 0 && index < sparse_smaller(probe.size, MOST_CONNECTIONS);
    MPI_Comm_split(MPI_COMM_WORLD, sends ? 0 : MPI_UNDEFINED, 0, &probe.senders);
    double passes[FIGURES][PASSES], figures[FIGURES];
    measure(&probe, passes);
    if (sends)
        MPI_Comm_free(&probe.senders);
    free(probe.buffers);

    const char *doubt = NULL;
    for (int figure = 0; figure < FIGURES; figure++) {
        double *sorted = passes[figure], median = sparse_quantile(sorted, PASSES, 0.5);
        if (median > steady * sorted[0] && sorted[PASSES - 1] > steady * median)
            doubt = "the figures changed from one measurement to the next";
        figures[figure] = median;
    }
    /* Where the sender's core also delivers the message, the two overheads are all of its time. */
    double latency =
        fmax(figures[ONE_WAY] - 2 * figures[OVERHEAD], least_wire_share * figures[ONE_WAY]);
    *network = (struct sparse_network){
        .latency = rounded(latency, false),
        .overhead = rounded(figures[OVERHEAD], false),
        .bandwidth = rounded(fmax(figures[BANDWIDTH], figures[CONNECTION]), true),
        .connection = rounded(figures[CONNECTION], true)};
    int connections = most_connections(&probe);
    if (connections < MOST_OF_A_RANK &&
        network->bandwidth > full_port * connections * network->connection)
        doubt = "these ranks are too few to fill a port; two nodes of three ranks are enough";
    return doubt;
}
