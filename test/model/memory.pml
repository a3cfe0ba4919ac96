/* C11's memory model, for memory in which every location but a counter has one writer.
 *
 * Compilers and processors may reorder plain and relaxed accesses at will, and a store may reach
 * one rank before another. All that holds is "happens before", which only a release store and an
 * acquire load of it create between ranks. So the model tracks who knows of each access, and:
 *  - a plain access fails unless its rank knows of every earlier one that conflicts with it;
 *  - an atomic load may return the previous value unless its rank knows of the latest.
 *
 * Define RANKS, PLAINS and ATOMICS first. A process has its rank in `me`.
 */

#include "fault.pml"

/* Facts: a rank's last access to a plain location, and the last store to an atomic one. */
#define ACCESS(plain, rank) ((plain) * RANKS + (rank))
#define STORE(atom) (PLAINS * RANKS + (atom))
#define FACTS STORE(ATOMICS)

/* Those who can know a fact: the ranks, and the values that pass it on. */
#define LATEST(atom) (RANKS + 2 * (atom))
#define PREVIOUS(atom) (LATEST(atom) + 1)

int unaware[FACTS]; /* a bit for each who does not know it */
byte latest[ATOMICS], previous[ATOMICS];
hidden byte each;

#define KNOWS(who, fact) (!(unaware[fact] >> (who) & 1))
#define ONLY_I_KNOW(fact) unaware[fact] = ~(1 << me)

/* `to` learns what `from` knows, if the two are `ordered`. */
inline tell(from, to, ordered)
{
    for (each : 0 .. FACTS - 1) {
        unaware[each] = unaware[each] & ~(((ordered) && KNOWS(from, each)) << (to))
    }
}

/* The same, after forgetting everything. */
inline replace(from, to, ordered)
{
    for (each : 0 .. FACTS - 1) {
        unaware[each] = unaware[each] | (unaware[each] != 0) << (to)
    }
    tell(from, to, ordered)
}

inline read(plain, owner)
{
    d_step {
        assert(KNOWS(me, ACCESS(plain, owner)));
        ONLY_I_KNOW(ACCESS(plain, me))
    }
}

inline write(plain)
{
    d_step {
        for (each : 0 .. RANKS - 1) {
            assert(KNOWS(me, ACCESS(plain, each)));
            unaware[ACCESS(plain, each)] = 0 /* whoever knows of the write knows of these */
        }
        ONLY_I_KNOW(ACCESS(plain, me))
    }
}

inline store(atom, value, release)
{
    d_step {
        replace(LATEST(atom), PREVIOUS(atom), true);
        previous[atom] = latest[atom];
        replace(me, LATEST(atom), release);
        latest[atom] = value;
        ONLY_I_KNOW(STORE(atom))
    }
}

/* For a counter that is never loaded. It passes on what all earlier increments released. */
inline increment(atom, result, acquire, release)
{
    d_step {
        tell(LATEST(atom), me, acquire);
        tell(me, LATEST(atom), release);
        latest[atom]++;
        result = latest[atom]
    }
}

/* `old` is a value that the rank would poll past, or -1. Not returning it again loses nothing. */
inline load(atom, result, acquire, old)
{
    if
    :: d_step {
           latest[atom] != old;
           tell(LATEST(atom), me, acquire);
           unaware[STORE(atom)] = unaware[STORE(atom)] & ~(1 << me);
           result = latest[atom]
       }
    :: d_step {
           !KNOWS(me, STORE(atom)) && previous[atom] != old && latest[atom] != old;
           tell(PREVIOUS(atom), me, acquire);
           result = previous[atom]
       }
    fi
}
