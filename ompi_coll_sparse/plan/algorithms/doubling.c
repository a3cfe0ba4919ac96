/* Recursive multiplying (Ruefenacht et al.) for allreduce, Hillis and Steele's scan, and Bruck's
 * allgather and alltoall. With radix k each takes log_k N rounds of k - 1 messages. */
#include "plan/algorithms/doubling.h"

#include "plan/algorithms/bruck.h"
#include "plan/algorithms/fold.h"
#include "topology/digits.h"

/* A row of members, cut into groups whose sizes differ by one at most. */
struct groups {
    int first, size, count;
};

static int group_start(struct groups groups, int group)
{
    return groups.first + sparse_share_start(groups.size, groups.count, group);
}

static int group_size(struct groups groups, int group)
{
    return group_start(groups, group + 1) - group_start(groups, group);
}

static int group_of(struct groups groups, int member)
{
    return sparse_share_of(groups.size, groups.count, member - groups.first);
}

/* The row that holds `member` after `depth` cuts. */
static struct groups groups_at(int size, int radix, int depth, int member)
{
    struct groups groups = {0, size, sparse_smaller(radix, size)};
    for (; depth > 0 && groups.size > 1; depth--) {
        int group = group_of(groups, member), count = group_size(groups, group);
        groups = (struct groups){group_start(groups, group), count, sparse_smaller(radix, count)};
    }
    return groups;
}

/* All members of a group have its total. Each gets the other groups' from its counterparts there;
 * in a smaller group, the first member serves two. */
static void join_groups(const struct sparse_team *team, struct groups groups, struct sparse_ref own,
                        struct sparse_ref result, size_t bytes)
{
    int mine = group_of(groups, team->me), index = team->me - group_start(groups, mine), count = 0;
    int *writers = sparse_temporary(team->builder, 3 * (size_t)groups.count, sizeof *writers);
    int *readers = writers + groups.count;
    for (int step = 0; step < groups.count; step++) {
        int group = (mine + step) % groups.count, size = group_size(groups, group);
        writers[group] = group_start(groups, group) + index % size;
        for (int at = index; step > 0 && at < size; at += group_size(groups, mine))
            readers[count++] = group_start(groups, group) + at;
    }
    sparse_multicast(team, readers, count, own, bytes);
    sparse_receive_in_order(team, writers, groups.count, own, result, bytes);
}

static void multiply(const struct sparse_team *team, int size, int radix, struct sparse_ref operand,
                     struct sparse_ref result, size_t bytes)
{
    for (int depth = sparse_digit_count(size, radix); depth-- > 0;) {
        struct groups groups =
            team->me < size ? groups_at(size, radix, depth, team->me) : (struct groups){0};
        if (groups.count > 1) {
            struct sparse_ref total = depth ? sparse_team_scratch(team, bytes) : result;
            join_groups(team, groups, operand, total, bytes);
            operand = total;
        }
        sparse_exchange_overlapped(team);
    }
}

/* A circulant has only the distances of radix 2 on a power of two of members. Those past it hand
 * their operand to one of these, and wait. */
void sparse_doubling_allreduce(const struct sparse_team *team, struct sparse_ref operand,
                               struct sparse_ref result, size_t bytes)
{
    bool any = sparse_all_linked(team);
    int me = team->me, size = any ? team->size : (1 << sparse_log2(team->size + 1)) / 2;
    operand = sparse_apart_from(team, operand, result, bytes);
    if (me >= size) {
        sparse_send(team, me - size, operand, bytes);
    } else if (me + size < team->size) {
        struct sparse_delivery both = {SPARSE_FROM_LEFT, sparse_team_scratch(team, bytes), operand};
        sparse_receive(team, me + size, both, bytes);
        operand = both.target;
    }
    sparse_exchange(team);
    multiply(team, size, any ? team->radix : 2, operand, result, bytes);
    if (me >= size)
        sparse_receive(team, me - size, sparse_store(result), bytes);
    else if (me + size < team->size)
        sparse_send(team, me + size, result, bytes);
    sparse_exchange(team);
}

/* Each round has buffers of its own, since those of the round before may still be on their way. */
void sparse_doubling_scan(const struct sparse_team *team, struct sparse_ref operand,
                          struct sparse_ref result, size_t bytes, bool exclusive)
{
    int me = team->me, radix = sparse_all_linked(team) ? team->radix : 2;
    int *readers = sparse_temporary(team->builder, radix, sizeof *readers);
    struct sparse_ref inclusive = operand, prefix = operand;
    for (long long stride = 1; stride < team->size; stride *= radix) {
        int count = 0, writers = sparse_smaller(radix - 1, (int)(me / stride));
        for (; count < radix - 1 && me + (count + 1) * stride < team->size; count++)
            readers[count] = (int)(me + (count + 1) * stride);
        sparse_multicast(team, readers, count, inclusive, bytes);
        bool last = me / stride < radix;
        struct sparse_ref longer = last ? result : sparse_team_scratch(team, bytes);
        for (int d = 1; d <= writers; d++, prefix = longer)
            sparse_receive(team, (int)(me - d * stride),
                           exclusive && d * stride == 1
                               ? sparse_store(longer)
                               : (struct sparse_delivery){SPARSE_FROM_LEFT, longer, prefix},
                           bytes);
        sparse_exchange_overlapped(team);
        if (writers > 0 && !exclusive) {
            inclusive = prefix;
        } else if (writers > 0 && me + stride * radix < team->size) {
            inclusive = sparse_team_scratch(team, bytes);
            sparse_combine_into(team, inclusive, prefix, operand, bytes);
        }
    }
    if (me == 0 && !exclusive)
        sparse_copy(team, result, operand, bytes);
}

static struct sparse_cost cost(const struct sparse_model *model, enum sparse_collective stage,
                               double bytes)
{
    if (stage == SPARSE_ALLGATHER)
        return sparse_bruck_cost(model, model->nodes, bytes);
    struct sparse_cost cost = {0};
    int radix = model->all_pairs ? model->radix : 2, size = model->nodes;
    if (!model->all_pairs && stage == SPARSE_ALLREDUCE && (size & (size - 1))) {
        size = (1 << sparse_log2(size)) / 2;
        sparse_cost_round(&cost, model, 1, bytes, SPARSE_ONE_WAY);
        cost = sparse_cost_times(cost, 2);
    }
    for (int groups; size > 1; size = (size + groups - 1) / groups) {
        groups = sparse_smaller(radix, size);
        bool uneven = stage == SPARSE_ALLREDUCE && size % groups;
        /* In a scan the first members wait for nobody, and so send all their rounds at once. */
        cost.time += stage == SPARSE_SCAN ? cost.port : 0;
        sparse_cost_round(&cost, model, groups - 1 + (uneven ? size % groups : 0), bytes,
                          SPARSE_BOTH_WAYS);
    }
    return cost;
}

const struct sparse_algorithm_code sparse_doubling_algorithm = {
    .allreduce = sparse_doubling_allreduce,
    .allgather = sparse_bruck_allgather,
    .scan = sparse_doubling_scan,
    .cost = cost,
};
