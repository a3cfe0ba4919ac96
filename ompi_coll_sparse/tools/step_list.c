#include "tools/step_list.h"

#include <inttypes.h>
#include <stdlib.h>

/* A plan beyond the first two is shown for one segment, and a list beyond the third is shortened.
 */
enum { MOST_SEGMENTS = 1024, MOST_STEPS = 1000000, MOST_LINES = 120, SHORTEST_RUN = 4 };

struct listing {
    const struct sparse_layout *layout;
    const struct sparse_plan *plan;
    int node;
    uint64_t tickets; /* before the present step, in the first turn of its loop */
};

static void print_place(const char *preposition, struct sparse_ref ref, size_t bytes)
{
    if (!bytes)
        return;
    printf(" %s ", preposition);
    if (ref.space == SPARSE_ADDRESS)
        printf("a header");
    else if (ref.space == SPARSE_KEPT)
        printf("kept[%lld]", (long long)ref.offset);
    else if (ref.space >= SPARSE_BANK)
        printf("scratch%d[%lld]", ref.space - SPARSE_BANK, (long long)ref.offset);
    else
        printf("%s[%lld]", ref.space == SPARSE_INPUT ? "input" : "output", (long long)ref.offset);
}

static bool is_transfer(const struct sparse_step *step)
{
    return step->kind == SPARSE_SEND || step->kind == SPARSE_RECEIVE;
}

static uint32_t peer_count(const struct sparse_step *step)
{
    return step->kind == SPARSE_PUBLISH ? step->count
                                        : is_transfer(step) || sparse_step_reads(step);
}

static int peer_rank(const struct listing *listing, const struct sparse_step *step, uint32_t index)
{
    if (is_transfer(step))
        return step->peer;
    return sparse_rank_on(listing->layout, listing->node,
                          sparse_step_reads(step) ? step->peer
                                                  : sparse_reader(listing->plan, step, index));
}

static void print_transfer(const struct listing *listing, const struct sparse_step *step)
{
    bool sends = step->kind == SPARSE_SEND;
    printf("%s %zu bytes %s rank %d (node %d)", sends ? "send   " : "receive", step->bytes,
           sends ? "to" : "from", step->peer, sparse_node_of_rank(listing->layout, step->peer));
    print_place(sends ? "from" : "into", sends ? step->source : step->target, step->bytes);
    printf(", as #%" PRIu64, listing->tickets);
}

static void print_publication(const struct listing *listing, const struct sparse_step *step)
{
    printf("publish %zu bytes to rank%s", step->bytes, step->count > 1 ? "s" : "");
    for (uint32_t i = 0, last; i < step->count; i = last + 1) {
        int rank = peer_rank(listing, step, i);
        for (last = i; last + 1 < step->count &&
                       peer_rank(listing, step, last + 1) == rank + (int)(last + 1 - i);)
            last++;
        printf("%s %d", i ? "," : "", rank);
        if (last > i)
            printf("-%d", peer_rank(listing, step, last));
    }
    print_place("from", step->source, step->bytes);
}

static void print_step(const struct listing *listing, const struct sparse_step *step)
{
    size_t number = step - listing->plan->steps + 1;
    printf("%4zu  ", number);
    switch ((enum sparse_step_kind)step->kind) {
    case SPARSE_SEND:
    case SPARSE_RECEIVE:
        print_transfer(listing, step);
        break;
    case SPARSE_WAIT:
        printf("wait    for #%" PRIu64, listing->tickets - step->first);
        if (step->count > 1)
            printf(" to #%" PRIu64, listing->tickets - step->first + step->count - 1);
        break;
    case SPARSE_PUBLISH:
        print_publication(listing, step);
        break;
    case SPARSE_READ:
    case SPARSE_READ_COMBINE:
        printf("read    %zu bytes from rank %d", step->bytes, peer_rank(listing, step, 0));
        if (step->kind == SPARSE_READ_COMBINE)
            print_place("and reduce with", step->other, step->bytes);
        print_place("into", step->target, step->bytes);
        break;
    case SPARSE_COPY:
    case SPARSE_COMBINE:
        printf("%s %zu bytes", step->kind == SPARSE_COPY ? "copy   " : "reduce ", step->bytes);
        print_place("from", step->source, step->bytes);
        if (step->kind == SPARSE_COMBINE)
            print_place("with", step->other, step->bytes);
        print_place("into", step->target, step->bytes);
        if (step->kind == SPARSE_COPY && step->count > 1)
            printf(", %u times at strides of %lld and %u", step->count,
                   (long long)step->other.offset, step->first);
        break;
    case SPARSE_DRAIN:
        printf("wait    for what is published to leave");
        break;
    case SPARSE_RESERVE:
        printf("reserve %zu bytes as ", step->bytes);
        if (step->target.space == SPARSE_KEPT)
            printf("kept");
        else
            printf("scratch%d", step->target.space - SPARSE_BANK);
        break;
    case SPARSE_CALL:
        printf("call    %s in the component of the %s level",
               sparse_collectives[step->delegation->collective].name,
               sparse_level_names[step->delegation->level]);
        break;
    case SPARSE_MORE:
        printf("plan    the next steps, from what has arrived");
        break;
    case SPARSE_REPEAT:
        printf("repeat  steps %zu to %zu, %u more time%s", number - step->first, number - 1,
               step->count, step->count > 1 ? "s" : "");
        break;
    case SPARSE_END:
        printf("end     once all transfers are done");
        break;
    }
    putchar('\n');
}

/* Counts the step's ticket, or those of a loop's further turns. */
static void pass(struct listing *listing, const struct sparse_step *step)
{
    listing->tickets += is_transfer(step);
    for (uint32_t i = 1; step->kind == SPARSE_REPEAT && i <= step->first; i++)
        listing->tickets += is_transfer(step - i) ? step->count : 0;
}

/* Parts of a vector differ by an element. */
static bool is_about(size_t a, size_t b)
{
    return sparse_max(a, b) - sparse_min(a, b) <= sparse_min(a, b) / 16;
}

/* How many steps from this one on only repeat the kinds and sizes of the `period` before them. */
static size_t echo_length(const struct sparse_plan *plan, size_t first, size_t period)
{
    size_t end = first;
    while (first >= period && end < plan->step_count &&
           plan->steps[end].kind == plan->steps[end - period].kind &&
           is_about(plan->steps[end].bytes, plan->steps[end - period].bytes))
        end++;
    return (end - first) / period * period;
}

/* Prints a line in place of the steps from `first` on that say nothing new. Returns their number.
 */
static size_t shorten(const struct sparse_plan *plan, size_t first, size_t lines, size_t in_a_row)
{
    size_t left = plan->step_count - 1 - first;
    if (lines >= MOST_LINES && left >= SHORTEST_RUN) {
        printf("      ... %zu more steps, which --all-steps shows\n", left);
        return left;
    }
    for (size_t period = 1; period <= sparse_min(in_a_row, SHORTEST_RUN); period++) {
        size_t length = echo_length(plan, first, period);
        if (length < SHORTEST_RUN * period)
            continue;
        if (period == 1)
            printf("      ... %zu more like it\n", length);
        else
            printf("      ... %zu more times like the last %zu\n", length / period, period);
        return length;
    }
    return 0;
}

static void print_list(struct listing *listing, bool all)
{
    const struct sparse_plan *plan = listing->plan;
    for (size_t i = 0, lines = 0, in_a_row = 0; i < plan->step_count; lines++) {
        size_t skipped = all ? 0 : shorten(plan, i, lines, in_a_row);
        if (!skipped)
            print_step(listing, &plan->steps[i]);
        in_a_row = skipped ? 0 : in_a_row + 1;
        for (size_t end = i + sparse_max(skipped, 1); i < end; i++)
            pass(listing, &plan->steps[i]);
    }
}

static void print_total(const struct listing *listing, enum sparse_step_kind kind, const char *verb,
                        const char *preposition)
{
    bool *met = sparse_tool_zeroed(listing->layout->ranks, sizeof *met);
    uint64_t count = 0, bytes = 0, peers = 0;
    for (struct sparse_walk walk = sparse_walk(listing->plan); sparse_walk_back(&walk);) {
        if ((sparse_step_reads(walk.step) ? SPARSE_READ : walk.step->kind) != kind)
            continue;
        count += walk.times;
        bytes += walk.times * walk.step->bytes;
        for (uint32_t i = 0; i < peer_count(walk.step); i++) {
            peers += !met[peer_rank(listing, walk.step, i)];
            met[peer_rank(listing, walk.step, i)] = true;
        }
    }
    if (count)
        printf("  %-9s %" PRIu64 " piece%s of %" PRIu64 " bytes on average, %s %" PRIu64
               " rank%s\n",
               verb, count, count > 1 ? "s" : "", bytes / count, preposition, peers,
               peers > 1 ? "s" : "");
    free(met);
}

void sparse_print_steps(const struct sparse_query *query, int rank, bool all)
{
    struct sparse_plan plan = {0};
    struct listing listing = {&query->layout, &plan, sparse_node_of_rank(&query->layout, rank), 0};
    sparse_query_plan(query, rank, 1, &plan);
    bool whole = plan.segments <= 1 ||
                 (plan.segments <= MOST_SEGMENTS && plan.segments * plan.step_count <= MOST_STEPS);
    if (whole && plan.segments > 1)
        sparse_query_plan(query, rank, 0, &plan);
    printf("\nsteps of rank %d (node %d)", rank, listing.node);
    if (plan.segments > 1)
        printf(", for %s%zu segments", whole ? "" : "the first of ", plan.segments);
    putchar('\n');
    print_list(&listing, all);
    printf("\ntotals of %s\n", whole && plan.whole ? "the call" : "these steps");
    print_total(&listing, SPARSE_SEND, "sends", "to");
    print_total(&listing, SPARSE_RECEIVE, "receives", "from");
    print_total(&listing, SPARSE_PUBLISH, "publishes", "to");
    print_total(&listing, SPARSE_READ, "reads", "from");
    sparse_query_free_plan(&plan);
}
