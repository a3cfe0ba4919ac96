#include "engine/shm/file.h"

#include "engine/shm/mapping.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <unistd.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct sparse_file *files;
static struct sparse_file *own; /* the one that this process allocates from, or NULL */

/* Passing RLIMIT_FSIZE would raise a signal. The first page is the nonce's. */
size_t sparse_file_capacity(void)
{
    size_t limit = sparse_limit(RLIMIT_FSIZE), page = sparse_in_pages(1);
    if (limit > SIZE_MAX / 2)
        limit = SIZE_MAX / 2;
    return limit > page ? limit - page : 0;
}

static bool may_hold_another(void)
{
    size_t held = 0;
    for (const struct sparse_file *file = files; file; file = file->next)
        held++;
    return held <= sparse_limit(RLIMIT_NOFILE) / SPARSE_SHARE_OF_LIMIT;
}

static bool create(struct sparse_file *file)
{
    struct stat status;
    uint64_t nonce;
    file->descriptor = memfd_create("coll_sparse", MFD_CLOEXEC);
    if (file->descriptor < 0 || fstat(file->descriptor, &status) != 0 ||
        getrandom(&nonce, sizeof nonce, 0) != sizeof nonce ||
        pwrite(file->descriptor, &nonce, sizeof nonce, 0) != sizeof nonce)
        return false;
    file->id =
        (struct sparse_file_id){nonce, status.st_dev, status.st_ino, getpid(), file->descriptor};
    file->end = sparse_in_pages(1);
    return true;
}

/* In another PID namespace the pid means another process, so nothing is opened unrecognised. */
static bool open_through_proc(struct sparse_file *file, const struct sparse_file_id *id)
{
    char path[64];
    struct stat status;
    uint64_t nonce;
    file->id = *id;
    snprintf(path, sizeof path, "/proc/%d/fd/%d", id->pid, id->descriptor);
    if (stat(path, &status) != 0 || status.st_dev != id->device || status.st_ino != id->inode)
        return false;
    file->descriptor = open(path, O_RDWR | O_CLOEXEC);
    return file->descriptor >= 0 && sparse_file_read(file, 0, &nonce, sizeof nonce) &&
           nonce == id->nonce;
}

static void destroy(struct sparse_file *file)
{
    if (file->descriptor >= 0)
        close(file->descriptor);
    free(file);
}

/* Opens a file, or without `id` creates one. It has no users yet. */
static struct sparse_file *add(const struct sparse_file_id *id)
{
    struct sparse_file *file = may_hold_another() ? malloc(sizeof *file) : NULL;
    if (!file)
        return NULL;
    *file = (struct sparse_file){.descriptor = -1, .next = files};
    if (id ? open_through_proc(file, id) : create(file))
        return files = file;
    destroy(file);
    return NULL;
}

struct sparse_file *sparse_file_allocate(size_t bytes, uint64_t *offset)
{
    size_t capacity = sparse_file_capacity();
    if (bytes > capacity)
        return NULL;
    pthread_mutex_lock(&lock);
    if (!own || own->end - sparse_in_pages(1) > capacity - bytes)
        own = add(NULL);
    struct sparse_file *file = own;
    bool grown = false;
    if (file) {
        file->users++;
        *offset = file->end;
        file->end += bytes;
        grown = ftruncate(file->descriptor, (off_t)file->end) == 0;
    }
    pthread_mutex_unlock(&lock);
    if (file && !grown)
        sparse_file_close(file);
    return grown ? file : NULL;
}

struct sparse_file *sparse_file_open(const struct sparse_file_id *id)
{
    pthread_mutex_lock(&lock);
    struct sparse_file *file = files;
    while (file && file->id.nonce != id->nonce)
        file = file->next;
    if (file || (file = add(id)))
        file->users++;
    pthread_mutex_unlock(&lock);
    return file;
}

void sparse_file_close(struct sparse_file *file)
{
    pthread_mutex_lock(&lock);
    if (--file->users == 0) {
        struct sparse_file **at = &files;
        while (*at != file)
            at = &(*at)->next;
        *at = file->next;
        if (own == file)
            own = NULL;
        destroy(file);
    }
    pthread_mutex_unlock(&lock);
}

/* Some kernels give up on any signal, such as a profiler's timer. */
bool sparse_file_back(const struct sparse_file *file, uint64_t offset, size_t bytes)
{
    enum { TRIES = 8 };
    for (int tries = 0; tries < TRIES; tries++) {
        if (fallocate(file->descriptor, FALLOC_FL_KEEP_SIZE, (off_t)offset, (off_t)bytes) == 0)
            return true;
        if (errno != EINTR)
            break;
    }
    return false;
}

/* If it fails, the memory goes when the file does. */
void sparse_file_discard(const struct sparse_file *file, uint64_t offset, size_t bytes)
{
    fallocate(file->descriptor, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, (off_t)offset,
              (off_t)bytes);
}

bool sparse_file_read(const struct sparse_file *file, uint64_t offset, void *target, size_t bytes)
{
    for (size_t done = 0; done < bytes;) {
        ssize_t moved =
            pread(file->descriptor, (char *)target + done, bytes - done, (off_t)(offset + done));
        if (moved > 0)
            done += moved;
        else if (moved == 0 || errno != EINTR)
            return false;
    }
    return true;
}
