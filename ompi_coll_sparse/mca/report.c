#include "mca/report.h"

#include "engine/bootstrap/service.h"
#include "engine/settings.h"
#include "engine/watch/stall.h"
#include "mca/summary.h"

#include <ctype.h>
#include <errno.h>

enum { MOST_RUNS_OF_A_JOB = 100000 };

static uint64_t started;

static void add(void *target, const void *left, const void *right, size_t bytes)
{
    if (target != left && target != right)
        memcpy(target, right, bytes);
    sparse_summary_add(target, target == left ? right : left);
}

/* NULL when out of memory. */
static struct sparse_summary *own_summary(uint64_t ended)
{
    struct sparse_summary *own = calloc(1, sizeof *own);
    if (!own)
        return NULL;
    own->ranks = 1;
    own->nanoseconds = ended - started;
    sparse_counters_read(&own->counters, &own->profile);
    own->latest->lateness = sparse_own_lateness();
    own->latest->rank = ompi_comm_rank(MPI_COMM_WORLD);
    sparse_host_of(MPI_COMM_WORLD, own->latest->rank, own->latest->host);
    return own;
}

/* The batch system's name for the job, or else Open MPI's number. */
static void print_job(FILE *out)
{
    static const char *const variables[] = {"SLURM_JOB_ID", "PBS_JOBID", "LSB_JOBID", "FLUX_JOB_ID",
                                            "JOB_ID"};
    const char *name = NULL;
    for (size_t i = 0; i < sizeof variables / sizeof *variables && !(name && *name); i++)
        name = getenv(variables[i]);
    if (!name || !*name)
        fprintf(out, "%u", (unsigned)OMPI_PROC_MY_NAME->jobid);
    for (const char *at = name; at && *at; at++)
        fputc(isalnum((unsigned char)*at) || (at > name && strchr(".-", *at)) ? *at : '_', out);
}

static void expand(char path[PATH_MAX], const char *pattern, int run)
{
    FILE *out = fmemopen(path, PATH_MAX - 1, "w");
    for (const char *at = pattern; out && *at; at++) {
        if (strncmp(at, "%j", 2) != 0) {
            fputc(*at, out);
            continue;
        }
        print_job(out);
        if (run > 1)
            fprintf(out, "-%d", run);
        at++;
    }
    if (out)
        fclose(out);
}

/* A job may run many programs, so with %j no report replaces another. */
static FILE *create(char path[PATH_MAX], const char *pattern)
{
    FILE *out;
    int run = 1;
    do {
        expand(path, pattern, run);
        out = fopen(path, strstr(pattern, "%j") ? "wxe" : "we");
    } while (!out && errno == EEXIST && ++run <= MOST_RUNS_OF_A_JOB);
    return out;
}

static void write_report(struct sparse_summary *summary, const struct sparse_layout *world)
{
    char path[PATH_MAX] = "";
    FILE *out =
        strcmp(sparse_settings.report, "-") == 0 ? stderr : create(path, sparse_settings.report);
    if (out)
        sparse_summary_print(summary, world, out);
    if (!out || (out != stderr && fclose(out) != 0)) {
        sparse_say("warning: cannot write the report to %s: %s", path, strerror(errno));
        sparse_summary_print(summary, world, stderr);
    }
}

/* A stalled job cannot add up its ranks' counters. */
static void write_own_report(void)
{
    struct sparse_map *map = sparse_map_acquire(MPI_COMM_WORLD->c_local_group);
    struct sparse_summary *own = map ? own_summary(sparse_now()) : NULL;
    if (own)
        write_report(own, &map->layout);
    if (map)
        sparse_map_release(map);
    free(own);
}

int sparse_report_start(const struct sparse_layout *world)
{
    int status = sparse_arrivals_start(world);
    started = sparse_now();
    sparse_counting++;
    sparse_before_abort = write_own_report;
    return status;
}

int sparse_report_finish(const struct sparse_layout *world)
{
    uint64_t ended = sparse_now();
    sparse_counting--;
    sparse_before_abort = NULL;
    int status = sparse_arrivals_finish(world);
    struct sparse_summary *summary = status == OMPI_SUCCESS ? own_summary(ended) : NULL;
    if (!summary)
        return status == OMPI_SUCCESS ? OMPI_ERR_OUT_OF_RESOURCE : status;
    status = sparse_service(world, MPI_COMM_WORLD, summary, sizeof *summary, add);
    if (status == OMPI_SUCCESS && ompi_comm_rank(MPI_COMM_WORLD) == 0)
        write_report(summary, world);
    free(summary);
    return status;
}
