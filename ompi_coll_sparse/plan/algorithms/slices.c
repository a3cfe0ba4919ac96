/* Shares a reduction among the ranks of a node.
 *
 * The ranks form groups within their caches and NUMA nodes. In each group, the first few take one
 * slice of the vector each. Those that have the same slice form a team of their own, and reduce it
 * along the tree over the domains. So a rank reads from its group and a few others, and a byte
 * leaves each domain once.
 */
#include "plan/algorithms/direct.h"
#include "plan/algorithms/tree.h"

/* Tuning constants. */
enum { LARGEST_GROUP = 16, SMALLEST_SLICE = 8 << 10 };

struct grouping {
    int *starts; /* of each group, and then the team's size */
    int count, slices;
    struct sparse_team group, across; /* the second has a member of each group */
};

static int group_of(const struct grouping *grouping, int member)
{
    int group = 0;
    while (grouping->starts[group + 1] <= member)
        group++;
    return group;
}

static void find_groups(const struct sparse_team *team, struct grouping *grouping)
{
    grouping->starts = sparse_temporary(team->builder, team->size + 1, sizeof(int));
    for (int first = 0, end = 0; first < team->size; first = end) {
        while (end < team->size &&
               (!team->places || sparse_same_domains(&team->places[first], &team->places[end])))
            end++;
        int groups = (end - first - 1) / LARGEST_GROUP + 1;
        for (int group = 0; group < groups; group++)
            grouping->starts[grouping->count++] =
                first + sparse_share_start(end - first, groups, group);
        grouping->slices = sparse_smaller(grouping->slices, (end - first) / groups);
    }
    grouping->starts[grouping->count] = team->size;
}

static struct grouping group(const struct sparse_team *team, size_t bytes)
{
    struct grouping grouping = {
        .slices = (int)sparse_max(sparse_min(bytes / SMALLEST_SLICE, LARGEST_GROUP), 1)};
    find_groups(team, &grouping);
    const int *own = &grouping.starts[group_of(&grouping, team->me)];
    grouping.group = sparse_subteam(team, NULL, own[0], own[1] - own[0]);
    int *counterparts = sparse_temporary(team->builder, grouping.count, sizeof *counterparts);
    for (int i = 0; i < grouping.count; i++)
        counterparts[i] = grouping.starts[i] + grouping.group.me;
    bool shares = grouping.group.me < grouping.slices && grouping.count > 1;
    grouping.across = sparse_subteam(team, counterparts, 0, shares ? grouping.count : 0);
    return grouping;
}

/* A block for each member of the group. */
static struct sparse_block *slices_of(const struct grouping *grouping, struct sparse_ref vector,
                                      size_t bytes)
{
    const struct sparse_team *team = &grouping->group;
    const struct sparse_block *slices = sparse_split(team, vector, bytes, grouping->slices);
    struct sparse_block *parts = sparse_temporary(team->builder, team->size, sizeof *parts);
    for (int member = 0; member < team->size; member++)
        parts[member] =
            member < grouping->slices ? slices[member] : (struct sparse_block){vector, 0};
    return parts;
}

/* Leaves the total of each slice at `place`, in the group `top`. */
static void reduce_slices(const struct grouping *grouping, int top, struct sparse_block *operands,
                          struct sparse_ref place)
{
    struct sparse_block mine = operands[grouping->group.me];
    if (grouping->group.size > 1) {
        sparse_direct_reduce_scatter(&grouping->group, operands, place);
        mine.at = place;
    }
    if (grouping->across.size > 1 && mine.bytes)
        sparse_tree_reduce(&grouping->across, top, mine.at, &place, mine.bytes);
}

static struct sparse_ref reduce(const struct sparse_team *team, int root, struct sparse_ref operand,
                                const struct sparse_ref *result, size_t bytes)
{
    struct grouping grouping = group(team, bytes);
    int top = group_of(&grouping, root), me = grouping.group.me;
    struct sparse_ref total = result             ? *result
                              : team->me == root ? sparse_team_scratch(team, bytes)
                                                 : sparse_nowhere();
    struct sparse_block *operands = slices_of(&grouping, operand, bytes);
    struct sparse_block *totals = sparse_side_by_side(team, operands, grouping.group.size, total);
    sparse_find_room(team, (struct sparse_row){totals, grouping.group.size, me, 1});
    reduce_slices(&grouping, top, operands, totals[me].at);
    grouping.group.fanin = LARGEST_GROUP;
    if (group_of(&grouping, team->me) == top)
        sparse_tree_gather(&grouping.group, root - grouping.starts[top], totals[me].at, totals);
    return total;
}

static void allreduce(const struct sparse_team *team, struct sparse_ref operand,
                      struct sparse_ref result, size_t bytes)
{
    struct grouping grouping = group(team, bytes);
    struct sparse_block *totals = slices_of(&grouping, result, bytes);
    struct sparse_block mine = totals[grouping.group.me];
    reduce_slices(&grouping, 0, slices_of(&grouping, operand, bytes), mine.at);
    sparse_next_round(team);
    if (grouping.across.size > 1 && mine.bytes)
        sparse_tree_bcast(&grouping.across, 0, mine.at, mine.bytes);
    sparse_direct_allgather(&grouping.group, mine.at, totals);
}

const struct sparse_algorithm_code sparse_slices_algorithm = {.reduce = reduce,
                                                              .allreduce = allreduce};
