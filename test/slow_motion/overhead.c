/* Preloaded into the ranks of a network in slow motion: the work that TCP costs a core, slowed as
 * much as the network. Each write to a socket, and each read that finds data, takes OVERHEAD_US.
 * The rank sleeps for that time, so that it behaves as if it had a core of its own.
 */
#include <dlfcn.h>
#include <errno.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/uio.h>
#include <time.h>

static __typeof__(writev) *real_writev;
static __typeof__(readv) *real_readv;
static __typeof__(sendmsg) *real_sendmsg;
static struct timespec overhead;

__attribute__((constructor)) static void start(void)
{
    *(void **)&real_writev = dlsym(RTLD_NEXT, "writev");
    *(void **)&real_readv = dlsym(RTLD_NEXT, "readv");
    *(void **)&real_sendmsg = dlsym(RTLD_NEXT, "sendmsg");
    const char *text = getenv("OVERHEAD_US");
    long micros = text ? strtol(text, NULL, 10) : 0;
    overhead = (struct timespec){micros / 1000000, micros % 1000000 * 1000};
}

static void pay(int descriptor)
{
    int saved = errno, domain;
    socklen_t size = sizeof domain;
    if (getsockopt(descriptor, SOL_SOCKET, SO_DOMAIN, &domain, &size) == 0 && domain == AF_INET) {
        prctl(PR_SET_TIMERSLACK, 1);
        nanosleep(&overhead, NULL);
    }
    errno = saved;
}

ssize_t writev(int fd, const struct iovec *iovec, int count)
{
    pay(fd);
    return real_writev(fd, iovec, count);
}

ssize_t sendmsg(int fd, const struct msghdr *message, int flags)
{
    pay(fd);
    return real_sendmsg(fd, message, flags);
}

ssize_t readv(int fd, const struct iovec *iovec, int count)
{
    ssize_t bytes = real_readv(fd, iovec, count);
    if (bytes > 0)
        pay(fd);
    return bytes;
}
