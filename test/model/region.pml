/* Giving a region back: engine/shm/region.c. A writer publishes to two readers, and each member
 * frees the channel as soon as its own part is done. No memory may be discarded that a member still
 * needs, and in the end all of it must be. */

#define DEPARTURE_RELEASE 1 /* depart */
#define DEPARTURE_ACQUIRE 2 /* depart */
#define LAST_MEMBER 3       /* only the last to depart discards the region */
#define FREE_CLAIMS 4       /* the writer discards its slots only if they have been read */
#define CLAIM_ACQUIRE 5     /* sparse_channel_free_claim */

#define WRITER 2
#define RINGS 0
#define SLOTS 1
#define COUNT(reader) (reader)
#define STAMP 2
#define DEPARTED 3

#define RANKS 3
#define PLAINS 2
#define ATOMICS 4
#include "memory.pml"

bool discarded[PLAINS];

inline use(plain)
{
    assert(!discarded[plain]);
    read(plain, WRITER)
}

inline discard(plain)
{
    write(plain);
    discarded[plain] = true
}

inline depart()
{
    increment(DEPARTED, seen, fault != DEPARTURE_ACQUIRE, fault != DEPARTURE_RELEASE);
    if
    :: seen >= RANKS - (fault == LAST_MEMBER) -> discard(RINGS); discard(SLOTS)
    :: else
    fi
}

proctype writing()
{
    byte me = WRITER, seen, other;
    write(RINGS);
    write(SLOTS);
    store(STAMP, 1, true);
    load(COUNT(0), seen, fault != CLAIM_ACQUIRE, -1);
    load(COUNT(1), other, fault != CLAIM_ACQUIRE, -1);
    if
    :: seen && other || fault == FREE_CLAIMS -> discard(SLOTS)
    :: else
    fi;
    depart()
}

proctype reading(byte me)
{
    byte seen;
    load(STAMP, seen, true, 0);
    use(SLOTS);
    store(COUNT(me), 1, true);
    use(RINGS); /* the writer's doorbell */
    depart()
}

init
{
    atomic { READ_FAULT; run reading(0); run reading(1); run writing() }
    _nr_pr == 1;
    assert(discarded[RINGS] && discarded[SLOTS])
}
