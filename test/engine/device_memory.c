#include "device_memory.h"

#include "compat/compat.h"

#include <sys/mman.h>

enum { MOST_MAPPINGS = 2 };

static struct mapping {
    char *device, *shadow;
    size_t bytes;
} mappings[MOST_MAPPINGS];
static int mapping_count;
static size_t traffic;

char *device_map(char *shadow, size_t bytes)
{
    if (mapping_count == MOST_MAPPINGS)
        return NULL;
    char *device = mmap(NULL, bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (device == MAP_FAILED)
        return NULL;
    mappings[mapping_count++] = (struct mapping){device, shadow, bytes};
    return device;
}

void device_unmap_all(void)
{
    for (; mapping_count > 0; mapping_count--)
        munmap(mappings[mapping_count - 1].device, mappings[mapping_count - 1].bytes);
}

size_t device_take_traffic(void)
{
    size_t taken = traffic;
    traffic = 0;
    return taken;
}

#if OMPI_MAJOR_VERSION >= 5

/* A range that is not wholly on the device stays as it is, so touching the device part crashes. */
static char *on_host(const void *address, size_t bytes)
{
    for (const struct mapping *mapping = mappings; mapping < mappings + mapping_count; mapping++) {
        size_t offset = (uintptr_t)address - (uintptr_t)mapping->device;
        if (offset < mapping->bytes && bytes <= mapping->bytes - offset)
            return mapping->shadow + offset;
    }
    return (char *)address;
}

static int check_address(const void *address, int *device, uint64_t *flags)
{
    *device = MCA_ACCELERATOR_NO_DEVICE_ID;
    *flags = 0;
    return on_host(address, 1) != address;
}

static int copy(int target_device, int source_device, void *target, const void *source,
                size_t bytes, opal_accelerator_transfer_type_t direction)
{
    (void)target_device, (void)source_device, (void)direction;
    memmove(on_host(target, bytes), on_host(source, bytes), bytes);
    traffic += bytes;
    return OPAL_SUCCESS;
}

/* The component keeps the name "null". Under another, the PML would use streams that it never made.
 */
bool device_install(void)
{
    opal_accelerator.check_addr = check_address;
    opal_accelerator.mem_copy = opal_accelerator.mem_move = copy;
    return true;
}

#else

bool device_install(void)
{
    return false;
}

#endif
