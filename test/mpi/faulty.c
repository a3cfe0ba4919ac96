/* Preloaded into a rank, makes one thing fail that the variable FAULT names. The first time that
 * it does, it makes the file `struck`, so that a test can tell that it tested something. */
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <link.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <unistd.h>

#define EXPORTED __attribute__((visibility("default")))
#define NEXT(function) ((__typeof__(&(function)))dlsym(RTLD_NEXT, #function))

static bool is_wanted(const char *fault)
{
    const char *wanted = getenv("FAULT");
    return wanted && strcmp(wanted, fault) == 0;
}

static bool strike(int error)
{
    close(open("struck", O_WRONLY | O_CREAT, 0600));
    errno = error;
    return true;
}

EXPORTED int memfd_create(const char *name, unsigned flags)
{
    return is_wanted("memfd") && strike(ENOSYS) ? -1 : NEXT(memfd_create)(name, flags);
}

/* "uncounted": btl/tcp's count misses every connection, not only those that both ends open. */
static bool goes_uncounted(const void *caller)
{
    Dl_info library;
    return is_wanted("uncounted") && dladdr(caller, &library) &&
           strstr(library.dli_fname, "btl_tcp") && strike(errno);
}

EXPORTED void opal_progress_event_users_increment(void);
void opal_progress_event_users_increment(void)
{
    if (!goes_uncounted(__builtin_return_address(0)))
        NEXT(opal_progress_event_users_increment)();
}

EXPORTED void opal_progress_event_users_decrement(void);
void opal_progress_event_users_decrement(void)
{
    if (!goes_uncounted(__builtin_return_address(0)))
        NEXT(opal_progress_event_users_decrement)();
}

static bool is_shared_memory(const char *link)
{
    char target[64] = "";
    return readlink(link, target, sizeof target - 1) > 0 && strstr(target, "memfd:coll_sparse");
}

static bool holds_shared_memory(int fd)
{
    char link[64];
    snprintf(link, sizeof link, "/proc/self/fd/%d", fd);
    return is_shared_memory(link);
}

/* "fallocate": memory runs out after the first few calls. "growth": only small ranges get any. */
EXPORTED int fallocate(int fd, int mode, off_t offset, off_t len)
{
    static int calls;
    bool fails =
        !(mode & FALLOC_FL_PUNCH_HOLE) && holds_shared_memory(fd) &&
        ((is_wanted("fallocate") && ++calls > 4) || (is_wanted("growth") && len > 1 << 17));
    return fails && strike(ENOSPC) ? -1 : NEXT(fallocate)(fd, mode, offset, len);
}

EXPORTED int stat(const char *restrict file, struct stat *restrict buf)
{
    bool fails = is_wanted("proc") && is_shared_memory(file);
    return fails && strike(EACCES) ? -1 : NEXT(stat)(file, buf);
}

/* Only other ranks' slots hold data before they are mapped. */
__attribute__((no_sanitize("address", "thread"))) EXPORTED void *
mmap(void *addr, size_t len, int prot, int flags, int fd, off_t offset)
{
    bool fails = fd >= 0 && (is_wanted("mmap") || is_wanted("peer_mmap")) &&
                 holds_shared_memory(fd) &&
                 (is_wanted("mmap") || lseek(fd, offset, SEEK_DATA) == offset);
    return fails && strike(ENOMEM) ? MAP_FAILED : NEXT(mmap)(addr, len, prot, flags, fd, offset);
}

EXPORTED ssize_t process_vm_readv(pid_t pid, const struct iovec *lvec, unsigned long liovcnt,
                                  const struct iovec *rvec, unsigned long riovcnt,
                                  unsigned long flags)
{
    if (is_wanted("cma") && strike(EPERM))
        return -1;
    return NEXT(process_vm_readv)(pid, lvec, liovcnt, rvec, riovcnt, flags);
}

struct pmix_process {
    char job[256];
    uint32_t rank;
};
enum { PMIX_NOT_FOUND = -46 };

static bool is_own(const struct pmix_process *process)
{
    const char *rank = getenv("PMIX_RANK");
    return !process || !rank || process->rank == strtoul(rank, NULL, 10);
}

/* A process whose node the launcher gives for that of `rank`. Askers get different answers. */
static uint32_t mistaken_for(uint32_t rank)
{
    const char *lie = getenv("LIE"), *asker = getenv("PMIX_RANK");
    if (!lie || !asker || !strike(0))
        return rank;
    uint32_t own = strtoul(asker, NULL, 10);
    return strcmp(lie, "all_local") == 0 ? own : (rank + own) % 2 ? rank : 0;
}

/* Under FAULT=modex the launcher withholds what the component has published, and under node_map its
 * own names for the nodes too. With LIE, those names are wrong. */
EXPORTED int PMIx_Get(const struct pmix_process *process, const char *key, const void *info,
                      size_t infos, void **value)
{
    struct pmix_process other;
    if (key && !is_own(process) && process->rank <= INT32_MAX) {
        bool names_node = strcmp(key, "pmix.hname") == 0 || strcmp(key, "pmix.nodeid") == 0;
        bool published = strcmp(key, "sparse.node") == 0;
        if ((published && is_wanted("modex") && strike(0)) ||
            ((published || names_node) && is_wanted("node_map") && strike(0)))
            return PMIX_NOT_FOUND;
        if (names_node) {
            other = *process;
            other.rank = mistaken_for(other.rank);
            process = &other;
        }
    }
    /* Open MPI 4.1 loads PMIx privately, where RTLD_NEXT does not look. */
    void *library = dlopen("libpmix.so.2", RTLD_LAZY | RTLD_NOLOAD);
    return ((__typeof__(&PMIx_Get))dlsym(library, "PMIx_Get"))(process, key, info, infos, value);
}

#if !defined(__SANITIZE_ADDRESS__) && !defined(__SANITIZE_THREAD__)
/* Of the allocations that the component itself asks for, number FAULT_AT fails. */
static bool allocation_fails(void *caller)
{
    static long allocations;
    struct dl_find_object object;
    const char *at = getenv("FAULT_AT");
    return at && _dl_find_object(caller, &object) == 0 &&
           strstr(object.dlfo_link_map->l_name, "mca_coll_sparse") &&
           ++allocations == strtol(at, NULL, 10) && strike(ENOMEM);
}

#define FAILING(function, original, parameters, arguments)                                         \
    void *original parameters;                                                                     \
    EXPORTED void *function parameters                                                             \
    {                                                                                              \
        return allocation_fails(__builtin_return_address(0)) ? NULL : original arguments;          \
    }
// NOLINTBEGIN(bugprone-macro-parentheses)
FAILING(malloc, __libc_malloc, (size_t size), (size))
FAILING(calloc, __libc_calloc, (size_t nmemb, size_t size), (nmemb, size))
FAILING(realloc, __libc_realloc, (void *ptr, size_t size), (ptr, size))
FAILING(aligned_alloc, __libc_memalign, (size_t alignment, size_t size), (alignment, size))
// NOLINTEND(bugprone-macro-parentheses)
#endif
