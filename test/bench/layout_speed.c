/* Times the grouping of ranks by node, for four orders of the input and two sizes of the job. */
#include "topology/layout.h"

#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum { PER_NODE = 128, LARGE = 1 << 20, REPEATS = 9 };
enum order { SORTED, REVERSED, ROUND_ROBIN, RANDOM, ORDERS };

static void arrange(uint32_t *ids, int ranks, int nodes, enum order order)
{
    unsigned seed = 1;
    for (int rank = 0; rank < ranks; rank++) {
        ids[rank] = order == ROUND_ROBIN ? rank % nodes
                                         : (order == REVERSED ? ranks - 1 - rank : rank) / PER_NODE;
        int other = order == RANDOM ? rand_r(&seed) % (rank + 1) : rank;
        uint32_t id = ids[rank];
        ids[rank] = ids[other];
        ids[other] = id;
    }
}

static double milliseconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec * 1e3 + (double)now.tv_nsec / 1e6;
}

static int ascending(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static void measure(uint32_t *ids, int ranks, enum order order)
{
    static const char *const names[ORDERS] = {"sorted", "reversed", "round-robin", "random"};
    int nodes = (ranks + PER_NODE - 1) / PER_NODE;
    double times[REPEATS], bytes = 0;
    arrange(ids, ranks, nodes, order);
    for (int i = 0; i < REPEATS; i++) {
        struct sparse_layout layout;
        times[i] = -milliseconds();
        if (!sparse_layout_build(&layout, ids, ranks, nodes))
            exit(EXIT_FAILURE);
        times[i] += milliseconds();
        bytes = (double)sparse_layout_memory(&layout);
        sparse_layout_free(&layout);
    }
    qsort(times, REPEATS, sizeof *times, ascending);
    printf("%-12s %8d ranks %7.2f ms %5.2f bytes a rank\n", names[order], ranks, times[REPEATS / 2],
           bytes / ranks);
}

int main(void)
{
    static uint32_t ids[LARGE];
    for (enum order order = SORTED; order < ORDERS; order++) {
        measure(ids, LARGE / 10, order);
        measure(ids, LARGE, order);
    }
    return 0;
}
