/* Agreeing on a channel: engine/shm/attach.c and spares.c. Three ranks attach one lane after
 * another. A rank may lack memory, fail to connect, keep an older spare than the others, or leave a
 * cell unread. All must get the same empty channel or none, and all must finish. */

#define COMMON_VOTE 1    /* after_vote */
#define SAME_REGION 2    /* sparse_channel_can_resume */
#define NOTHING_UNREAD 3 /* sparse_channel_can_resume */
#define ANY_SPARE 4      /* after_exchange looks at every member's offer, not at its own */

#include "fault.pml"

#define RANKS 3
#define LANES 3

/* A region has the number of the lane that it was made for. */
#define NONE 0
#define NEW (LANES + 1)
#define IS_SPARE(offer) ((offer) != NONE && (offer) != NEW)
#define EXCHANGE 0
#define VOTE 1

bool departed[LANES + 1], unread[LANES + 1]; /* by region */
byte outcome[LANES + 1];                     /* by lane: 0, or 1 + the region that some rank got */

/* A rank is at most one service collective ahead of another. */
byte started[RANKS], kinds[2 * RANKS], records[2 * RANKS];
#define AT(rank) (2 * (rank) + started[me] % 2)
#define RECORD(rank) records[AT(rank)]

inline gather(kind, record)
{
    d_step { started[me]++; kinds[AT(me)] = kind; RECORD(me) = record }
    started[0] >= started[me] && started[1] >= started[me] && started[2] >= started[me];
    assert(kinds[AT(0)] == kind && kinds[AT(1)] == kind && kinds[AT(2)] == kind)
}

inline offer_new()
{
    if :: channel = NEW :: me == 0 -> channel = NONE fi
}

#define ANY_IS_SPARE (IS_SPARE(RECORD(0)) || IS_SPARE(RECORD(1)) || IS_SPARE(RECORD(2)))
#define ALL_ARE_SPARES (IS_SPARE(RECORD(0)) && IS_SPARE(RECORD(1)) && IS_SPARE(RECORD(2)))
#define ALL_ARE_SAME (RECORD(0) == RECORD(1) && RECORD(1) == RECORD(2) || fault == SAME_REGION)
#define CAN_RESUME (ALL_ARE_SPARES && ALL_ARE_SAME && (!unread[RECORD(0)] || fault == NOTHING_UNREAD))
#define MUST_VOTE (fault == ANY_SPARE -> !IS_SPARE(channel) : !ANY_IS_SPARE)

inline vote()
{
    if
    :: connected = RECORD(0) != NONE && RECORD(1) != NONE && RECORD(2) != NONE
    :: me == 1 -> connected = false
    fi;
    gather(VOTE, connected);
    connected = (fault == COMMON_VOTE -> connected : RECORD(0) && RECORD(1) && RECORD(2));
    channel = (connected -> lane : NONE);
    connected = false
}

inline attach()
{
    if
    :: spare != NONE -> channel = spare; spare = NONE
    :: spare == NONE || lane == 2 -> offer_new() /* the spare is for other processes */
    fi;
    do
    :: gather(EXCHANGE, channel);
       if
       :: MUST_VOTE -> vote(); break
       :: !MUST_VOTE && CAN_RESUME -> break
       :: !MUST_VOTE && !CAN_RESUME && IS_SPARE(channel) -> departed[channel] = true; offer_new()
       :: else
       fi
    od
}

/* With room for one spare. */
inline detach()
{
    if
    :: channel != NONE -> departed[spare] = spare != NONE; spare = channel
    :: channel != NONE && spare != NONE -> departed[channel] = true
    :: else
    fi;
    channel = NONE
}

proctype attaching(byte me)
{
    byte lane, channel, spare;
    bool connected;
    for (lane : 1 .. LANES) {
        atomic {
            attach();
            if
            :: outcome[lane] == 0 ->
                assert(!departed[channel] && !unread[channel]);
                outcome[lane] = 1 + channel
            :: else -> assert(outcome[lane] == 1 + channel)
            fi;
            /* In the code, descriptors carry `unread`. Here all must look before it changes. */
            gather(VOTE, 0);
            if :: me == 0 && channel != NONE -> unread[channel] = true :: true fi;
            detach()
        }
    }
}

init
{
    atomic { READ_FAULT; run attaching(0); run attaching(1); run attaching(2) }
}
