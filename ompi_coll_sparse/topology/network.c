#include "topology/network.h"

#define MICROSECONDS 1e-6
#define GBIT (1e9 / 8)

const struct sparse_network sparse_tcp_network = {22 * MICROSECONDS, 3 * MICROSECONDS, 14 * GBIT,
                                                  6 * GBIT, 63 << 10};
const struct sparse_network sparse_fabric_network = {1.5 * MICROSECONDS, 0.3 * MICROSECONDS,
                                                     100 * GBIT, 80 * GBIT, 0};
