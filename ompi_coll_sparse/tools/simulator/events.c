#include "tools/simulator/events.h"

#include "tools/commands.h"

static bool precedes(const struct sparse_event *a, const struct sparse_event *b)
{
    return a->time != b->time ? a->time < b->time : a->number < b->number;
}

static void rise(struct sparse_event *heap, size_t at, struct sparse_event event)
{
    for (; at > 0 && precedes(&event, &heap[(at - 1) / 2]); at = (at - 1) / 2)
        heap[at] = heap[(at - 1) / 2];
    heap[at] = event;
}

void sparse_events_add(struct sparse_events *events, double time, enum sparse_event_kind kind,
                       void *subject)
{
    if (events->count == events->room) {
        events->room = 2 * events->room + 64;
        events->heap = sparse_tool_resize(events->heap, events->room, sizeof *events->heap);
    }
    rise(events->heap, events->count++,
         (struct sparse_event){time, events->scheduled++, kind, subject});
}

bool sparse_events_next(struct sparse_events *events, struct sparse_event *event)
{
    struct sparse_event *heap = events->heap;
    if (events->count == 0)
        return false;
    *event = heap[0];
    events->now = event->time;
    size_t count = --events->count, hole = 0;
    for (size_t child; (child = 2 * hole + 1) < count; hole = child) {
        child += child + 1 < count && precedes(&heap[child + 1], &heap[child]);
        heap[hole] = heap[child];
    }
    rise(heap, hole, heap[count]);
    return true;
}
