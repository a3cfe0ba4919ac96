#include "plan/teams/team.h"

int sparse_member(const struct sparse_team *team, int peer)
{
    if (!team->members)
        return peer;
    int member = team->size - 1;
    while (member >= 0 && team->members[member] != peer)
        member--;
    return member;
}

struct sparse_team sparse_subteam(const struct sparse_team *team, const int *list, int first,
                                  int count)
{
    struct sparse_team part = *team;
    int *members = sparse_temporary(team->builder, count, sizeof *members);
    struct sparse_place *places =
        team->places ? sparse_temporary(team->builder, count, sizeof *places) : NULL;
    part.me = -1;
    for (int i = 0; i < count; i++) {
        int member = list ? list[i] : (first + i) % team->size;
        members[i] = sparse_peer(team, member);
        if (places)
            places[i] = team->places[member];
        if (member == team->me)
            part.me = i;
    }
    part.size = count;
    part.members = members;
    part.places = places;
    return part;
}

struct sparse_team sparse_held_by(const struct sparse_team *team, int holder)
{
    struct sparse_team held = *team;
    held.holder = holder;
    held.holds = holder == SPARSE_EVERY_RANK || holder == team->builder->me;
    return held;
}

static void enqueue(const struct sparse_team *team, struct sparse_transfer transfer)
{
    struct sparse_queue *queue = team->queue;
    queue->transfers =
        sparse_grow(team->builder, queue->transfers, queue->count, &queue->room, sizeof transfer);
    queue->transfers[queue->count++] = transfer;
}

/* The size of the messages that `bytes` are cut into, alike at both ends. They are about equal, and
 * each rail gets as many. Elements stay whole, unless they are large. */
static size_t message_bytes(const struct sparse_team *team, size_t bytes, int *rails)
{
    size_t unit = team->unit;
    *rails = (int)sparse_max(sparse_min(team->rails, bytes / team->stripe), 1);
    if (bytes <= team->message && *rails == 1)
        return bytes;
    if (unit > SPARSE_LARGEST_SLOT_ELEMENT)
        unit = 1;
    size_t units = sparse_divide_up(bytes, unit), most = sparse_max(team->message / unit, 1);
    size_t messages = sparse_divide_up(sparse_divide_up(units, most), *rails) * *rails;
    return sparse_divide_up(units, messages) * unit;
}

void sparse_multicast(const struct sparse_team *team, const int *members, int count,
                      struct sparse_ref source, size_t bytes)
{
    int rails, index = 0;
    size_t most = message_bytes(team, bytes, &rails), done = 0;
    do {
        for (int i = 0; i < count; i++)
            enqueue(team, (struct sparse_transfer){.way = SPARSE_OUTGOING,
                                                   .again = i > 0,
                                                   .peer = sparse_peer(team, members[i]),
                                                   .rail = team->first_rail + index % rails,
                                                   .bytes = sparse_min(most, bytes - done),
                                                   .source = sparse_plus(source, done)});
        index++;
    } while ((done += most) < bytes);
}

void sparse_send(const struct sparse_team *team, int member, struct sparse_ref source, size_t bytes)
{
    sparse_multicast(team, &member, 1, source, bytes);
}

void sparse_receive(const struct sparse_team *team, int member, struct sparse_delivery delivery,
                    size_t bytes)
{
    int rails, index = 0;
    size_t most = message_bytes(team, bytes, &rails), done = 0;
    bool cuts_elements = most < bytes && team->unit > SPARSE_LARGEST_SLOT_ELEMENT;
    bool staged = cuts_elements && delivery.how != SPARSE_STORE;
    struct sparse_delivery first =
        staged ? sparse_store(sparse_team_scratch(team, bytes)) : delivery;
    do {
        enqueue(team, (struct sparse_transfer){.way = SPARSE_INCOMING,
                                               .peer = sparse_peer(team, member),
                                               .rail = team->first_rail + index++ % rails,
                                               .bytes = sparse_min(most, bytes - done),
                                               .delivery = sparse_delivery_plus(first, done)});
    } while ((done += most) < bytes);
    if (staged)
        sparse_then_deliver(team, delivery, first.target, bytes);
}

void sparse_then_deliver(const struct sparse_team *team, struct sparse_delivery delivery,
                         struct sparse_ref source, size_t bytes)
{
    if (team->holds && bytes)
        enqueue(team,
                (struct sparse_transfer){
                    .way = SPARSE_AT_HAND, .bytes = bytes, .source = source, .delivery = delivery});
}

void sparse_exchange_start(const struct sparse_team *team)
{
    team->transport->start(team);
}

void sparse_exchange_finish(const struct sparse_team *team)
{
    team->transport->finish(team);
    team->queue->count = 0;
}

void sparse_exchange(const struct sparse_team *team)
{
    sparse_exchange_start(team);
    sparse_exchange_finish(team);
}

void sparse_next_round(const struct sparse_team *team)
{
    if (team->pipelined)
        sparse_defer(team->builder, team->builder->lag + 1);
}

void sparse_exchange_overlapped(const struct sparse_team *team)
{
    sparse_exchange_start(team);
    if (team->transport->overlaps)
        sparse_next_round(team);
    sparse_exchange_finish(team);
}

struct sparse_ref sparse_team_scratch(const struct sparse_team *team, size_t bytes)
{
    return sparse_scratch(team->builder, team->holds ? bytes : 0);
}

void sparse_copy(const struct sparse_team *team, struct sparse_ref target, struct sparse_ref source,
                 size_t bytes)
{
    if (team->holds)
        sparse_emit_copy(team->builder, target, source, bytes);
}

void sparse_combine_into(const struct sparse_team *team, struct sparse_ref target,
                         struct sparse_ref left, struct sparse_ref right, size_t bytes)
{
    if (team->holds)
        sparse_emit_combine(team->builder, target, left, right, bytes);
}

struct sparse_ref sparse_apart_from(const struct sparse_team *team, struct sparse_ref source,
                                    struct sparse_ref result, size_t bytes)
{
    if (!sparse_same(source, result))
        return source;
    struct sparse_ref copy = sparse_team_scratch(team, bytes);
    sparse_copy(team, copy, source, bytes);
    return copy;
}
