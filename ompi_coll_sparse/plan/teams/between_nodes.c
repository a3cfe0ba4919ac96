/* The transport between nodes. A message goes from the holder to the rank that carries its link,
 * over the network, and from the carrier there to that node's holder.
 *
 * Every rank of the node goes through the same transfers in the same order, and takes the steps
 * that are its own. A large node has more carriers than one rank should poll, so those past the
 * first few reach the holder through one of these.
 */
#include "plan/teams/transports.h"

enum { NEAR_CARRIERS = SPARSE_MOST_RAILS };

/* The rank that the holder deals with. */
static int go_between(const struct sparse_team *team, int carrier)
{
    bool direct = carrier == team->holder || team->holder == SPARSE_EVERY_RANK;
    return direct ? carrier : carrier % NEAR_CARRIERS;
}

static void send_remotely(struct sparse_builder *builder, const struct sparse_transfer *transfers,
                          size_t count, struct sparse_ref source)
{
    for (size_t i = 0; i < count; i++)
        if (transfers[i].carrier == builder->me)
            sparse_remote_start(builder, SPARSE_SEND, transfers[i].peer, transfers[i].rail, source,
                                transfers[i].bytes);
}

/* The rank that `rank` passes a message for `carrier` to, or -1. */
static int next_rank(const struct sparse_team *team, int rank, int carrier)
{
    int near = go_between(team, carrier);
    if (rank == carrier)
        return -1;
    return rank == near ? carrier : rank == team->holder ? near : -1;
}

/* For transfers that have the same bytes. These are published once, for all their carriers. */
static void hand_to_carriers(const struct sparse_team *team,
                             const struct sparse_transfer *transfers, size_t count)
{
    struct sparse_builder *builder = team->builder;
    int *readers = sparse_temporary(builder, count, sizeof *readers), reader_count = 0, writer = -1;
    for (size_t i = 0; i < count; i++) {
        int carrier = transfers[i].carrier, near = go_between(team, carrier);
        if (!team->holds && (builder->me == near || builder->me == carrier))
            writer = builder->me == near ? team->holder : near;
        int next = next_rank(team, builder->me, carrier), known = 0;
        while (known < reader_count && readers[known] != next)
            known++;
        if (next >= 0 && known == reader_count)
            readers[reader_count++] = next;
    }
    struct sparse_ref source = transfers->source;
    if (writer >= 0) {
        source = sparse_scratch(builder, transfers->bytes);
        sparse_local_receive(builder, writer, sparse_store(source), transfers->bytes);
    }
    sparse_local_send(builder, readers, reader_count, source, transfers->bytes);
    if (!team->holds)
        send_remotely(builder, transfers, count, source);
}

static void post(const struct sparse_team *team, struct sparse_transfer *transfer)
{
    /* A reduction may go on to work in what this rank is still publishing to the others. */
    bool changes = team->holder == SPARSE_EVERY_RANK && team->builder->node_size > 1 &&
                   sparse_has_trait(team->builder->problem->collective, SPARSE_REDUCES);
    bool in_place = team->holds && transfer->delivery.how == SPARSE_STORE && !changes;
    transfer->source =
        in_place ? transfer->delivery.target : sparse_scratch(team->builder, transfer->bytes);
    transfer->started = sparse_remote_start(team->builder, SPARSE_RECEIVE, transfer->peer,
                                            transfer->rail, transfer->source, transfer->bytes);
}

/* The holder's own sends come last: each costs it time in which the other carriers can work. */
static void start(const struct sparse_team *team)
{
    struct sparse_builder *builder = team->builder;
    struct sparse_transfer *transfers = team->queue->transfers;
    size_t count = team->queue->count;
    for (struct sparse_transfer *transfer = transfers; transfer < transfers + count; transfer++) {
        if (transfer->way == SPARSE_AT_HAND)
            continue;
        if (!team->exact_rails)
            transfer->rail %= sparse_rails(&builder->links, builder->node, transfer->peer);
        transfer->carrier =
            sparse_carrier(&builder->links, builder->node, transfer->peer, transfer->rail);
        if (transfer->way == SPARSE_INCOMING && transfer->carrier == builder->me)
            post(team, transfer);
    }
    for (size_t first = 0, end; team->holder != SPARSE_EVERY_RANK && first < count; first = end) {
        for (end = first + 1; end < count && transfers[end].again;)
            end++;
        if (transfers[first].way == SPARSE_OUTGOING)
            hand_to_carriers(team, transfers + first, end - first);
    }
    for (size_t i = 0; team->holds && i < count; i++)
        if (transfers[i].way == SPARSE_OUTGOING)
            send_remotely(builder, transfers + i, 1, transfers[i].source);
}

static void share_with_node(struct sparse_builder *builder, const struct sparse_transfer *transfer)
{
    int *readers = sparse_temporary(builder, builder->node_size, sizeof *readers);
    for (int i = 0; i + 1 < builder->node_size; i++)
        readers[i] = i + (i >= builder->me);
    sparse_local_send(builder, readers, builder->node_size - 1, transfer->source, transfer->bytes);
}

/* Takes a message that comes through this rank one step nearer to the holder. */
static void pass_on(const struct sparse_team *team, struct sparse_transfer *transfer, int reader)
{
    struct sparse_builder *builder = team->builder;
    if (transfer->carrier == builder->me) {
        sparse_wait(builder, transfer->started);
    } else {
        transfer->source = sparse_scratch(builder, transfer->bytes);
        sparse_local_receive(builder, transfer->carrier, sparse_store(transfer->source),
                             transfer->bytes);
    }
    if (reader == SPARSE_EVERY_RANK)
        share_with_node(builder, transfer);
    else
        sparse_local_send(builder, &reader, 1, transfer->source, transfer->bytes);
}

static void take_delivery(const struct sparse_team *team, const struct sparse_transfer *transfer)
{
    struct sparse_builder *builder = team->builder;
    if (transfer->way == SPARSE_INCOMING && transfer->carrier != builder->me) {
        int near = go_between(team, transfer->carrier);
        sparse_local_receive(builder, near == builder->me ? transfer->carrier : near,
                             transfer->delivery, transfer->bytes);
        return;
    }
    if (transfer->way == SPARSE_INCOMING &&
        (team->holder == builder->me || builder->node_size == 1))
        sparse_wait(builder, transfer->started);
    sparse_deliver(builder, transfer->delivery, transfer->source, transfer->bytes);
}

/* A carrier passes on all of its messages before it reads the others', so none waits for
 * another. */
static void finish(const struct sparse_team *team)
{
    int me = team->builder->me;
    struct sparse_transfer *transfers = team->queue->transfers;
    size_t count = team->queue->count;
    for (size_t i = 0; team->holder != me && team->builder->node_size > 1 && i < count; i++) {
        if (transfers[i].way != SPARSE_INCOMING)
            continue;
        int near = go_between(team, transfers[i].carrier);
        if (me == near || me == transfers[i].carrier)
            pass_on(team, &transfers[i], me == near ? team->holder : near);
    }
    for (size_t i = 0; team->holds && i < count; i++)
        if (transfers[i].way != SPARSE_OUTGOING)
            take_delivery(team, &transfers[i]);
}

const struct sparse_transport sparse_between_nodes = {start, finish, .overlaps = true};
