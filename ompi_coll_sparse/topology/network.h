/* The figures of the network between the nodes, from which the cost model works. */
#ifndef SPARSE_NETWORK_H
#define SPARSE_NETWORK_H

#include <stdbool.h>
#include <stddef.h>
#include <stdio.h>

struct sparse_network {
    double latency;    /* seconds on the wire */
    double overhead;   /* seconds of work for a message, at each end */
    double bandwidth;  /* bytes a second through a node's port, each way */
    double connection; /* bytes a second over one connection */
    size_t eager; /* longer messages are cut, to spare the rendezvous; 0 if that does not pay */
};

/* What `auto` stands for over TCP, where it may be `ethernet` or `cloud`, and over anything
 * else. */
extern const struct sparse_network sparse_tcp_network, sparse_fabric_network;

/* Completes "... is not". */
#define SPARSE_NETWORK_WANTED                                                                      \
    "ethernet, cloud, fabric, or figures such as "                                                 \
    "latency=20us,overhead=3us,bandwidth=10gbit,connection=5gbit, with times from 1ns to 1s and "  \
    "rates from 1mbit to 100tbit"

/* Reads a name, figures, or a name and then figures, with commas between them. Figures that are
 * left out keep their values, and so does everything if the text is wrong. */
bool sparse_network_parse(const char *text, struct sparse_network *network);

/* The next two are for what was parsed into zeros, so that 0 marks a figure as left out. Both
 * ignore `eager`. */
void sparse_network_override(struct sparse_network *network, const struct sparse_network *given);
/* Prints text that parses to the same figures. */
void sparse_network_print(const struct sparse_network *given, FILE *out);

#endif
