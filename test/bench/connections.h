/* Counts a process's TCP connections, as the kernel sees them. */
#ifndef SPARSE_BENCH_CONNECTIONS_H
#define SPARSE_BENCH_CONNECTIONS_H

/* Connected IPv4 sockets whose far end is another host. Ends the process if /proc is missing. */
int count_connections(void);

#endif
