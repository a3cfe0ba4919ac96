#include "plan/problem.h"

void sparse_problem_adopt(struct sparse_problem *problem, const struct sparse_decision *decision)
{
    problem->fixed_order = decision->fixed_order;
    problem->delegates = decision->delegates;
    for (int level = 0; level < SPARSE_LEVELS; level++) {
        const struct sparse_rule *rule = decision->rule[level];
        problem->choice[level] =
            rule ? rule->choice : (struct sparse_choice){.algorithm = SPARSE_P2P};
    }
    problem->uncut = problem->uncut && !decision->segment_by_user;
}

static size_t space_bytes(const struct sparse_problem *problem, enum sparse_space space,
                          const size_t *starts, const size_t *other_starts)
{
    int ranks = sparse_block_layout(problem, space)->ranks, me = problem->position;
    if (sparse_has_blocks(problem->collective, space, me == problem->root, problem->in_place))
        return starts ? starts[ranks] : sparse_equal_block(problem, space) * ranks;
    bool has_own = !sparse_has_trait(problem->collective, SPARSE_ROOTED | SPARSE_NEIGHBORS);
    return other_starts && has_own ? other_starts[me + 1] - other_starts[me] : problem->bytes;
}

size_t sparse_input_bytes(const struct sparse_problem *problem)
{
    return space_bytes(problem, SPARSE_INPUT, problem->input_starts, problem->output_starts);
}

size_t sparse_output_bytes(const struct sparse_problem *problem)
{
    return space_bytes(problem, SPARSE_OUTPUT, problem->output_starts, problem->input_starts);
}

/* Libraries pass arrays of records as arrays of a predefined type, with an op that takes whole
 * records. If the vector must be cut, it is cut at a count that most record sizes divide. */
static size_t uncut_unit(const struct sparse_problem *problem)
{
    static const size_t divisible[] = {720720, 5040, 840, 60, 12, 1};
    size_t room =
        sparse_min(problem->max_scratch / 3, problem->delegates ? SPARSE_MAX_SEGMENT : SIZE_MAX);
    size_t elements = sparse_max(room / problem->unit, 1);
    if (problem->bytes <= room)
        return problem->bytes;
    const size_t *count = divisible;
    while (*count > elements)
        count++;
    return elements / *count * *count * problem->unit;
}

void sparse_problem_settle_unit(struct sparse_problem *problem)
{
    if (problem->uncut && problem->collective != SPARSE_REDUCE_SCATTER &&
        problem->collective != SPARSE_REDUCE_SCATTER_BLOCK)
        problem->unit = uncut_unit(problem);
}
