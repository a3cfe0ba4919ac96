/* Attaching, detaching, and the reuse of regions: engine/attach.c and region.c. Three ranks make
 * one channel after another, and each frees it when it likes. A rank may lack a region, or fail to
 * map its peers'. All must get the channel or none, no region may be cleared under a reader, no
 * reader may see what an earlier channel left, and all must finish. */

#define GENERATION_RELEASE 1 /* sparse_channel_release */
#define GENERATION_ACQUIRE 2 /* is_abandoned */
#define SEND_RELEASE 3       /* the PML, for cards and votes */
#define RECEIVE_ACQUIRE 4    /* finish, in transfer.c */
#define EVERY_MEMBER 5       /* is_abandoned looks at all of them */
#define COMMON_VOTE 6        /* sparse_attach */

#define CHANNELS 3
#define REGIONS 2 /* of each rank */
#define NONE REGIONS

#define REGION(rank, index) ((rank) * REGIONS + (index))
#define CARDS 0
#define VOTES 1
#define BOX(rank, kind) MAILBOX(2 * (rank) + (kind))

#define RANKS 3
#define PLAINS (RANKS * REGIONS)
#define ATOMICS PLAINS /* the generations */
#include "memory.pml"

byte sent[RANKS], card_region[RANKS], card_generation[RANKS];
bool vote[RANKS];
byte outcome[CHANNELS]; /* 0 until some rank has decided */

/* By region of its owner, and member. */
#define MARK(index, member) ((index) * RANKS + (member))
#define NOBODY 255

inline swap(kind)
{
    d_step { replace(me, BOX(me, kind), fault != SEND_RELEASE); sent[me]++ }
    d_step {
        sent[0] >= sent[me] && sent[1] >= sent[me] && sent[2] >= sent[me];
        for (member : 0 .. RANKS - 1) {
            tell(BOX(member, kind), me, fault != RECEIVE_ACQUIRE)
        }
        member = 0
    }
}

/* Sets `region` to `index` if every member has left the last channel there. */
inline take_if_abandoned(index)
{
    do
    :: region != NONE -> break
    :: region == NONE && member == RANKS - (fault == EVERY_MEMBER) -> region = index
    :: region == NONE && member < RANKS - (fault == EVERY_MEMBER) ->
        if
        :: marked[MARK(index, member)] == NOBODY
        :: else ->
            load(marked[MARK(index, member)], generation, fault != GENERATION_ACQUIRE, -1);
            if
            :: generation == during[MARK(index, member)] -> break
            :: else
            fi
        fi;
        member++
    od;
    member = 0; generation = 0
}

inline offer()
{
    region = NONE;
    if :: true -> take_if_abandoned(0) :: me == 0 /* another communicator has it */ fi;
    take_if_abandoned(1);
    card_region[me] = region;
    if
    :: region != NONE ->
        card_generation[me] = latest[REGION(me, region)];
        write(REGION(me, region))
    :: else
    fi
}

inline connect()
{
    if
    :: card_region[0] != NONE && card_region[1] != NONE && card_region[2] != NONE ->
        for (member : 0 .. RANKS - 1) {
            marked[MARK(region, member)] = REGION(member, card_region[member]);
            during[MARK(region, member)] = card_generation[member]
        }
        vote[me] = true
    :: card_region[0] == NONE || card_region[1] == NONE || card_region[2] == NONE || me == 0 ->
        vote[me] = false
    fi;
    member = 0
}

/* Reads the peers' regions if the channel was agreed on, and releases this rank's. */
inline use_and_release()
{
    for (member : 0 .. RANKS - 1) {
        if
        :: !connected -> marked[MARK(region, member)] = NOBODY; during[MARK(region, member)] = 0
        :: connected && member != me -> read(marked[MARK(region, member)], member)
        :: else
        fi
    }
    member = 0;
    store(REGION(me, region), latest[REGION(me, region)] + 1, fault != GENERATION_RELEASE)
}

proctype attaching(byte me)
{
    byte channel, region, member, generation;
    byte marked[REGIONS * RANKS] = NOBODY, during[REGIONS * RANKS];
    bool connected;
    for (channel : 0 .. CHANNELS - 1) {
        atomic {
            offer();
            swap(CARDS);
            connect();
            swap(VOTES);
            connected = (fault == COMMON_VOTE -> vote[me] : vote[0] && vote[1] && vote[2]);
            assert(outcome[channel] != 1 + !connected);
            outcome[channel] = 1 + connected
        }
        if
        :: atomic { region != NONE -> use_and_release() }
        :: else
        fi
    }
}

init
{
    atomic { READ_FAULT; run attaching(0); run attaching(1); run attaching(2) }
}
