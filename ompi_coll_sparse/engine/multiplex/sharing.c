#include "engine/multiplex/sharing.h"

#include "engine/shm/region.h"

static int put_aside(struct sparse_sharing *sharing, struct sparse_channel *channel, int member,
                     const struct sparse_fragment *fragment)
{
    struct sparse_letter *letter =
        sparse_letter_new(&sharing->fragments, fragment->flags & SPARSE_STAMP_SIGNATURE, member,
                          fragment->bytes, fragment->flags & SPARSE_STAMP_LAST);
    if (!letter)
        return OMPI_ERR_OUT_OF_RESOURCE;
    const char *data = sparse_fragment_data(channel, member, fragment);
    if (data)
        memcpy(letter->data, data, letter->bytes);
    else if (!sparse_fragment_fetch(channel, member, fragment, 0, letter->data, letter->bytes))
        return OMPI_ERR_IN_ERRNO;
    sparse_link_consume(&channel->links[member]);
    return OMPI_SUCCESS;
}

/* Stops at the first fragment that is `wanted`, or belongs to no run. */
static int skip_to(struct sparse_sharing *sharing, struct sparse_channel *channel, int member,
                   uint64_t wanted, struct sparse_fragment *fragment)
{
    while (sparse_link_receive(channel, &channel->links[member], 0, 0, fragment)) {
        uint64_t signature = fragment->flags & SPARSE_STAMP_SIGNATURE;
        if (signature == wanted ||
            signature != sharing->signatures[sparse_place_in_window(signature)])
            return OMPI_SUCCESS;
        int status = put_aside(sharing, channel, member, fragment);
        if (status != OMPI_SUCCESS)
            return status;
    }
    return SPARSE_BLOCKED;
}

int sparse_sharing_receive(const struct sparse_run *run, int member,
                           struct sparse_fragment *fragment)
{
    const struct sparse_letter *letter =
        sparse_mailbox_find(&run->sharing->fragments, run->signature, member);
    if (!letter)
        return skip_to(run->sharing, run->channel, member, run->signature, fragment);
    *fragment = (struct sparse_fragment){letter->data, 0, letter->bytes,
                                         run->signature | (letter->last ? SPARSE_STAMP_LAST : 0)};
    return OMPI_SUCCESS;
}

void sparse_sharing_consume(const struct sparse_run *run, int member)
{
    struct sparse_letter *letter =
        sparse_mailbox_find(&run->sharing->fragments, run->signature, member);
    if (letter)
        sparse_letter_free(&run->sharing->fragments, letter);
    else
        sparse_link_consume(&run->channel->links[member]);
}

int sparse_sharing_collect(struct sparse_sharing *sharing, struct sparse_channel *channel)
{
    for (int member = 0; member < channel->members; member++) {
        struct sparse_fragment stopper;
        int status = skip_to(sharing, channel, member, 0, &stopper);
        if (status != OMPI_SUCCESS && status != SPARSE_BLOCKED)
            return status;
    }
    return OMPI_SUCCESS;
}
