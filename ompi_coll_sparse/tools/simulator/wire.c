#include "tools/simulator/wire.h"

#include "topology/arithmetic.h"

#include <math.h>

/* A jumbo frame. To save events, a longer message goes in larger packets, which the receiver's port
 * starts on after one frame. */
enum { FRAME_BYTES = 9000, MOST_PACKETS = 16 };

static size_t packet_size(size_t bytes)
{
    return sparse_max(sparse_divide_up(bytes, MOST_PACKETS), FRAME_BYTES);
}

size_t sparse_packet_count(size_t bytes)
{
    return sparse_max(sparse_divide_up(bytes, packet_size(bytes)), 1);
}

static double packet_bytes(const struct sparse_message *message, size_t index)
{
    size_t size = packet_size(message->bytes);
    return (double)sparse_min(size, message->bytes - index * size);
}

/* Returns when the packet has its turn. */
static double pass(struct sparse_port *port, double now, double seconds)
{
    double start = fmax(now, port->free_at);
    port->free_at = start + seconds;
    port->busy += seconds;
    return start;
}

static void transmit(struct sparse_events *events, const struct sparse_network *network,
                     struct sparse_connection *connection)
{
    struct sparse_message *message = connection->oldest;
    double bytes = packet_bytes(message, message->packets_sent++);
    double start = pass(connection->out, events->now, bytes / network->bandwidth);
    /* The receiver's port must not be through before the connection's limit allows. */
    double frame = fmin(bytes, FRAME_BYTES);
    double held_back = (bytes - frame) * (1 / network->connection - 1 / network->bandwidth);
    start = fmax(start, events->now + held_back);
    sparse_events_add(events, start + frame / network->bandwidth + network->latency, SPARSE_ARRIVE,
                      message);
    connection->free_at = fmax(connection->out->free_at, events->now + bytes / network->connection);
    if (message->packets_sent == sparse_packet_count(message->bytes)) {
        connection->oldest = message->next_to_leave;
        if (!message->left)
            sparse_events_add(events, connection->out->free_at, SPARSE_SENT, message);
    }
    if (connection->oldest)
        sparse_events_add(events, connection->free_at, SPARSE_TRANSMIT, connection);
}

static void submit(struct sparse_events *events, const struct sparse_network *network,
                   struct sparse_message *message)
{
    struct sparse_connection *connection = message->connection;
    bool idle = !connection->oldest;
    *(idle ? &connection->oldest : &connection->newest->next_to_leave) = message;
    connection->newest = message;
    connection->bytes += (double)message->bytes;
    if (idle && connection->free_at <= events->now)
        transmit(events, network, connection);
    else if (idle)
        sparse_events_add(events, connection->free_at, SPARSE_TRANSMIT, connection);
}

static void arrive(struct sparse_events *events, const struct sparse_network *network,
                   struct sparse_message *message)
{
    struct sparse_port *port = message->connection->in;
    pass(port, events->now, packet_bytes(message, message->packets_arrived++) / network->bandwidth);
    if (message->packets_arrived == sparse_packet_count(message->bytes))
        sparse_events_add(events, port->free_at, SPARSE_DELIVER, message);
}

void sparse_wire_handle(struct sparse_events *events, const struct sparse_network *network,
                        struct sparse_event event)
{
    if (event.kind == SPARSE_SUBMIT)
        submit(events, network, event.subject);
    else if (event.kind == SPARSE_TRANSMIT)
        transmit(events, network, event.subject);
    else
        arrive(events, network, event.subject);
}
