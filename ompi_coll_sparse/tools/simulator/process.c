#include "tools/simulator/process.h"

#include <err.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

static void work(struct sparse_process *process, double seconds)
{
    process->clock += seconds;
    process->busy += seconds;
}

/* NULL for bytes that no planner is going to read. */
static char *address_of(const struct sparse_process *process, struct sparse_ref ref)
{
    if (!process->memory || ref.space < SPARSE_ADDRESS)
        return NULL;
    return ref.space == SPARSE_ADDRESS ? (char *)(uintptr_t)ref.offset
                                       : process->memory[ref.space] + ref.offset;
}

static void free_memory(struct sparse_process *process)
{
    for (int space = 0; process->memory && space < SPARSE_SPACES; space++)
        free(process->memory[space]);
    free(process->memory);
    process->memory = NULL;
}

static void fill(struct sparse_message *message, const struct sparse_process *sender)
{
    const char *source = address_of(sender, sender->step->source);
    message->bytes = sender->step->bytes;
    message->hops = sender->hops;
    if (source && message->bytes)
        message->payload =
            memcpy(sparse_tool_resize(NULL, message->bytes, 1), source, message->bytes);
}

/* Only a flat plan takes the network inside a node. */
static bool is_remote(const struct sparse_simulation *simulation,
                      const struct sparse_process *process)
{
    return (process->step->flags & SPARSE_ACROSS_NODES) &&
           sparse_node_of_rank(simulation->layout, process->step->peer) != process->node;
}

static void send_locally(struct sparse_simulation *simulation, struct sparse_process *process)
{
    const struct sparse_step *step = process->step;
    if (!(step->flags & SPARSE_BY_REFERENCE))
        work(process, (double)step->bytes / simulation->cluster->shm_bandwidth);
    for (uint32_t i = 0; i < (step->kind == SPARSE_SEND ? 1 : step->count); i++) {
        int peer = step->kind == SPARSE_SEND
                       ? step->peer
                       : sparse_rank_on(simulation->layout, process->node,
                                        sparse_reader(process->plan, step, i));
        struct sparse_pair *pair = sparse_pair_of(&simulation->matching, process->rank, peer);
        struct sparse_message *message =
            sparse_match(&simulation->matching, &pair->unmatched, process, true);
        fill(message, process);
        message->time = process->clock;
        message->arrived = true;
        if (message->receiver_waits)
            sparse_events_add(&simulation->events, message->time, SPARSE_WAKE, message->receiver);
    }
}

/* The pair of a remote transfer, with its connection. */
static struct sparse_pair *connected(struct sparse_simulation *simulation, int from, int to,
                                     const struct sparse_stream *stream)
{
    const struct sparse_layout *layout = simulation->layout;
    struct sparse_pair *pair = sparse_pair_of(&simulation->matching, from, to);
    if (pair->connection)
        return pair;
    struct sparse_process *receiver =
        &simulation->processes[stream ? stream->receiver : sparse_layout_position(layout, to)];
    int node = stream ? receiver->node : sparse_node_of_rank(layout, from);
    pair->connection = sparse_tool_zeroed(1, sizeof *pair->connection);
    *pair->connection = (struct sparse_connection){
        &simulation->ports[node][0], &simulation->ports[receiver->node][1], .receiver = receiver};
    return pair;
}

/* A message past the eager limit waits for its receive, and then for a round trip. */
static void submit_if_ready(struct sparse_simulation *simulation, struct sparse_message *message,
                            bool sending)
{
    const struct sparse_network *network = &simulation->cluster->network;
    bool eager = message->bytes <= network->eager;
    if (eager ? sending : message->sender && message->receiver)
        sparse_events_add(&simulation->events,
                          message->time + (eager ? 0 : 2 * (network->latency + network->overhead)),
                          SPARSE_SUBMIT, message);
}

/* Returns the message if the sender has to wait for it. Without a list, nobody receives it. */
static struct sparse_message *launch(struct sparse_simulation *simulation,
                                     struct sparse_process *process, struct sparse_unmatched *list,
                                     struct sparse_connection *connection, bool empty)
{
    struct sparse_message *message = sparse_match(&simulation->matching, list, process, true);
    fill(message, process);
    if (empty)
        message->bytes = 0;
    if (!list)
        message->receiver = connection->receiver;
    message->hops++;
    message->connection = connection;
    message->left = message->bytes <= simulation->cluster->network.eager;
    message->time = message->left ? process->clock : fmax(message->time, process->clock);
    message->users += 1 + !message->left;
    submit_if_ready(simulation, message, true);
    return message->left ? NULL : message;
}

static struct sparse_stream *stream_of(const struct sparse_simulation *simulation,
                                       const struct sparse_process *process)
{
    return simulation->symmetry
               ? sparse_stream_of(simulation->symmetry, process->member, process->step)
               : NULL;
}

static struct sparse_message *send_remotely(struct sparse_simulation *simulation,
                                            struct sparse_process *process)
{
    struct sparse_stream *stream = stream_of(simulation, process);
    struct sparse_pair *pair = connected(simulation, process->rank, process->step->peer, stream);
    uint64_t receives = stream ? sparse_stream_advance(stream) : 1;
    struct sparse_unmatched *list = stream ? &stream->unmatched : &pair->unmatched;
    work(process, simulation->cluster->network.overhead);
    simulation->messages++;
    struct sparse_message *message =
        launch(simulation, process, receives ? list : NULL, pair->connection, false);
    for (; receives > 1; receives--)
        launch(simulation, process, list, pair->connection, true);
    return message;
}

static struct sparse_message *post_locally(struct sparse_simulation *simulation,
                                           struct sparse_process *process, int peer)
{
    struct sparse_pair *pair = sparse_pair_of(&simulation->matching, peer, process->rank);
    return sparse_match(&simulation->matching, &pair->unmatched, process, false);
}

static struct sparse_message *post_remotely(struct sparse_simulation *simulation,
                                            struct sparse_process *process)
{
    struct sparse_stream *stream = stream_of(simulation, process);
    struct sparse_pair *pair = connected(simulation, process->step->peer, process->rank, stream);
    struct sparse_message *message = sparse_match(
        &simulation->matching, stream ? &stream->unmatched : &pair->unmatched, process, false);
    message->time = fmax(message->time, process->clock);
    submit_if_ready(simulation, message, false);
    return message;
}

static void start_transfer(struct sparse_simulation *simulation, struct sparse_process *process)
{
    const struct sparse_step *step = process->step;
    struct sparse_ticket ticket = {NULL, address_of(process, step->target),
                                   step->kind == SPARSE_SEND};
    if (is_remote(simulation, process))
        ticket.message = (ticket.sending ? send_remotely : post_remotely)(simulation, process);
    else if (ticket.sending)
        send_locally(simulation, process);
    else
        ticket.message = post_locally(simulation, process, step->peer);
    if (process->ticket_count == process->ticket_room) {
        process->ticket_room = 2 * process->ticket_room + 4;
        process->tickets =
            sparse_tool_resize(process->tickets, process->ticket_room, sizeof ticket);
    }
    process->tickets[process->ticket_count++] = ticket;
}

/* This and the next two return false if the process must wait. Something then wakes it. */
static bool take(struct sparse_simulation *simulation, struct sparse_process *process,
                 struct sparse_message *message, char *target, double local_speed)
{
    message->receiver_waits = !message->arrived;
    if (!message->arrived)
        return false;
    if (!message->connection && message->time > process->clock) {
        sparse_events_add(&simulation->events, message->time, SPARSE_WAKE, process);
        return false;
    }
    /* Shared memory's latency is a miss in the reader's cache, however early the message came. */
    if (!message->connection)
        work(process, simulation->cluster->shm_latency + (double)message->bytes / local_speed);
    process->hops = sparse_max(process->hops, message->hops);
    if (message->payload && target)
        memcpy(target, message->payload, message->bytes);
    return true;
}

static bool wait_for(struct sparse_simulation *simulation, struct sparse_process *process,
                     uint32_t first, uint32_t count)
{
    for (; process->waited < count; process->waited++) {
        struct sparse_ticket *ticket = &process->tickets[first + process->waited];
        struct sparse_message *message = ticket->message;
        if (!message)
            continue;
        if (ticket->sending)
            message->sender_waits = !message->left;
        if (ticket->sending ? !message->left
                            : !take(simulation, process, message, ticket->target,
                                    simulation->cluster->shm_bandwidth))
            return false;
        sparse_message_release(&simulation->matching, message);
        ticket->message = NULL;
    }
    process->waited = 0;
    return true;
}

static bool read_locally(struct sparse_simulation *simulation, struct sparse_process *process,
                         double speed)
{
    const struct sparse_step *step = process->step;
    if (!process->reading)
        process->reading = post_locally(
            simulation, process, sparse_rank_on(simulation->layout, process->node, step->peer));
    if (!take(simulation, process, process->reading, address_of(process, step->target), speed))
        return false;
    sparse_message_release(&simulation->matching, process->reading);
    process->reading = NULL;
    return true;
}

static void copy(struct sparse_process *process, double speed)
{
    const struct sparse_step *step = process->step;
    char *target = address_of(process, step->target), *source = address_of(process, step->source);
    for (size_t i = 0; target && source && i < step->count; i++)
        memmove(target + i * step->first, source + i * step->other.offset, step->bytes);
    work(process, (double)step->count * (double)step->bytes / speed);
}

static void reserve(struct sparse_process *process)
{
    if (!process->memory)
        return;
    char **bank = &process->memory[process->step->target.space];
    free(*bank);
    *bank = sparse_tool_zeroed(process->step->bytes, 1);
}

/* False if the process must wait, or has ended. */
static bool take_step(struct sparse_simulation *simulation, struct sparse_process *process)
{
    const struct sparse_cluster *cluster = simulation->cluster;
    const struct sparse_step *step = process->step, *next = step + 1;
    bool done = true;
    switch ((enum sparse_step_kind)step->kind) {
    case SPARSE_SEND:
    case SPARSE_RECEIVE:
        start_transfer(simulation, process);
        break;
    case SPARSE_WAIT:
        done = wait_for(simulation, process, process->ticket_count - step->first, step->count);
        break;
    case SPARSE_PUBLISH:
        send_locally(simulation, process);
        break;
    case SPARSE_READ:
        done = read_locally(simulation, process, cluster->shm_bandwidth);
        break;
    case SPARSE_READ_COMBINE:
        done = read_locally(simulation, process, cluster->reduction_speed);
        break;
    case SPARSE_COPY:
        copy(process, cluster->shm_bandwidth);
        break;
    case SPARSE_COMBINE:
        work(process, (double)step->bytes / cluster->reduction_speed);
        break;
    case SPARSE_RESERVE:
        reserve(process);
        break;
    case SPARSE_REPEAT:
        process->turn = process->turn < step->count ? process->turn + 1 : 0;
        next = process->turn ? step - step->first : next;
        break;
    case SPARSE_MORE:
        free_memory(process);
        if (!sparse_plan_more(process->plan))
            errx(EXIT_FAILURE, "cannot plan rank %d: %s", process->rank, process->plan->failure);
        next = process->plan->steps;
        break;
    case SPARSE_END:
        done = wait_for(simulation, process, 0, process->ticket_count);
        next = NULL;
        break;
    case SPARSE_DRAIN:
    case SPARSE_CALL:
        break;
    }
    if (done)
        process->step = next;
    return done && next;
}

static void resume(struct sparse_simulation *simulation, struct sparse_process *process)
{
    process->clock = fmax(process->clock, simulation->events.now);
    while (take_step(simulation, process))
        if (--simulation->steps_left < 0)
            errx(EXIT_FAILURE, "the plans have too many steps to play; try a smaller call");
}

/* A rank that waits works on whatever arrives, and not just on what it waits for. */
static void deliver(struct sparse_simulation *simulation, struct sparse_message *message)
{
    struct sparse_process *receiver = message->connection->receiver;
    bool awaited = message->receiver_waits;
    receiver->clock = fmax(receiver->clock, simulation->events.now);
    work(receiver, simulation->cluster->network.overhead);
    message->arrived = true;
    sparse_message_release(&simulation->matching, message);
    if (awaited)
        resume(simulation, receiver);
}

void sparse_simulation_run(struct sparse_simulation *simulation, int count)
{
    for (struct sparse_process *process = simulation->processes;
         process < simulation->processes + count; process++) {
        process->step = process->plan->steps;
        if (!process->plan->whole)
            process->memory = sparse_tool_zeroed(SPARSE_SPACES, sizeof *process->memory);
        resume(simulation, process);
    }
    for (struct sparse_event event; sparse_events_next(&simulation->events, &event);) {
        struct sparse_message *message = event.subject;
        if (event.kind == SPARSE_WAKE) {
            resume(simulation, event.subject);
        } else if (event.kind == SPARSE_DELIVER) {
            deliver(simulation, message);
        } else if (event.kind == SPARSE_SENT) {
            message->left = true;
            if (message->sender_waits)
                resume(simulation, message->sender);
        } else {
            sparse_wire_handle(&simulation->events, &simulation->cluster->network, event);
        }
    }
}

void sparse_process_free(struct sparse_process *process)
{
    free_memory(process);
    free(process->tickets);
}
