/* The files that hold shared memory.
 *
 * A file is a memfd. It has no name, so nothing is left behind however the job ends, and it does
 * not depend on the size of /dev/shm. Other processes open it through /proc. A process keeps one
 * descriptor for a file, however many regions it uses there, and closes it with the last of them.
 *
 * Files are sparse, and no offset is handed out twice, so a new region is all zeros.
 */
#ifndef SPARSE_FILE_H
#define SPARSE_FILE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* What another process needs to open a file. */
struct sparse_file_id {
    uint64_t nonce; /* random; the file starts with it */
    uint64_t device, inode;
    int32_t pid, descriptor; /* in its creator */
};

struct sparse_file {
    struct sparse_file_id id;
    int descriptor, users;
    uint64_t end;
    struct sparse_file *next;
};

/* The most that sparse_file_allocate can give. */
size_t sparse_file_capacity(void);

/* These two return a file to close, or NULL. The first finds `bytes` of offsets, whole pages, in a
 * file of this process's. The second works only while the creator has the file open. */
struct sparse_file *sparse_file_allocate(size_t bytes, uint64_t *offset);
struct sparse_file *sparse_file_open(const struct sparse_file_id *id);
void sparse_file_close(struct sparse_file *file);

/* Gives a range its memory now. That rules out SIGBUS, and puts it in the caller's NUMA node. */
bool sparse_file_back(const struct sparse_file *file, uint64_t offset, size_t bytes);
/* Returns a range's memory to the system, in all processes. */
void sparse_file_discard(const struct sparse_file *file, uint64_t offset, size_t bytes);
bool sparse_file_read(const struct sparse_file *file, uint64_t offset, void *target, size_t bytes);

#endif
