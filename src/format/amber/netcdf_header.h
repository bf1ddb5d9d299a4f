/* netcdf_header.h: a check of a classic NetCDF header. libnetcdf allocates whatever a header claims. */
#ifndef ANYMD_FORMAT_AMBER_NETCDF_HEADER_H
#define ANYMD_FORMAT_AMBER_NETCDF_HEADER_H

#include <stdbool.h>
#include <stddef.h>

/* Whether all that the header of a CDF-1, CDF-2 or CDF-5 file lists lies within the file. */
bool md_netcdf_header_fits(const unsigned char *bytes, size_t size);

#endif
