/* The rings of cells, the slots and their claims, and CMA: engine/shm/channel.h, channel.c and
 * messages.h. One writer sends any sequence of messages, each to either or both of two readers.
 * Nobody may touch memory that another still needs, and all must finish. */

#define STAMP_RELEASE 1  /* sparse_link_stamp */
#define STAMP_ACQUIRE 2  /* sparse_link_receive */
#define COUNT_RELEASE 3  /* sparse_link_consume */
#define ROOM_ACQUIRE 4   /* sparse_link_has_room */
#define CLAIM_ACQUIRE 5  /* sparse_channel_free_claim */
#define LAST_READER 6    /* only the last reader's claim frees a shared payload */
#define AWAIT_CMA 7      /* sparse_channel_returned */

#define MESSAGES 4
#define DEPTH 2
#define LINES 4 /* of slots */
#define CLAIMS 3

/* Cell numbers wrap at twice the depth, which is no later than those of a stamp or a count do. Slot
 * positions wrap at 8 only to save states. */
#define NUMBER(n) ((n) & 3)
#define POSITION(p) ((p) & 7)

#define WRITER 2
#define CELL(reader, n) ((reader) * DEPTH + (n) % DEPTH)
#define SLOT(position) (2 * DEPTH + (position) % LINES)
#define PRIVATE_MEMORY (2 * DEPTH + LINES)
#define STAMP(reader, n) CELL(reader, n)
#define COUNT(reader) (2 * DEPTH + (reader))

#define RANKS 3
#define PLAINS (PRIVATE_MEMORY + 1)
#define ATOMICS COUNT(2)
#include "memory.pml"

byte cell_where[2 * DEPTH], cell_lines[2 * DEPTH]; /* no lines: the payload is in the cell */
byte written[2], known_read[2];
bool finished;

chan claims = [CLAIMS] of { byte, byte, byte }; /* reader, cell, end */
byte head, tail;
byte cma_claims; /* those up to the last one on the writer's private memory */

#define UNREAD(reader) NUMBER(written[reader] - known_read[reader])
#define GETS(reader) (readers >> (reader) & 1)

/* Polling is waiting for a change, so that a poll that cannot end shows as a deadlock. */
inline look_at_count(reader, ordering)
{
    load(COUNT(reader), known_read[reader], fault != ordering, known_read[reader])
}

inline await_room(reader)
{
    do
    :: GETS(reader) && UNREAD(reader) >= DEPTH -> look_at_count(reader, ROOM_ACQUIRE)
    :: else -> break
    od
}

inline free_claim()
{
    claims ? claimant, cell, end;
    do
    :: UNREAD(claimant) > NUMBER(written[claimant] - cell) -> look_at_count(claimant, CLAIM_ACQUIRE)
    :: else -> break
    od;
    tail = end;
    cma_claims = cma_claims - (cma_claims > 0);
    claimant = 0; cell = 0; end = 0
}

inline reserve(lines)
{
    start = POSITION(head + (lines > LINES - head % LINES -> LINES - head % LINES : 0));
    do
    :: POSITION(start + lines - tail) > LINES || len(claims) + GETS(0) + GETS(1) > CLAIMS ->
        free_claim()
    :: else -> break
    od
}

inline fill_cell(reader, where, lines)
{
    write(CELL(reader, written[reader]));
    cell_where[CELL(reader, written[reader])] = where;
    cell_lines[CELL(reader, written[reader])] = lines;
    store(STAMP(reader, written[reader]), NUMBER(written[reader] + 1), fault != STAMP_RELEASE);
    written[reader] = NUMBER(written[reader] + 1)
}

inline publish_in_cells()
{
    if :: GETS(0) -> fill_cell(0, 0, 0) :: else fi;
    if :: GETS(1) -> fill_cell(1, 0, 0) :: else fi
}

inline announce(where, lines, new_head)
{
    head = (GETS(1) && fault != LAST_READER -> head : new_head);
    if :: GETS(0) -> fill_cell(0, where, lines); claims ! 0, written[0], head :: else fi;
    head = new_head;
    if :: GETS(1) -> fill_cell(1, where, lines); claims ! 1, written[1], head :: else fi;
    start = 0
}

inline publish_in_slot(lines)
{
    reserve(lines);
    write(SLOT(start));
    write(SLOT(start + lines - 1));
    announce(SLOT(start), lines, POSITION(start + lines))
}

/* The user may change a buffer as soon as the call that published it has ended. */
inline publish_by_cma()
{
    do
    :: cma_claims > 0 && fault != AWAIT_CMA -> free_claim()
    :: else -> break
    od;
    write(PRIVATE_MEMORY);
    reserve(0);
    announce(PRIVATE_MEMORY, 1, head);
    cma_claims = len(claims)
}

proctype writing()
{
    byte me = WRITER, message, readers, start, claimant, cell, end;
    for (message : 1 .. MESSAGES) {
        atomic {
            select (readers : 1 .. 3);
            await_room(0);
            await_room(1);
            if /* without `true`, an `else` at the start of a choice would yield to the others */
            :: true -> publish_in_cells()
            :: true -> publish_in_slot(1)
            :: true -> publish_in_slot(2)
            :: true -> publish_by_cma()
            fi;
            readers = 0
        }
    }
    finished = true
}

proctype reading(byte me)
{
    byte count, stamp;
    do
    :: atomic {
           latest[STAMP(me, count)] == NUMBER(count + 1);
           load(STAMP(me, count), stamp, fault != STAMP_ACQUIRE, -1);
           if
           :: stamp == NUMBER(count + 1) ->
               read(CELL(me, count), WRITER);
               if
               :: cell_lines[CELL(me, count)] > 0 ->
                   read(cell_where[CELL(me, count)], WRITER);
                   read(cell_where[CELL(me, count)] + cell_lines[CELL(me, count)] - 1, WRITER)
               :: else
               fi;
               cell_where[CELL(me, count)] = 0; cell_lines[CELL(me, count)] = 0; /* saves states */
               count = NUMBER(count + 1);
               store(COUNT(me), count, fault != COUNT_RELEASE)
           :: else
           fi;
           stamp = 0
       }
    :: finished && count == written[me] -> break
    od
}

init
{
    atomic { READ_FAULT; run reading(0); run reading(1); run writing() }
}
