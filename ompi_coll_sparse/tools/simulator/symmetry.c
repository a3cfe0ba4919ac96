#include "tools/simulator/symmetry.h"

struct sparse_stream *sparse_stream_of(const struct sparse_symmetry *symmetry, int member,
                                       const struct sparse_step *transfer)
{
    const struct sparse_links *links = &symmetry->links;
    int position = sparse_layout_position(links->layout, transfer->peer), here = symmetry->node;
    int there = sparse_layout_node_at(links->layout, position), rail = 0;
    int peer = position - sparse_node_start(links->layout, there);
    while (rail + 1 < symmetry->rails && (sparse_carrier(links, here, there, rail) != member ||
                                          sparse_carrier(links, there, here, rail) != peer))
        rail++;
    if (transfer->kind == SPARSE_SEND && symmetry->kind == SPARSE_SHIFT)
        there = sparse_around(here, here - there, links->layout->nodes);
    return &symmetry->streams[(size_t)there * symmetry->rails + rail];
}

bool sparse_symmetry_find(struct sparse_symmetry *symmetry, const struct sparse_query *query,
                          struct sparse_plan *const *of_ranks)
{
    const struct sparse_layout *layout = &query->layout;
    symmetry->links = sparse_links_of(query->situation.overlay, layout, query->situation.max_peers);
    symmetry->rails = sparse_usual_rails(&symmetry->links);
    size_t count = (size_t)layout->nodes * symmetry->rails;
    symmetry->streams = sparse_tool_zeroed(count, sizeof *symmetry->streams);
    for (int member = 0; member < layout->largest_node; member++) {
        for (struct sparse_walk walk = sparse_walk(of_ranks[member]); sparse_walk_back(&walk);) {
            if (!(walk.step->flags & SPARSE_ACROSS_NODES))
                continue;
            struct sparse_stream *stream = sparse_stream_of(symmetry, member, walk.step);
            *(walk.step->kind == SPARSE_SEND ? &stream->sends : &stream->receives) += walk.times;
            if (walk.step->kind == SPARSE_RECEIVE)
                stream->receiver = member;
        }
    }
    for (const struct sparse_stream *stream = symmetry->streams; stream < symmetry->streams + count;
         stream++)
        if (stream->sends > 2 * stream->receives || stream->receives > 2 * stream->sends)
            return false;
    return true;
}

uint64_t sparse_stream_advance(struct sparse_stream *stream)
{
    uint64_t before = stream->sent++ * stream->receives / stream->sends;
    return stream->sent * stream->receives / stream->sends - before;
}
