/* The figures of the network between the nodes, from which the cost model works. */
#ifndef SPARSE_NETWORK_H
#define SPARSE_NETWORK_H

#include <stddef.h>

struct sparse_network {
    double latency;    /* seconds on the wire */
    double overhead;   /* seconds of work for a message, at each end */
    double bandwidth;  /* bytes a second through a node's port, each way */
    double connection; /* bytes a second over one connection */
    size_t eager; /* longer messages are cut, to spare the rendezvous; 0 if that does not pay */
};

/* What `auto` stands for over TCP, where it may be `ethernet` or `cloud`, and over anything else.
 */
extern const struct sparse_network sparse_tcp_network, sparse_fabric_network;

#endif
