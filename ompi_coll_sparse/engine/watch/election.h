/* Picks the few ranks that tell the user of a stall, however many notice it.
 *
 * Each stalled rank proposes what it has found. Every process keeps the best few findings, and
 * passes them to its nearby ranks whenever they change, so they reach all who are inside MPI. A
 * finding expires unless its finder renews it.
 */
#ifndef SPARSE_ELECTION_H
#define SPARSE_ELECTION_H

#include <stdbool.h>
#include <stdint.h>

/* What a rank that is waited for is doing; the likelier causes first. */
enum sparse_blame { SPARSE_ABSENT, SPARSE_WAITS_ELSEWHERE, SPARSE_WAITS_HERE };

struct sparse_finding {
    bool fatal; /* stall_abort has passed */
    bool said;
    enum sparse_blame blame;
    int culprit, finder; /* processes */
    uint64_t call;       /* tells apart the calls that one culprit holds up */
    int64_t span, age;   /* nanoseconds until it expires, and those that have passed */
};

enum { SPARSE_MOST_SAID = 4 };

void sparse_propose(const struct sparse_finding *findings, int count);

/* The finding's place among those of the likeliest cause, from 0 to SPARSE_MOST_SAID; or -1. */
int sparse_place_in_election(const struct sparse_finding *finding);

/* For control messages of this kind. */
void sparse_take_findings(int process, const void *message);

#endif
