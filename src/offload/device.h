/* device.h: finding a device. */
#ifndef ANYMD_OFFLOAD_DEVICE_H
#define ANYMD_OFFLOAD_DEVICE_H

#include "model/error.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef enum { MD_DEVICE_AUTO, MD_DEVICE_HOST, MD_DEVICE_GPU, MD_DEVICE_NUMBER } md_device_choice;

/* The jobs of one process that run side by side. */
typedef struct {
    int count, own;
    const int64_t *atoms; /* of each */
} md_sharers;

typedef struct {
    md_device_choice choice;
    int number;  /* with MD_DEVICE_NUMBER: as md_devices_describe lists them */
    int turn;    /* otherwise: the search for a GPU begins so many devices on, and goes round */
    int threads; /* on the host; zero for every core that the process may use */
    int lanes;   /* on the host; zero for the processor's widest. Test builds also hold 32 and 64. */
    int units;   /* of a GPU; zero for all, or for a share of them */
    md_sharers sharers;
    bool portable; /* the back end in standard OpenMP alone, even where there is a tuned one */
} md_device_request;

typedef enum { MD_VECTORS_BASELINE, MD_VECTORS_AVX2, MD_VECTORS_AVX512 } md_vectors;

typedef struct {
    int number; /* for the device clause of a target region */
    bool host, gpu;
    int most_regions;              /* that the GPU runs at once */
    int copy, copies;              /* see copies.h; zero for a job that has the device to itself */
    int teams;                     /* a GPU's multiprocessors, or threads */
    int float_lanes, double_lanes; /* on a GPU, the multiply-adds of one team in a clock cycle */
    bool untried; /* a GPU model, or a way to make its code, of which the project has no record of a run */
    md_vectors vectors;
    char name[160];
    char passed_over[512]; /* why a GPU that is present is not used; empty if there is none */
} md_device;

md_status md_device_open(md_device *device, const md_device_request *request, md_error *err);

/* How many threads the host gives for md_device_request.threads. */
int md_host_threads(int requested);

/* Gives `line` one line for each device, with the reason if it cannot be used. */
void md_devices_describe(void (*line)(void *context, const char *text), void *context);

#endif
