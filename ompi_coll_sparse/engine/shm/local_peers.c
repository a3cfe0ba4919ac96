#include "engine/shm/local_peers.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

static struct sparse_local_peer *local_peers;

/* The card's pid may mean another process here, so nothing is opened before it is recognised. */
static char *map_file(const struct sparse_region_descriptor *card)
{
    char path[64];
    struct stat status;
    snprintf(path, sizeof path, "/proc/%d/fd/%d", card->pid, card->descriptor);
    if (stat(path, &status) != 0 || status.st_dev != card->device || status.st_ino != card->inode ||
        (uint64_t)status.st_size != card->file_bytes)
        return NULL;
    int file = open(path, O_RDWR | O_CLOEXEC);
    if (file < 0)
        return NULL;
    char *memory = mmap(NULL, card->file_bytes, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    close(file);
    if (memory != MAP_FAILED && *(const uint64_t *)memory == card->nonce)
        return memory;
    if (memory != MAP_FAILED)
        munmap(memory, card->file_bytes);
    return NULL;
}

const struct sparse_local_peer *sparse_local_peer_of(const struct sparse_region_descriptor *card)
{
    struct sparse_local_peer *local_peer = local_peers;
    while (local_peer && local_peer->nonce != card->nonce)
        local_peer = local_peer->next;
    if (local_peer || !(local_peer = malloc(sizeof *local_peer)))
        return local_peer;
    uint64_t nonce = 0;
    *local_peer = (struct sparse_local_peer){local_peers, card->nonce, map_file(card),
                                             card->file_bytes, false};
    if (!local_peer->memory) {
        free(local_peer);
        return NULL;
    }
    local_peer->lends =
        sparse_fetch(card->pid, &nonce, card->nonce_address, sizeof nonce) && nonce == card->nonce;
    return local_peers = local_peer;
}

void sparse_local_peers_close(void)
{
    for (struct sparse_local_peer *peer; (peer = local_peers); free(peer)) {
        local_peers = peer->next;
        munmap(peer->memory, peer->bytes);
    }
}
