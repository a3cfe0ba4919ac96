#include "tools/simulator/links.h"

#include "tools/commands.h"

#include <stdlib.h>

static struct sparse_link *place_of(const struct sparse_pairs *links, uint64_t key)
{
    size_t mask = links->room - 1, at = (key * UINT64_C(0x9e3779b97f4a7c15) >> 32) & mask;
    while (links->places[at].key && links->places[at].key != key)
        at = (at + 1) & mask;
    return &links->places[at];
}

static void grow(struct sparse_pairs *links)
{
    struct sparse_pairs old = *links;
    links->room = old.room ? 2 * old.room : 64;
    links->places = sparse_tool_zeroed(links->room, sizeof *links->places);
    for (size_t i = 0; i < old.room; i++)
        if (old.places[i].key)
            *place_of(links, old.places[i].key) = old.places[i];
    free(old.places);
}

struct sparse_way *sparse_pairs_way(struct sparse_pairs *links, int from, int to, bool remote)
{
    uint64_t low = from < to ? from : to, high = from < to ? to : from;
    uint64_t key = (low + 1) * UINT32_MAX + high;
    if (2 * links->count >= links->room)
        grow(links);
    struct sparse_link *link = place_of(links, key);
    links->count += !link->key;
    link->key = key;
    link->remote = remote;
    return &link->ways[from < to];
}

struct sparse_message *sparse_way_match(struct sparse_way *way, bool sending)
{
    struct sparse_message *message = way->oldest;
    if (message && message->sent != sending) {
        way->oldest = message->next;
    } else {
        message = sparse_tool_zeroed(1, sizeof *message);
        *(way->oldest ? &way->newest->next : &way->oldest) = message;
        way->newest = message;
    }
    *(sending ? &message->sent : &message->posted) = true;
    return message;
}

void sparse_pairs_free(struct sparse_pairs *links)
{
    free(links->places);
    *links = (struct sparse_pairs){0};
}
