/* Stands in for a header that Open MPI 5.0 and 6.0 include and do not install. */
#ifndef SPARSE_THREADS_PTHREADS_THREADS_H
#define SPARSE_THREADS_PTHREADS_THREADS_H

#include <pthread.h>
#include <sched.h>

static inline void opal_thread_yield(void)
{
    sched_yield();
}

#endif
