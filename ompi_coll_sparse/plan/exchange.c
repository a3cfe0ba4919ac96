/* Every member's part to every member, and the same schedules run backwards to reduce.
 *
 * Doubling: before the phase with skip s, member r holds parts r to r + s - 1. It sends the first
 * w = min(s, N - s) of them to r - s, and gets w more from r + s. With N = 5, member 0 holds {0},
 * {0 1}, {0 1 2 3}, and then all. Where N is a power of two, r and r ^ s swap aligned rows instead:
 * each link then carries both directions, and no row passes the end of the vector.
 */
#include "plan/stages.h"

struct phase {
    int to, from;
    int sent, received, count; /* the first parts, and how many */
};

static int phase_count(const struct sparse_team *team, enum sparse_algorithm algorithm)
{
    return algorithm == SPARSE_RING ? team->size - 1 : sparse_log2(team->size);
}

static struct phase phase_of(const struct sparse_team *team, enum sparse_algorithm algorithm,
                             int index)
{
    int me = team->me, size = team->size;
    if (algorithm == SPARSE_RING)
        return (struct phase){sparse_around(me, 1, size), sparse_around(me, -1, size),
                              sparse_around(me, -index, size), sparse_around(me, -index - 1, size),
                              1};
    int skip = 1 << index, ahead = sparse_around(me, skip, size);
    if ((size & (size - 1)) == 0)
        return (struct phase){me ^ skip, me ^ skip, me & -skip, (me ^ skip) & -skip, skip};
    return (struct phase){sparse_around(me, -skip, size), ahead, me, ahead,
                          (int)sparse_min(skip, size - skip)};
}

static void send_row(struct sparse_plan *plan, const struct sparse_team *team, int member,
                     struct sparse_runs runs, struct sparse_ref base)
{
    while (sparse_next_run(plan, &runs))
        sparse_send(plan, team, member, sparse_plus(base, runs.run.from), sparse_length(runs.run));
}

static void receive_row(struct sparse_plan *plan, const struct sparse_team *team, int member,
                        struct sparse_runs runs, struct sparse_ref base)
{
    while (sparse_next_run(plan, &runs))
        sparse_receive(plan, team, member, sparse_plus(base, runs.run.from),
                       sparse_length(runs.run));
}

static struct sparse_runs row(const struct sparse_parts *parts, int first, int count)
{
    return (struct sparse_runs){.parts = parts, .first = first, .count = count};
}

static void share_directly(struct sparse_plan *plan, const struct sparse_team *team,
                           const struct sparse_parts *parts, struct sparse_ref own,
                           struct sparse_ref place)
{
    struct sparse_span mine = sparse_part(plan, parts, team->me);
    if (sparse_length(mine))
        sparse_multicast(plan, team, NULL, sparse_plus(own, mine.from), sparse_length(mine));
    sparse_copy(plan, sparse_plus(place, mine.from), sparse_plus(own, mine.from),
                sparse_length(mine));
    /* All read in one order, since a publication may have to wait for all of its readers. */
    for (int member = 0; member < team->size; member++)
        if (member != team->me)
            receive_row(plan, team, member, row(parts, member, 1), place);
    sparse_arrive(plan);
}

/* The next message of a row: at most a segment. */
static struct sparse_span next_message(const struct sparse_plan *plan, struct sparse_runs *runs)
{
    if (!sparse_length(runs->run))
        sparse_next_run(plan, runs);
    struct sparse_span message = sparse_window(runs->run, 0, plan->segment);
    runs->run.from = message.to;
    return message;
}

/* Both directions go on in step, so that neither end ever waits for a message far ahead. */
static void swap_rows(struct sparse_plan *plan, const struct sparse_team *team, struct phase phase,
                      const struct sparse_parts *parts, struct sparse_ref place, int full)
{
    struct sparse_runs in = row(parts, phase.received, team->me == full ? 0 : phase.count);
    struct sparse_runs out = row(parts, phase.sent, phase.to == full ? 0 : phase.count);
    for (;;) {
        struct sparse_span received = next_message(plan, &in), sent = next_message(plan, &out);
        if (!sparse_length(received) && !sparse_length(sent))
            break;
        if (sparse_length(received))
            sparse_receive(plan, team, phase.from, sparse_plus(place, received.from),
                           sparse_length(received));
        if (sparse_length(sent))
            sparse_send(plan, team, phase.to, sparse_plus(place, sent.from), sparse_length(sent));
        sparse_pace(plan);
    }
    sparse_arrive(plan);
}

void sparse_share_parts(struct sparse_plan *plan, const struct sparse_team *team,
                        enum sparse_algorithm algorithm, const struct sparse_parts *parts,
                        struct sparse_ref own, struct sparse_ref place, int full)
{
    if (algorithm == SPARSE_DIRECT) {
        share_directly(plan, team, parts, own, place);
        return;
    }
    for (int index = 0; index < phase_count(team, algorithm); index++)
        swap_rows(plan, team, phase_of(team, algorithm, index), parts, place, full);
}

static void reduce_directly(struct sparse_plan *plan, const struct sparse_team *team,
                            const struct sparse_parts *parts, struct sparse_ref operand,
                            struct sparse_ref result)
{
    for (int step = 1; step < team->size; step++) {
        int member = sparse_around(team->me, step, team->size);
        send_row(plan, team, member, row(parts, member, 1), operand);
    }
    struct sparse_span mine = sparse_part(plan, parts, team->me);
    if (sparse_length(mine))
        sparse_reduce_all(plan, team, sparse_plus(operand, mine.from),
                          sparse_plus(result, mine.from), sparse_length(mine),
                          !plan->problem.commutative || plan->problem.fixed_order);
}

void sparse_reduce_parts(struct sparse_plan *plan, const struct sparse_team *team,
                         enum sparse_algorithm algorithm, const struct sparse_parts *parts,
                         struct sparse_ref operand, struct sparse_ref result)
{
    if (algorithm == SPARSE_DIRECT) {
        reduce_directly(plan, team, parts, operand, result);
        return;
    }
    int phases = phase_count(team, algorithm);
    for (int index = phases; index-- > 0;) {
        struct phase phase = phase_of(team, algorithm, index);
        bool first = index == phases - 1;
        /* A ring meets each part once; halving meets them all in its first phase. */
        struct sparse_ref own = first || algorithm == SPARSE_RING ? operand : result;
        struct sparse_runs runs = row(parts, phase.sent, phase.count);
        while (sparse_next_run(plan, &runs))
            sparse_receive_reduce(plan, team, phase.to, sparse_plus(result, runs.run.from),
                                  sparse_plus(own, runs.run.from), false, sparse_length(runs.run));
        send_row(plan, team, phase.from, row(parts, phase.received, phase.count),
                 first ? operand : result);
        if (first && algorithm != SPARSE_RING) {
            runs = row(parts, sparse_around(phase.sent, phase.count, team->size),
                       team->size - 2 * phase.count);
            while (sparse_next_run(plan, &runs))
                sparse_copy(plan, sparse_plus(result, runs.run.from),
                            sparse_plus(operand, runs.run.from), sparse_length(runs.run));
        }
        sparse_arrive(plan);
    }
}
