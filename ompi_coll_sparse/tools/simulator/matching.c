#include "tools/simulator/matching.h"

#include "tools/commands.h"

#include <stdlib.h>

enum { SLAB_MESSAGES = 1024 };

static bool is_taken(const struct sparse_pair *pair)
{
    return pair->from != pair->to;
}

static struct sparse_pair *place_of(const struct sparse_matching *matching, int from, int to)
{
    uint64_t key = (uint64_t)from << 32 | (uint32_t)to;
    key = (key ^ key >> 29) * UINT64_C(0x9e3779b97f4a7c15);
    for (size_t at = key >> 32;; at++) {
        struct sparse_pair *pair = &matching->pairs[at & (matching->room - 1)];
        if (!is_taken(pair) || (pair->from == from && pair->to == to))
            return pair;
    }
}

static void grow(struct sparse_matching *matching)
{
    struct sparse_pair *old = matching->pairs;
    size_t old_room = matching->room;
    matching->room = old_room ? 2 * old_room : 64;
    matching->pairs = sparse_tool_zeroed(matching->room, sizeof *old);
    for (size_t i = 0; i < old_room; i++)
        if (is_taken(&old[i]))
            *place_of(matching, old[i].from, old[i].to) = old[i];
    free(old);
}

struct sparse_pair *sparse_pair_of(struct sparse_matching *matching, int from, int to)
{
    if (4 * matching->count >= 3 * matching->room)
        grow(matching);
    struct sparse_pair *pair = place_of(matching, from, to);
    matching->count += !is_taken(pair);
    pair->from = from;
    pair->to = to;
    return pair;
}

const struct sparse_pair *sparse_pair_find(const struct sparse_matching *matching, int from, int to)
{
    const struct sparse_pair *pair = place_of(matching, from, to);
    return is_taken(pair) ? pair : NULL;
}

static struct sparse_message *new_message(struct sparse_matching *matching)
{
    if (!matching->spare) {
        struct sparse_message *slab = sparse_tool_zeroed(SLAB_MESSAGES, sizeof *slab);
        matching->slabs =
            sparse_tool_resize(matching->slabs, matching->slab_count + 1, sizeof(void *));
        matching->slabs[matching->slab_count++] = matching->spare = slab;
        for (int i = 1; i < SLAB_MESSAGES; i++)
            slab[i - 1].next = &slab[i];
    }
    struct sparse_message *message = matching->spare;
    matching->spare = message->next;
    *message = (struct sparse_message){0};
    return message;
}

struct sparse_message *sparse_match(struct sparse_matching *matching, struct sparse_unmatched *list,
                                    struct sparse_process *process, bool sending)
{
    struct sparse_message *message = list ? list->oldest : NULL;
    if (message && !(sending ? message->sender : message->receiver)) {
        list->oldest = message->next;
    } else {
        message = new_message(matching);
        message->users = list != NULL; /* the receive, even if it has yet to come */
        if (list) {
            *(list->oldest ? &list->newest->next : &list->oldest) = message;
            list->newest = message;
        }
    }
    *(sending ? &message->sender : &message->receiver) = process;
    return message;
}

void sparse_message_release(struct sparse_matching *matching, struct sparse_message *message)
{
    if (--message->users > 0)
        return;
    free(message->payload);
    message->payload = NULL;
    message->next = matching->spare;
    matching->spare = message;
}

void sparse_matching_free(struct sparse_matching *matching)
{
    for (size_t i = 0; i < matching->room; i++)
        free(matching->pairs[i].connection);
    for (size_t i = 0; i < matching->slab_count; i++)
        free(matching->slabs[i]);
    free(matching->slabs);
    free(matching->pairs);
}
