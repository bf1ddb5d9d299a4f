/* probe.h: asks an offload device what it is, by running on it. */
#ifndef ANYMD_OFFLOAD_PROBE_H
#define ANYMD_OFFLOAD_PROBE_H

typedef enum { MD_VENDOR_NONE, MD_VENDOR_CPU, MD_VENDOR_NVIDIA, MD_VENDOR_AMD } md_vendor;

/* MD_VENDOR_NONE if the region fell back to the host. `waves` is how many the device holds at once. */
md_vendor md_device_probe(int number, int *waves);

#endif
