/* probe.h: asks an offload device what it is, by running on it. */
#ifndef ANYMD_OFFLOAD_PROBE_H
#define ANYMD_OFFLOAD_PROBE_H

typedef enum { MD_VENDOR_NONE, MD_VENDOR_CPU, MD_VENDOR_NVIDIA, MD_VENDOR_AMD } md_vendor;

typedef struct {
    md_vendor vendor; /* MD_VENDOR_NONE if the region fell back to the host */
    int waves;        /* how many the device holds at once */
    char arch[16];    /* of an AMD GPU */
} md_probe;

md_probe md_device_probe(int number);

#endif
