#include "connections.h"

#include <dirent.h>
#include <netinet/in.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/socket.h>

static bool leads_to_another_host(int fd)
{
    struct sockaddr_in near = {0}, far = {0};
    socklen_t size = sizeof far;
    if (getpeername(fd, (struct sockaddr *)&far, &size) != 0 || far.sin_family != AF_INET)
        return false;
    getsockname(fd, (struct sockaddr *)&near, &size);
    return near.sin_addr.s_addr != far.sin_addr.s_addr;
}

int count_connections(void)
{
    DIR *fds = opendir("/proc/self/fd");
    if (!fds) {
        perror("/proc/self/fd");
        exit(EXIT_FAILURE);
    }
    int found = 0;
    for (const struct dirent *fd; (fd = readdir(fds));)
        if (fd->d_name[0] != '.')
            found += leads_to_another_host((int)strtol(fd->d_name, NULL, 10));
    closedir(fds);
    return found;
}
