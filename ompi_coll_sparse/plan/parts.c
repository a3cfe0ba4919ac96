#include "plan/parts.h"

/* Tuning constant: up to this size, copying two runs together beats a second message. */
enum { JOIN_BYTES = 48 << 10 };

static size_t cut(const struct sparse_plan *plan, const struct sparse_parts *parts, int index)
{
    const struct sparse_problem *problem = &plan->problem;
    if (parts->kind == SPARSE_OF_RANKS)
        return sparse_block_start(problem, plan->node_start + index);
    if (parts->kind == SPARSE_OF_NODES)
        return sparse_block_start(problem, sparse_node_start(problem->layout, index));
    size_t elements = parts->bytes / problem->unit;
    return (elements / parts->count * index + sparse_min(index, elements % parts->count)) *
           problem->unit;
}

static size_t repeating_cut(const struct sparse_plan *plan, const struct sparse_parts *parts,
                            int index)
{
    if (index <= parts->count)
        return parts->shift + cut(plan, parts, index);
    return parts->shift + cut(plan, parts, parts->count) + cut(plan, parts, index - parts->count);
}

struct sparse_span sparse_row(const struct sparse_plan *plan, const struct sparse_parts *parts,
                              int first, int count)
{
    return (struct sparse_span){repeating_cut(plan, parts, first),
                                repeating_cut(plan, parts, first + count)};
}

struct sparse_span sparse_part(const struct sparse_plan *plan, const struct sparse_parts *parts,
                               int index)
{
    struct sparse_span part = sparse_row(plan, parts, index, 1);
    if (!parts->window)
        return part;
    part = sparse_window(part, parts->skip / parts->window, parts->window);
    size_t from = parts->stride ? index * parts->stride : part.from;
    return (struct sparse_span){from, from + sparse_length(part)};
}

size_t sparse_largest_part(const struct sparse_plan *plan, const struct sparse_parts *parts)
{
    const struct sparse_problem *problem = &plan->problem;
    size_t largest = 0;
    if (!problem->input_starts && !problem->output_starts)
        return problem->bytes *
               (parts->kind == SPARSE_OF_NODES ? problem->layout->largest_node : 1);
    for (int index = 0; index < parts->count; index++)
        largest = sparse_max(largest, sparse_length(sparse_row(plan, parts, index, 1)));
    return largest;
}

struct sparse_parts sparse_parts_in_round(const struct sparse_plan *plan, struct sparse_parts parts,
                                          size_t index)
{
    if (plan->segments > 1) {
        parts.window = plan->segment;
        parts.skip = index * plan->segment;
    }
    return parts;
}

/* The next stretch that needs no look at single parts. */
static struct sparse_span peek(const struct sparse_plan *plan, const struct sparse_runs *runs,
                               int *count)
{
    const struct sparse_parts *parts = runs->parts;
    *count = parts->window ? 1 : (int)sparse_min(runs->count, parts->count - runs->first);
    return parts->window ? sparse_part(plan, parts, runs->first)
                         : sparse_row(plan, parts, runs->first, *count);
}

bool sparse_next_run(const struct sparse_plan *plan, struct sparse_runs *runs)
{
    struct sparse_span *run = &runs->run;
    *run = (struct sparse_span){0, 0};
    while (runs->count > 0) {
        int count;
        struct sparse_span next = peek(plan, runs, &count);
        bool wraps = run->to == plan->wrap && next.from == 0 &&
                     sparse_length(*run) + sparse_length(next) <= JOIN_BYTES;
        if (!sparse_length(*run))
            *run = next;
        else if (next.from == run->to || wraps || !sparse_length(next))
            run->to += sparse_length(next);
        else
            break;
        runs->first = sparse_around(runs->first, count, runs->parts->count);
        runs->count -= count;
    }
    return sparse_length(*run) > 0;
}
