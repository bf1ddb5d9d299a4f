/* results.h: what the benchmark found on each device, its JSON file, and the portability score. */
#ifndef ANYMD_BENCH_RESULTS_H
#define ANYMD_BENCH_RESULTS_H

#include "bench/water.h"
#include "offload/ceiling.h"

/* Of the file's layout, the problem and the count of work together. */
#define MD_BENCH_VERSION 1

enum { MD_BENCH_MAX_SIZES = 8, MD_BENCH_MAX_DEVICES = 64 };

typedef struct {
    int64_t atoms, steps, list_builds;
    double us_per_step;
    double flops, bytes; /* useful, in one step */
    double coulomb_cutoff;
    int mesh_grid[3], mesh_order;
    md_water_condition condition; /* after the last step */
    int phase_count;
    struct {
        char name[32];
        double us_per_step;
    } phase[MD_MAX_PHASES]; /* under the sequential schedule */
} md_bench_size;

/* One build of the kernels on one device. */
typedef struct {
    char name[256];                 /* of the device */
    bool portable;                  /* the back end */
    char compiler[32];              /* empty in the files of release 0.1.0 */
    char failure[sizeof(md_error)]; /* empty if it passed; otherwise it has no ceilings and no sizes */
    char program[64], date[32];     /* anymd's version, and when it ran */
    const char *file;               /* that it was read from, or NULL */
    md_ceilings ceilings;
    int size_count;
    md_bench_size size[MD_BENCH_MAX_SIZES]; /* ascending */
} md_bench_device;

typedef MD_LIST(md_bench_device) md_bench_results;

double md_bench_ns_per_day(const md_bench_size *size);

/* Fractions of the two ceilings. Only the first is scored, since caches may spare a device the traffic. */
typedef struct {
    double arithmetic, bandwidth;
} md_bench_shares;

md_bench_shares md_bench_shares_of(const md_bench_device *device, const md_bench_size *size);

/* As in "tuned, Clang 19". */
typedef struct {
    char text[64];
} md_bench_build;

md_bench_build md_bench_build_of(const md_bench_device *device);

/* Phases are reported in these parts. */
enum { MD_BENCH_PARTS = 7 };
extern const char *const md_bench_part_names[MD_BENCH_PARTS];

/* Microseconds per step. */
double md_bench_part_time(const md_bench_size *size, int part);

/* NULL if the device did not time that size. */
const md_bench_size *md_bench_find_size(const md_bench_device *device, int64_t atoms);
/* The score takes the tuned builds, or if there are none, all. */
size_t md_bench_scored_count(const md_bench_results *results);
bool md_bench_is_scored(const md_bench_results *results, const md_bench_device *device);
/* The largest size that every scored device timed, failed ones apart; zero if there is none. */
int64_t md_bench_common_size(const md_bench_results *results);
/* Pennycook, Sewall and Lee's: the harmonic mean of the arithmetic shares at one size, or zero if a device
 * has no time for it. */
double md_bench_score(const md_bench_results *results, int64_t atoms);

md_status md_bench_write(const md_bench_results *results, const char *path, md_error *err);
/* Appends the file's devices, which keep the pointer `path`. */
md_status md_bench_read(md_bench_results *results, const char *path, md_error *err);

#endif
