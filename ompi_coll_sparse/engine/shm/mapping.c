#include "engine/shm/mapping.h"

#include <fcntl.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

/* Tuning constant: an eighth of Linux's default for vm.max_map_count. */
enum { MOST_MAPPINGS = 8192 };

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static size_t mappings, mapped_bytes;

size_t sparse_limit(int resource)
{
    struct rlimit limit;
    bool limited = getrlimit(resource, &limit) == 0 && limit.rlim_cur < SIZE_MAX;
    return limited ? limit.rlim_cur : SIZE_MAX;
}

size_t sparse_in_pages(size_t bytes)
{
    size_t page = sysconf(_SC_PAGESIZE);
    return (bytes + page - 1) & -page;
}

/* SIZE_MAX if it is not known. */
static size_t address_space_in_use(void)
{
    char text[32] = "";
    int file = open("/proc/self/statm", O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return SIZE_MAX;
    bool known = read(file, text, sizeof text - 1) > 0;
    close(file);
    return known ? strtoull(text, NULL, 10) * sparse_in_pages(1) : SIZE_MAX;
}

/* The program may change the limit, and its own size, at any time. */
static bool is_within_share(size_t bytes)
{
    size_t limit = sparse_limit(RLIMIT_AS);
    if (limit == SIZE_MAX)
        return true;
    size_t used = address_space_in_use();
    return used < limit &&
           mapped_bytes + bytes <= (limit - used + mapped_bytes) / SPARSE_SHARE_OF_LIMIT;
}

/* Writable even where it is only read: through a read-only mapping, messages of 16 KiB took
 * 1.5 times as long on AMD EPYC. */
char *sparse_map_shared(int descriptor, uint64_t offset, size_t bytes)
{
    void *memory = MAP_FAILED;
    pthread_mutex_lock(&lock);
    if (mappings < MOST_MAPPINGS && is_within_share(bytes))
        memory = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, (off_t)offset);
    if (memory != MAP_FAILED) {
        madvise(memory, bytes, MADV_DONTDUMP);
        mappings++;
        mapped_bytes += bytes;
    }
    pthread_mutex_unlock(&lock);
    return memory == MAP_FAILED ? NULL : memory;
}

void sparse_unmap_shared(const char *memory, size_t bytes)
{
    if (!memory)
        return;
    pthread_mutex_lock(&lock);
    munmap((void *)memory, bytes);
    mappings--;
    mapped_bytes -= bytes;
    pthread_mutex_unlock(&lock);
}
