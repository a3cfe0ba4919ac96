/* Prints every setup that the tuner would try first, on 3 nodes of 12 ranks. */
#include "tools/tuner/candidates.h"

#include <stdlib.h>

enum { NODES = 3, RANKS = 36 };

static void print_candidates(const struct sparse_tuning *tuning, const struct sparse_case *tuned,
                             enum sparse_level level)
{
    for (int variation = 0; variation <= SPARSE_VARY_FANIN; variation++) {
        struct sparse_candidates list;
        char text[SPARSE_SETUP_TEXT];
        sparse_list_candidates(&list, tuning, tuned, level, variation);
        for (int i = 1; i < list.count; i++)
            if (sparse_setup_text(&list.setups[i], tuned->collective, NULL, text))
                puts(text);
    }
}

int main(void)
{
    static struct sparse_tuning tuning = {
        .shape_count = 1, .overlay = SPARSE_SPREAD, .rivals = {"xhc"}};
    uint32_t ids[RANKS];
    for (int rank = 0; rank < RANKS; rank++)
        ids[rank] = rank * NODES / RANKS;
    if (!sparse_layout_build(&tuning.shapes[0], ids, RANKS, NODES))
        return EXIT_FAILURE;
    for (int collective = 0; collective < SPARSE_DENSE_COLLECTIVES; collective++)
        sparse_tuning_add(&tuning, collective);
    SPARSE_FOR_CASES (tuned, &tuning)
        for (int level = 0; level < SPARSE_LEVELS; level++)
            print_candidates(&tuning, tuned, level);
    sparse_layout_free(&tuning.shapes[0]);
    return EXIT_SUCCESS;
}
