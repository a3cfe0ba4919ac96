#include "check.h"

#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

static const int fatal_signals[] = {SIGALRM, SIGTERM, SIGSEGV, SIGBUS, SIGABRT, SIGFPE};
static struct sigaction previous_actions[LENGTH(fatal_signals)];
static _Thread_local char context[4096];
static int world_rank = -1;

void fail(const char *format, ...)
{
    char message[1024];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    fprintf(stderr, "FAILED: %s\n%s", message, context);
    _exit(1);
}

void set_context(const char *format, ...)
{
    char text[sizeof context - 64];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    snprintf(context, sizeof context, "world rank %d was in: %s\n", world_rank, text);
}

static void report_context(int number)
{
    if (write(STDERR_FILENO, context, strlen(context)) < 0)
        _exit(1);
    for (int i = 0; i < LENGTH(fatal_signals); i++)
        sigaction(fatal_signals[i], &previous_actions[i], NULL);
    /* A faulting instruction runs again by itself, and so keeps its stack trace. */
    if (number != SIGSEGV && number != SIGBUS)
        raise(number);
}

void report_context_on_signals(void)
{
    const struct sigaction action = {.sa_handler = report_context};
    world_rank = rank_in(MPI_COMM_WORLD);
    for (int i = 0; i < LENGTH(fatal_signals); i++)
        sigaction(fatal_signals[i], &action, &previous_actions[i]);
}

void *allocate(size_t count, size_t size)
{
    void *memory = calloc(count ? count : 1, size);
    REQUIRE(memory, "no memory for %zu items of %zu bytes", count, size);
    return memory;
}

void pause_for(int milliseconds)
{
    const struct timespec time = {milliseconds / 1000, milliseconds % 1000 * 1000000L};
    nanosleep(&time, NULL);
}

int rank_in(MPI_Comm comm)
{
    int rank;
    MPI_Comm_rank(comm, &rank);
    return rank;
}

int size_of(MPI_Comm comm)
{
    int size;
    MPI_Comm_size(comm, &size);
    return size;
}

int find_name(const char *name, const char *const *names, int count)
{
    for (int i = 0; i < count; i++)
        if (strcmp(name, names[i]) == 0)
            return i;
    fail("unknown name \"%s\"", name);
}

void shuffle(uint64_t *dice, int *order, int count)
{
    for (int i = 0; i < count; i++) {
        int other = roll(dice, i + 1);
        order[i] = other == i ? i : order[other];
        order[other] = i;
    }
}
