/* Stands in for a header that Open MPI 5.0 and 6.0 include and do not install. Their locks and
 * condition variables are plain POSIX ones. */
#ifndef SPARSE_THREADS_PTHREADS_MUTEX_H
#define SPARSE_THREADS_PTHREADS_MUTEX_H

#include "opal/class/opal_object.h"
#include "opal/constants.h"

#include <errno.h>
#include <pthread.h>

typedef pthread_mutex_t opal_thread_internal_mutex_t;
typedef pthread_cond_t opal_thread_internal_cond_t;

#define opal_thread_internal_mutex_lock pthread_mutex_lock
#define opal_thread_internal_mutex_unlock pthread_mutex_unlock
#define opal_thread_internal_mutex_trylock(mutex) (pthread_mutex_trylock(mutex) != 0)
#define opal_thread_internal_mutex_destroy pthread_mutex_destroy
#define opal_thread_internal_cond_signal pthread_cond_signal
#define opal_thread_internal_cond_destroy pthread_cond_destroy

/* For ompi_request_wait_completion, which asks for no recursive lock. */
#define opal_thread_internal_mutex_init(mutex, recursive) pthread_mutex_init(mutex, NULL)
#define opal_thread_internal_cond_init(condition) pthread_cond_init(condition, NULL)

#endif
