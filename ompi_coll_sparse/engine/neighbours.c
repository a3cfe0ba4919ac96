#include "engine/neighbours.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

static struct sparse_neighbour *neighbours;

/* The card's pid may mean another process here, so nothing is opened before it is recognised. */
static char *map_file(const struct sparse_card *card)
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

const struct sparse_neighbour *sparse_neighbour_of(const struct sparse_card *card)
{
    struct sparse_neighbour *neighbour = neighbours;
    while (neighbour && neighbour->nonce != card->nonce)
        neighbour = neighbour->next;
    if (neighbour || !(neighbour = malloc(sizeof *neighbour)))
        return neighbour;
    uint64_t nonce = 0;
    *neighbour =
        (struct sparse_neighbour){neighbours, card->nonce, map_file(card), card->file_bytes, false};
    if (!neighbour->memory) {
        free(neighbour);
        return NULL;
    }
    neighbour->lends =
        sparse_fetch(card->pid, &nonce, card->nonce_address, sizeof nonce) && nonce == card->nonce;
    return neighbours = neighbour;
}

void sparse_neighbours_close(void)
{
    for (struct sparse_neighbour *peer; (peer = neighbours); free(peer)) {
        neighbours = peer->next;
        munmap(peer->memory, peer->bytes);
    }
}
