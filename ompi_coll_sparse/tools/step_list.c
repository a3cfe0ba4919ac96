#include "tools/step_list.h"

static void print_place(const char *preposition, struct sparse_ref ref, size_t bytes)
{
    if (!bytes)
        return;
    printf(" %s ", preposition);
    if (ref.space == SPARSE_ADDRESS)
        printf("a relay buffer");
    else if (ref.space >= SPARSE_BANK)
        printf("scratch%d[%lld]", ref.space - SPARSE_BANK, (long long)ref.offset);
    else
        printf("%s[%lld]", ref.space == SPARSE_INPUT ? "input" : "output", (long long)ref.offset);
}

static void print_transfer(const struct sparse_layout *layout, const struct sparse_step *step)
{
    bool sends = step->kind == SPARSE_SEND;
    printf("%s %zu bytes %s rank %d (node %d)", sends ? "send   " : "receive", step->bytes,
           sends ? "to" : "from", step->peer, sparse_node_of_rank(layout, step->peer));
    print_place(sends ? "from" : "into", sends ? step->source : step->target, step->bytes);
    printf(", as #%u", step->first);
}

static void print_publication(const struct sparse_plan *plan, const struct sparse_step *step)
{
    printf("publish %zu bytes to rank%s", step->bytes, step->count > 1 ? "s" : "");
    for (uint32_t i = 0; i < step->count; i++)
        printf("%s %d", i ? "," : "", sparse_reader_rank(plan, step, i));
    print_place("from", step->source, step->bytes);
}

static void print_step(const struct sparse_query *query, const struct sparse_plan *plan,
                       const struct sparse_step *step)
{
    switch ((enum sparse_step_kind)step->kind) {
    case SPARSE_SEND:
    case SPARSE_RECEIVE:
        print_transfer(&query->layout, step);
        break;
    case SPARSE_WAIT:
        printf("wait    for #%u", step->first);
        if (step->count > 1)
            printf(" to #%u", step->first + step->count - 1);
        break;
    case SPARSE_PUBLISH:
        print_publication(plan, step);
        break;
    case SPARSE_READ:
    case SPARSE_READ_COMBINE:
        printf("read    %zu bytes from rank %d", step->bytes,
               sparse_rank_in_node(plan, step->peer));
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
        break;
    case SPARSE_DRAIN:
        printf("wait    for what is published to leave");
        break;
    case SPARSE_RESERVE:
        printf("reserve %zu bytes as scratch%d", step->bytes, step->target.space - SPARSE_BANK);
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
        printf("repeat  the last %u steps %u more times", step->first, step->count);
        break;
    case SPARSE_END:
        printf("end     once all transfers are done");
        break;
    }
}

void sparse_print_steps(const struct sparse_query *query, int rank)
{
    int node = sparse_node_of_rank(&query->layout, rank);
    struct sparse_plan plan = {0};
    sparse_query_plan(query, rank, &plan);
    printf("\nsteps of rank %d (node %d)\n", rank, node);
    for (size_t i = 0; i < plan.step_count; i++) {
        printf("%4zu  ", i + 1);
        print_step(query, &plan, &plan.steps[i]);
        putchar('\n');
    }
    sparse_plan_free(&plan);
}
