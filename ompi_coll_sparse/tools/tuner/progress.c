#include "tools/tuner/progress.h"

#include "tools/tuner/bench.h"

#include <math.h>
#include <mpi.h>

enum { BAR_COLUMNS = 24 };

void sparse_show_progress(const struct sparse_tuning *tuning, const char *activity)
{
    int rank;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    if (rank != 0)
        return;
    double share = activity ? fmin(sparse_bench_elapsed() / tuning->seconds, 1) : 1;
    int left = (int)ceil((1 - share) * tuning->seconds);
    char bar[BAR_COLUMNS + 1] = "";
    for (int i = 0; i < BAR_COLUMNS; i++)
        bar[i] = i < share * BAR_COLUMNS ? '#' : '.';
    fprintf(stderr, "\r[%s] %3.0f%%  %d:%02d left  %-20s%s", bar, 100 * share, left / 60, left % 60,
            activity ? activity : "done", activity ? "" : "\n");
}
