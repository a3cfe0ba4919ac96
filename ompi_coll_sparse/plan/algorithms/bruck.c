#include "plan/algorithms/bruck.h"

#include "topology/digits.h"

#include <string.h>

/* One value of one digit. In an allgather, `theirs` comes from `ahead`, and `ours` goes to
 * `behind`.
 */
struct exchange {
    int ahead, behind;
    struct sparse_row theirs, ours;
};

/* The values are numbered 1, -1, 2, -2 and so on. */
static struct exchange exchange_of(const struct sparse_team *team, struct sparse_digit digit,
                                   int number, struct sparse_block *parts)
{
    int size = team->size, me = team->me;
    int distance = (number / 2 + 1) * (number % 2 ? -digit.stride : digit.stride);
    int first = distance - digit.below;
    int last =
        sparse_smaller(distance + digit.above, sparse_least_distance(size, team->radix) + size - 1);
    return (struct exchange){
        sparse_around(me, distance, size),
        sparse_around(me, -distance, size),
        {parts, size, sparse_around(me, first, size), last - first + 1},
        {parts, size, sparse_around(me, -digit.below, size), last - first + 1}};
}

static int peers_in(const struct sparse_team *team, struct sparse_digit digit)
{
    return team->me < 0 ? 0 : digit.low + digit.high;
}

void sparse_bruck_allgather_but(const struct sparse_team *team, struct sparse_ref own,
                                struct sparse_block *parts, int full)
{
    int *readers = sparse_temporary(team->builder, team->radix, sizeof *readers);
    size_t bytes = team->me < 0 ? 0 : parts[team->me].bytes;
    if (bytes)
        sparse_then_deliver(team, sparse_store(parts[team->me].at), own, bytes);
    for (int index = 0; index < sparse_digit_count(team->size, team->radix); index++) {
        struct sparse_digit digit = sparse_digit(team->size, team->radix, index);
        int count = 0;
        for (int number = 0; number < peers_in(team, digit); number++) {
            struct exchange exchange = exchange_of(team, digit, number, parts);
            if (team->me != full)
                sparse_receive_row(team, exchange.ahead, exchange.theirs, NULL);
            if (exchange.behind != full && index == 0)
                readers[count++] = exchange.behind;
            else if (exchange.behind != full)
                sparse_send_row(team, exchange.behind, exchange.ours);
        }
        if (bytes)
            sparse_multicast(team, readers, count, own, bytes);
        sparse_exchange_overlapped(team);
    }
}

void sparse_bruck_allgather(const struct sparse_team *team, struct sparse_ref own,
                            struct sparse_block *parts)
{
    sparse_bruck_allgather_but(team, own, parts, -1);
}

/* Room for the totals of the parts that this member has left after the first round. */
static struct sparse_block *room_for_totals(const struct sparse_team *team,
                                            const struct sparse_block *operands,
                                            struct sparse_ref result)
{
    int size = team->size;
    struct sparse_digit top =
        sparse_digit(size, team->radix, sparse_digit_count(size, team->radix) - 1);
    struct sparse_block *totals = sparse_side_by_side(team, operands, size, sparse_nowhere());
    if (top.stride == 1)
        totals[team->me].at = result;
    sparse_find_room(
        team,
        (struct sparse_row){totals, size, sparse_around(team->me, -top.below, size), top.stride});
    return totals;
}

void sparse_bruck_reduce_scatter(const struct sparse_team *team, struct sparse_block *operands,
                                 struct sparse_ref result)
{
    struct sparse_block *totals = team->me < 0 ? NULL : room_for_totals(team, operands, result);
    struct sparse_block *latest = sparse_temporary(team->builder, team->size, sizeof *latest);
    memcpy(latest, operands, team->size * sizeof *latest);
    for (int index = sparse_digit_count(team->size, team->radix); index-- > 0;) {
        struct sparse_digit digit = sparse_digit(team->size, team->radix, index);
        if (index == 0 && totals)
            totals[team->me].at = result;
        for (int number = 0; totals && number < peers_in(team, digit); number++) {
            struct exchange exchange = exchange_of(team, digit, number, latest);
            sparse_send_row(team, exchange.ahead, exchange.theirs);
            exchange.ours.blocks = totals;
            sparse_receive_row(team, exchange.behind, exchange.ours, latest);
            for (int i = 0; i < exchange.ours.count; i++) {
                int part = sparse_around(exchange.ours.first, i, team->size);
                latest[part] = totals[part];
            }
        }
        sparse_exchange_overlapped(team);
    }
}

struct sparse_cost sparse_bruck_cost(const struct sparse_model *model, int members, double part)
{
    struct sparse_cost cost = {0};
    for (int index = 0; index < sparse_digit_count(members, model->radix); index++) {
        struct sparse_digit digit = sparse_digit(members, model->radix, index);
        int peers = digit.low + digit.high;
        double parts = sparse_smaller(peers * digit.stride, members - digit.stride);
        /* A message may have the largest part, but its others are of the usual size. */
        double others = (parts / peers - 1) * (1 - model->vacant);
        double traffic = cost.traffic + 2 * parts * part;
        /* At first, nodes with few rails have only their own small parts to send. */
        struct sparse_model round = *model;
        if (index == 0)
            round.fewest_rails = sparse_model_of_parts(model).fewest_rails;
        sparse_cost_round(&cost, &round, peers, part * (1 + others), SPARSE_BOTH_WAYS);
        cost.traffic = traffic;
    }
    return cost;
}
