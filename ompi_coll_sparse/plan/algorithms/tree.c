/* Trees. With radix k, a k-nomial one takes log_k N rounds of k - 1 messages. */
#include "plan/algorithms/tree.h"

#include "plan/algorithms/fold.h"
#include "topology/digits.h"

/* Tuning constant, for cuts_through. */
enum { CUT_THROUGH_PART = 4 << 10 };

struct sparse_tree sparse_tree_of(const struct sparse_team *team, int root)
{
    struct sparse_shape shape = {team->algorithm->tree, team->radix, NULL};
    if (shape.kind == SPARSE_KNOMIAL && team->level == SPARSE_INTRA_NODE)
        shape = (struct sparse_shape){SPARSE_FANNED, team->fanin, team->places};
    else if (shape.kind == SPARSE_KNOMIAL && team->builder->links.overlay == SPARSE_RING_TREE)
        shape.kind = SPARSE_FIXED_BINOMIAL;
    struct sparse_tree tree = {
        .children = sparse_temporary(team->builder, team->size, sizeof *tree.children)};
    sparse_tree_build(&tree, shape, team->size, root, team->me);
    return tree;
}

int sparse_tree_depth(enum sparse_tree_kind kind, int size, int radix)
{
    return kind == SPARSE_CHAIN  ? size - 1
           : kind == SPARSE_STAR ? 1
                                 : sparse_digit_count(size, radix);
}

void sparse_tree_bcast(const struct sparse_team *team, int root, struct sparse_ref data,
                       size_t bytes)
{
    struct sparse_tree tree = sparse_tree_of(team, root);
    int *children = sparse_temporary(team->builder, tree.child_count, sizeof *children);
    if (tree.parent >= 0)
        sparse_receive(team, tree.parent, sparse_store(data), bytes);
    sparse_exchange(team);
    for (int i = 0; i < tree.child_count; i++)
        children[i] = tree.children[i].member;
    sparse_multicast(team, children, tree.child_count, data, bytes);
    sparse_exchange(team);
}

struct sparse_ref sparse_tree_reduce(const struct sparse_team *team, int root,
                                     struct sparse_ref operand, const struct sparse_ref *result,
                                     size_t bytes)
{
    struct sparse_tree tree = sparse_tree_of(team, root);
    if (sparse_keeps_order(team->builder->problem))
        return sparse_fold(team, &tree, operand, result, bytes);
    struct sparse_ref total = !tree.child_count ? operand
                              : result          ? *result
                                                : sparse_team_scratch(team, bytes);
    for (int i = tree.child_count; i-- > 0; operand = total)
        sparse_receive(team, tree.children[i].member,
                       (struct sparse_delivery){SPARSE_FROM_LEFT, total, operand}, bytes);
    sparse_exchange(team);
    if (tree.parent >= 0)
        sparse_send(team, tree.parent, total, bytes);
    sparse_exchange(team);
    return total;
}

/* A member that relays keeps its own part where it is, and the others wherever there is room. */
static struct sparse_tree tree_with_room(const struct sparse_team *team, int root,
                                         struct sparse_ref own, struct sparse_block *parts)
{
    struct sparse_tree tree = sparse_tree_of(team, root);
    if (team->me != root)
        parts[team->me].at = own;
    sparse_find_room(team, sparse_branch_row(team, parts, tree.self));
    return tree;
}

void sparse_tree_gather(const struct sparse_team *team, int root, struct sparse_ref own,
                        struct sparse_block *parts)
{
    struct sparse_block mine = parts[team->me];
    struct sparse_tree tree = tree_with_room(team, root, own, parts);
    sparse_then_deliver(team, sparse_store(parts[team->me].at), own, mine.bytes);
    for (int i = tree.child_count; i-- > 0;)
        sparse_receive_row(team, tree.children[i].member,
                           sparse_branch_row(team, parts, tree.children[i]), NULL);
    sparse_exchange(team);
    if (tree.parent >= 0)
        sparse_send_row(team, tree.parent, sparse_branch_row(team, parts, tree.self));
    sparse_exchange(team);
    parts[team->me] = mine;
}

/* Whether a relay gets its branch child by child, and its own part last. It then passes on the
 * first while the rest arrives, which is worth the messages where the parts are large. */
static bool cuts_through(const struct sparse_team *team, struct sparse_row branch)
{
    return team->level == SPARSE_INTER_NODE && branch.count > 1 &&
           sparse_row_bytes(branch) >= (size_t)branch.count * CUT_THROUGH_PART;
}

static void send_branch(const struct sparse_team *team, int root, struct sparse_branch branch,
                        struct sparse_block *parts)
{
    struct sparse_row row = sparse_branch_row(team, parts, branch);
    if (cuts_through(team, row)) {
        struct sparse_team relay = *team;
        relay.me = branch.member;
        struct sparse_tree tree = sparse_tree_of(&relay, root);
        for (int i = 0; i < tree.child_count; i++)
            sparse_send_row(team, relay.me, sparse_branch_row(team, parts, tree.children[i]));
        row = sparse_whole_row(&parts[relay.me], 1);
    }
    sparse_send_row(team, branch.member, row);
}

void sparse_tree_scatter(const struct sparse_team *team, int root, struct sparse_ref own,
                         struct sparse_block *parts)
{
    struct sparse_block mine = parts[team->me];
    struct sparse_tree tree = tree_with_room(team, root, own, parts);
    struct sparse_row branch = sparse_branch_row(team, parts, tree.self);
    bool by_child = tree.parent >= 0 && cuts_through(team, branch);
    if (tree.parent >= 0 && !by_child)
        sparse_receive_row(team, tree.parent, branch, NULL);
    sparse_exchange(team);
    for (int i = 0; i < tree.child_count; i++) {
        if (by_child) {
            sparse_receive_row(team, tree.parent, sparse_branch_row(team, parts, tree.children[i]),
                               NULL);
            sparse_exchange(team);
        }
        send_branch(team, root, tree.children[i], parts);
    }
    if (by_child)
        sparse_receive_row(team, tree.parent, sparse_whole_row(&parts[team->me], 1), NULL);
    sparse_then_deliver(team, sparse_store(own), parts[team->me].at, mine.bytes);
    sparse_exchange(team);
    parts[team->me] = mine;
}

/* The root sends a message for each child and grandchild, and the last then has to go down the rest
 * of the tree. */
static struct sparse_cost cut_through_cost(const struct sparse_model *model, int radix, double part)
{
    struct sparse_cost cost = {0}, below = {0};
    int others = model->nodes - 1, depth = sparse_digit_count(model->nodes, radix);
    int messages = sparse_smaller(others, depth * radix * depth * radix / 2);
    struct sparse_digit top = sparse_digit(model->nodes, radix, depth - 1);
    sparse_cost_round(&cost, model, messages, part * others / messages, SPARSE_ONE_WAY);
    for (int index = 0; index + 1 < depth; index++)
        sparse_cost_round(&below, model, 1, part * sparse_digit(model->nodes, radix, index).stride,
                          SPARSE_ONE_WAY);
    cost.connection *= (double)top.stride * messages / others;
    cost.time = sparse_longer(cost.time, model->network.latency + cost.connection) + below.time;
    cost.traffic *= 2;
    return cost;
}

struct sparse_cost sparse_tree_cost(const struct sparse_model *model, enum sparse_tree_kind kind,
                                    enum sparse_collective stage, double bytes)
{
    struct sparse_cost cost = {0};
    int nodes = model->nodes, radix = kind == SPARSE_STAR ? nodes : model->radix;
    bool in_parts = stage == SPARSE_GATHER || stage == SPARSE_SCATTER;
    struct sparse_model of_parts = sparse_model_of_parts(model);
    model = in_parts ? &of_parts : model;
    if (stage == SPARSE_SCATTER && kind != SPARSE_CHAIN && bytes >= CUT_THROUGH_PART)
        return cut_through_cost(model, radix, bytes);
    if (kind == SPARSE_CHAIN) {
        sparse_cost_round(&cost, model, 1, in_parts ? bytes * (nodes - 1) : bytes, SPARSE_ONE_WAY);
        cost.time *= nodes - 1;
        cost.work *= 2;
    }
    for (int index = 0; kind != SPARSE_CHAIN && index < sparse_digit_count(nodes, radix); index++) {
        struct sparse_digit digit = sparse_digit(nodes, radix, index);
        int children = digit.low + digit.high;
        double below = sparse_smaller(children * digit.stride, nodes - digit.stride);
        /* A parent serves all its children at once, so the far ones also wait for the near. */
        cost.time += cost.port;
        sparse_cost_round(&cost, model, children, in_parts ? bytes * below / children : bytes,
                          SPARSE_ONE_WAY);
    }
    cost.traffic *= in_parts || kind == SPARSE_CHAIN ? 2 : 1;
    return cost;
}

const struct sparse_algorithm_code sparse_tree_algorithm = {.route = SPARSE_BY_TREE};
const struct sparse_algorithm_code sparse_shortest_algorithm = {.widest = true};
