/* Open MPI hands requests and new communicators from the thread that made progress to the one that
 * waits. ThreadSanitizer sees at most our half of that, so it is told the outcome. */
#ifndef SPARSE_SANITIZER_H
#define SPARSE_SANITIZER_H

#include "compat/compat.h"

#ifdef __SANITIZE_THREAD__
#include <sanitizer/tsan_interface.h>
void AnnotateIgnoreWritesBegin(const char *file, int line);
void AnnotateIgnoreWritesEnd(const char *file, int line);
#define SPARSE_TELL_SANITIZER(call) call
#else
#define SPARSE_TELL_SANITIZER(call) (void)object
#endif

static inline void sparse_handed_over(void *object)
{
    SPARSE_TELL_SANITIZER(__tsan_release(object));
}

static inline void sparse_taken_over(void *object)
{
    SPARSE_TELL_SANITIZER(__tsan_acquire(object));
}

static inline void sparse_complete(ompi_request_t *object)
{
    sparse_handed_over(object);
    SPARSE_TELL_SANITIZER(AnnotateIgnoreWritesBegin(__FILE__, __LINE__));
    ompi_request_complete(object, true);
    SPARSE_TELL_SANITIZER(AnnotateIgnoreWritesEnd(__FILE__, __LINE__));
}

#endif
