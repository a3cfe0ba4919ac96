/* A network in slow motion, for test/cluster: one tun device a node, joined by a perfect switch.
 *
 *   wire NODES LATENCY_US PORT_MBIT CONNECTION_MBIT
 *
 * With a hundred times the latency and a hundredth of the bandwidth of a real network, the work of
 * ranks that share two cores no longer counts, and a call takes as long as its critical path.
 * A packet passes its connection's rate limit (0: none), the sender's port, the latency and the
 * receiver's port. Ports share their bandwidth fairly among connections, and drop nothing.
 *
 * Makes port0 ... for the nodes (10.77.0.1 ...) and `head` for mpirun, whose packets are not held.
 * Then it goes on in the background.
 */
#include <err.h>
#include <fcntl.h>
#include <linux/if_tun.h>
#include <math.h>
#include <net/if.h>
#include <poll.h>
#include <sched.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <time.h>
#include <unistd.h>

enum { MOST_NODES = 250, FLOW_BITS = 18, FLOWS = 1 << FLOW_BITS };
/* Of IPv4, with a header of UDP or TCP. */
enum { SMALLEST_PACKET = 28, LARGEST_PACKET = 65536, DESTINATION_OFFSET = 16 };
static const double MBIT = 1e6 / 8, SHORTEST_WAIT = 50e-6, IDLE_WAIT = 0.5;

enum side { OUT, IN, SIDES };

/* One direction of a TCP connection. */
struct flow {
    uint64_t key;
    double next_start;    /* by its rate limit */
    double finish[SIDES]; /* in each port's virtual time */
};

struct packet {
    double key; /* when its next event is due; or in a port's queue, its virtual finish */
    struct flow *flow;
    int node[SIDES];
    size_t length;
    enum side side;
    bool in_service;
    unsigned char bytes[];
};

struct heap {
    struct packet **at;
    size_t count, room;
};

/* Self-clocked fair queueing (Golestani): virtual time counts the bytes of a flow. */
struct port {
    struct heap queue;
    double virtual_time;
    bool busy;
};

static struct heap events;
static struct port ports[MOST_NODES][SIDES];
static struct pollfd devices[MOST_NODES + 1];
static double latency, port_rate, flow_rate; /* seconds, and bytes a second */
static int nodes;

static void push(struct heap *heap, struct packet *packet, double key)
{
    if (heap->count == heap->room) {
        heap->room = 2 * heap->room + 64;
        struct packet **at = reallocarray(heap->at, heap->room, sizeof(struct packet *));
        if (!at)
            err(EXIT_FAILURE, "queue");
        heap->at = at;
    }
    size_t i = heap->count++;
    for (; i > 0 && heap->at[(i - 1) / 2]->key > key; i = (i - 1) / 2)
        heap->at[i] = heap->at[(i - 1) / 2];
    packet->key = key;
    heap->at[i] = packet;
}

static struct packet *pop(struct heap *heap)
{
    struct packet *first = heap->at[0], *last = heap->at[--heap->count];
    size_t i = 0;
    for (size_t child; (child = 2 * i + 1) < heap->count; i = child) {
        child += child + 1 < heap->count && heap->at[child + 1]->key < heap->at[child]->key;
        if (heap->at[child]->key >= last->key)
            break;
        heap->at[i] = heap->at[child];
    }
    heap->at[i] = last;
    return first;
}

static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec * 1e-9;
}

static struct flow *flow_of(const struct packet *packet)
{
    static struct flow flows[FLOWS];
    uint32_t tcp_ports;
    size_t ip_header = (size_t)4 * (packet->bytes[0] & 15);
    memcpy(&tcp_ports, packet->bytes + ip_header, sizeof tcp_ports);
    uint64_t key =
        (uint64_t)(1 << 16 | packet->node[OUT] << 8 | packet->node[IN]) << 32 | tcp_ports;
    size_t i = key * UINT64_C(0x9e3779b97f4a7c15) >> (64 - FLOW_BITS);
    while (flows[i].key && flows[i].key != key)
        i = (i + 1) % FLOWS;
    flows[i].key = key;
    return &flows[i];
}

static void deliver(struct packet *packet)
{
    if (write(devices[packet->node[IN]].fd, packet->bytes, packet->length) < 0)
        warn("write");
    free(packet);
}

static void serve_next(struct port *port, double time)
{
    if (port->busy || port->queue.count == 0)
        return;
    struct packet *packet = pop(&port->queue);
    port->virtual_time = packet->key;
    packet->in_service = port->busy = true;
    push(&events, packet, time + (double)packet->length / port_rate);
}

/* A packet reaches a port, or leaves it. */
static void advance(struct packet *packet)
{
    struct port *port = &ports[packet->node[packet->side]][packet->side];
    double time = packet->key;
    if (!packet->in_service) {
        double *finish = &packet->flow->finish[packet->side];
        *finish = fmax(*finish, port->virtual_time) + (double)packet->length;
        push(&port->queue, packet, *finish);
    } else if (packet->side == OUT) {
        packet->side = IN;
        packet->in_service = port->busy = false;
        push(&events, packet, time + latency);
    } else {
        port->busy = false;
        deliver(packet);
    }
    serve_next(port, time);
}

/* `nodes` stands for the head, and -1 for nobody. */
static int destination(const unsigned char *bytes, size_t length)
{
    if (length < SMALLEST_PACKET || bytes[0] >> 4 != 4)
        return -1;
    const unsigned char *address = bytes + DESTINATION_OFFSET;
    return address[2] == 255 ? nodes : address[3] <= nodes ? address[3] - 1 : -1;
}

static void take_from(int node)
{
    static unsigned char bytes[LARGEST_PACKET];
    for (ssize_t length; (length = read(devices[node].fd, bytes, sizeof bytes)) > 0;) {
        int target = destination(bytes, length);
        if (target < 0)
            continue;
        struct packet *packet = malloc(sizeof *packet + length);
        if (!packet)
            err(EXIT_FAILURE, "packet");
        *packet = (struct packet){.node = {node, target}, .length = length};
        memcpy(packet->bytes, bytes, length);
        if (node == nodes || target == nodes) {
            deliver(packet);
            continue;
        }
        struct flow *flow = packet->flow = flow_of(packet);
        double start = fmax(now(), flow->next_start);
        /* Even without a limit, a flow's packets get distinct times and so stay in order. */
        flow->next_start = start + (flow_rate > 0 ? (double)length / flow_rate : 1e-9);
        push(&events, packet, start);
    }
}

static void open_devices(void)
{
    for (int i = 0; i <= nodes; i++) {
        struct ifreq device = {.ifr_flags = IFF_TUN | IFF_NO_PI};
        snprintf(device.ifr_name, IFNAMSIZ, i < nodes ? "port%d" : "head", i);
        devices[i] = (struct pollfd){open("/dev/net/tun", O_RDWR | O_NONBLOCK), POLLIN, 0};
        if (devices[i].fd < 0 || ioctl(devices[i].fd, TUNSETIFF, &device) != 0)
            err(EXIT_FAILURE, "/dev/net/tun");
    }
}

static double number(const char *text, double least, double most, const char *what)
{
    char *end;
    double value = strtod(text, &end);
    if (end == text || *end || !(value >= least && value <= most))
        errx(2, "%s is \"%s\", and not a number from %g to %g", what, text, least, most);
    return value;
}

int main(int argc, char **argv)
{
    if (argc != 5)
        errx(2, "usage: wire NODES LATENCY_US PORT_MBIT CONNECTION_MBIT");
    nodes = (int)number(argv[1], 1, MOST_NODES, "NODES");
    latency = number(argv[2], 0, 1e6, "LATENCY_US") * 1e-6;
    port_rate = number(argv[3], 1, 1e6, "PORT_MBIT") * MBIT;
    flow_rate = number(argv[4], 0, 1e6, "CONNECTION_MBIT") * MBIT;
    open_devices();
    if (daemon(1, 1) != 0)
        err(EXIT_FAILURE, "daemon");
    if (sched_setscheduler(0, SCHED_FIFO, &(struct sched_param){1}) != 0)
        warn("times will be noisy");
    for (;;) {
        while (events.count && events.at[0]->key <= now())
            advance(pop(&events));
        double wait = events.count ? fmax(events.at[0]->key - now(), SHORTEST_WAIT) : IDLE_WAIT;
        struct timespec timeout = {(time_t)wait, (long)(fmod(wait, 1) * 1e9)};
        int ready = ppoll(devices, nodes + 1, &timeout, NULL);
        for (int i = 0; ready > 0 && i <= nodes; i++)
            if (devices[i].revents)
                take_from(i);
    }
}
