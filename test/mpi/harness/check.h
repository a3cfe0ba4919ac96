/* Failing loudly, and the seeded numbers from which all test data comes. */
#ifndef HARNESS_CHECK_H
#define HARNESS_CHECK_H

#include <mpi.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define LENGTH(array) ((int)(sizeof(array) / sizeof((array)[0])))
#define PRINTS(position) __attribute__((format(printf, position, (position) + 1)))
#define REQUIRE(condition, ...) ((condition) ? (void)0 : fail(__VA_ARGS__))

/* Prints the message and the context, and ends the job. */
_Noreturn void fail(const char *format, ...) PRINTS(1);
/* What this thread is doing, for the report of a failure, a crash or a time-out. */
void set_context(const char *format, ...) PRINTS(1);
/* Call after MPI_Init, whose signal handlers it wraps. */
void report_context_on_signals(void);

/* Zeroed, and never NULL. */
void *allocate(size_t count, size_t size);
void pause_for(int milliseconds);
int rank_in(MPI_Comm comm);
int size_of(MPI_Comm comm);
/* The index of `name` among `count` names. */
int find_name(const char *name, const char *const *names, int count);

/* The finaliser of SplitMix64. */
static inline uint64_t mix(uint64_t seed, uint64_t value)
{
    uint64_t bits = seed + (value + 1) * UINT64_C(0x9e3779b97f4a7c15);
    bits = (bits ^ (bits >> 30)) * UINT64_C(0xbf58476d1ce4e5b9);
    bits = (bits ^ (bits >> 27)) * UINT64_C(0x94d049bb133111eb);
    return bits ^ (bits >> 31);
}

/* Advances `dice`, and returns a number below `sides`. */
static inline int roll(uint64_t *dice, int sides)
{
    *dice = mix(*dice, 0);
    return (int)(*dice % (uint64_t)sides);
}

static inline bool one_in(uint64_t *dice, int sides)
{
    return roll(dice, sides) == 0;
}

/* Fills `order` with a permutation of 0 to count - 1. */
void shuffle(uint64_t *dice, int *order, int count);

#endif
