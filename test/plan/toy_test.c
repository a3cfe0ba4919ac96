/* Plays a bcast by the algorithm in toy.c, which rules name like any other. */
#include "../unit/scenario.h"

extern int toy_calls[SPARSE_LEVELS];

static void try_rules(const char *rules, bool inside, bool between)
{
    static const uint32_t ids[] = {0, 0, 0, 1, 2, 2, 3, 3, 3, 3};
    struct sparse_layout layout;
    sparse_layout_build(&layout, ids, sizeof ids / sizeof *ids, 4);
    toy_calls[SPARSE_INTRA_NODE] = toy_calls[SPARSE_INTER_NODE] = 0;
    struct scenario s = {SPARSE_BCAST,
                         &layout,
                         .rules = rules,
                         .root = 5,
                         .unit = 1,
                         .elements = 300000,
                         .max_scratch = 64 << 20,
                         .shared_memory = true};
    bool right = perform(&s).rules_applied && (toy_calls[SPARSE_INTRA_NODE] > 0) == inside &&
                 (toy_calls[SPARSE_INTER_NODE] > 0) == between;
    printf("%s %s\n", right ? "ok" : "not ok", rules);
    sparse_layout_free(&layout);
}

int main(void)
{
    try_rules("bcast intra_node * * shm pattern=toy; bcast inter_node * * tree", true, false);
    try_rules("bcast inter_node * * toy", false, true);
    try_rules("bcast intra_node * * p2p pattern=toy; bcast inter_node * * toy", true, true);
    return 0;
}
