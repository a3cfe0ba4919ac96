/* Four threads make random calls, each on duplicates of its own. */
#include "harness/draw.h"
#include "harness/scenario.h"

#include <pthread.h>

enum { THREADS = 4, LIVES = 3, BATCHES = 25 };

static MPI_Comm parents[THREADS];

static void *work(void *argument)
{
    MPI_Comm *parent = argument;
    const struct limits limits = {.max_bytes = 200000};
    uint64_t seed = parent - parents;
    for (int life = 0; life < LIVES; life++) {
        MPI_Comm comm = duplicate(*parent);
        struct batch batch = {0};
        for (int i = 0; i < BATCHES; i++) {
            batch_draw(&batch, seed += THREADS, &limits, size_of(comm));
            set_context("thread %td%s", parent - parents, batch_text(&batch));
            batch_check(&batch, comm);
        }
        MPI_Comm_free(&comm);
    }
    return NULL;
}

int main(void)
{
    int level;
    pthread_t threads[THREADS];
    MPI_Init_thread(NULL, NULL, MPI_THREAD_MULTIPLE, &level);
    REQUIRE(level == MPI_THREAD_MULTIPLE, "this Open MPI has no MPI_THREAD_MULTIPLE");
    report_context_on_signals();
    for (int i = 0; i < THREADS; i++)
        parents[i] = duplicate(WORLD);
    for (int i = 0; i < THREADS; i++)
        REQUIRE(pthread_create(&threads[i], NULL, work, &parents[i]) == 0, "no thread");
    for (int i = 0; i < THREADS; i++) {
        pthread_join(threads[i], NULL);
        MPI_Comm_free(&parents[i]);
    }
    report_passed("threads");
    return MPI_Finalize();
}
