/* The pending events of a simulation, earliest first. */
#ifndef SPARSE_EVENTS_H
#define SPARSE_EVENTS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum sparse_event_kind {
    SPARSE_WAKE,     /* a rank may go on */
    SPARSE_SUBMIT,   /* a message joins the queue of its connection */
    SPARSE_TRANSMIT, /* a connection may send its next packet */
    SPARSE_ARRIVE,   /* a packet of a message reaches the receiver's port */
    SPARSE_SENT,     /* the last packet of a message has left */
    SPARSE_DELIVER,  /* and has passed the receiver's port */
};

struct sparse_event {
    double time;
    uint64_t number : 56; /* breaks ties, so that equal times keep their order */
    uint64_t kind : 8;
    void *subject;
};

/* A binary heap. Starts as all zeros. */
struct sparse_events {
    struct sparse_event *heap;
    size_t count, room;
    uint64_t scheduled;
    double now;
};

void sparse_events_add(struct sparse_events *events, double time, enum sparse_event_kind kind,
                       void *subject);
/* Advances `now`. False if there is none left. */
bool sparse_events_next(struct sparse_events *events, struct sparse_event *event);

#endif
