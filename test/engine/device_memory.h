/* A stand-in for an accelerator. Its memory cannot be touched: the contents lie in a shadow on the
 * host, which only the accelerator's copy functions reach from a device address. */
#ifndef DEVICE_MEMORY_H
#define DEVICE_MEMORY_H

#include <stdbool.h>
#include <stddef.h>

/* Takes the place of Open MPI's accelerator, after MPI_Init. False if it has no such thing. */
bool device_install(void);

/* Device memory that holds what `shadow` holds. NULL if there is no room. */
char *device_map(char *shadow, size_t bytes);
void device_unmap_all(void);

/* The bytes that were copied from or to the device since the last call. */
size_t device_take_traffic(void);

#endif
