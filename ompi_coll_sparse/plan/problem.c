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
    int ranks = problem->layout->ranks, me = problem->position;
    if (sparse_has_blocks(problem->collective, space, me == problem->root, problem->in_place))
        return starts ? starts[ranks] : problem->bytes * ranks;
    bool rooted = sparse_has_trait(problem->collective, SPARSE_ROOTED);
    return other_starts && !rooted ? other_starts[me + 1] - other_starts[me] : problem->bytes;
}

size_t sparse_input_bytes(const struct sparse_problem *problem)
{
    return space_bytes(problem, SPARSE_INPUT, problem->input_starts, problem->output_starts);
}

size_t sparse_output_bytes(const struct sparse_problem *problem)
{
    return space_bytes(problem, SPARSE_OUTPUT, problem->output_starts, problem->input_starts);
}
