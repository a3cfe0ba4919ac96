#include "usage.h"

#include "check.h"

#include <dirent.h>
#include <fcntl.h>
#include <malloc.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { STAT_BLOCK_BYTES = 512 };

static FILE *open_file(const char *path, const char *mode)
{
    FILE *file = fopen(path, mode);
    REQUIRE(file, "cannot open %s", path);
    return file;
}

static long status_bytes(const char *key)
{
    char line[256];
    long bytes = 0;
    FILE *status = open_file("/proc/self/status", "r");
    while (fgets(line, sizeof line, status))
        if (strncmp(line, key, strlen(key)) == 0)
            bytes = strtol(line + strlen(key), NULL, 10) * KIB;
    fclose(status);
    return bytes;
}

static long count_mappings(void)
{
    long lines = 0;
    FILE *maps = open_file("/proc/self/maps", "r");
    for (int byte; (byte = getc(maps)) != EOF;)
        lines += byte == '\n';
    fclose(maps);
    return lines;
}

static void count_descriptors(struct usage *usage)
{
    DIR *folder = opendir("/proc/self/fd");
    REQUIRE(folder, "cannot list the descriptors");
    for (const struct dirent *entry; (entry = readdir(folder)); usage->descriptors++) {
        char target[256] = "";
        struct stat file;
        if (readlinkat(dirfd(folder), entry->d_name, target, sizeof target - 1) > 0 &&
            strstr(target, "memfd:coll_sparse") &&
            fstatat(dirfd(folder), entry->d_name, &file, 0) == 0)
            usage->shared += file.st_blocks * STAT_BLOCK_BYTES;
    }
    closedir(folder);
    const char *local_ranks = getenv("OMPI_COMM_WORLD_LOCAL_SIZE");
    REQUIRE(local_ranks, "the launcher does not say how many ranks the node has");
    usage->shared /= strtol(local_ranks, NULL, 10);
}

struct usage usage_now(void)
{
    struct mallinfo2 heap = mallinfo2();
    struct usage usage = {.heap = (long)(heap.uordblks + heap.hblkhd),
                          .resident = status_bytes("VmRSS:"),
                          .peak_resident = status_bytes("VmHWM:"),
                          .address_space = status_bytes("VmSize:"),
                          .mappings = count_mappings()};
    count_descriptors(&usage);
    return usage;
}

void usage_reset_peak(void)
{
    FILE *control = open_file("/proc/self/clear_refs", "w");
    fputs("5", control);
    fclose(control);
}
