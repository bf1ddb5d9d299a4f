/* netcdf_library.h: calls of libnetcdf, which md_netcdf_load loads, for the files of this folder. */
#ifndef ANYMD_FORMAT_AMBER_NETCDF_LIBRARY_H
#define ANYMD_FORMAT_AMBER_NETCDF_LIBRARY_H

#include <dlfcn.h>
#include <netcdf.h>
#include <pthread.h>
#include <stdbool.h>

extern void *md_netcdf_library;
#define NC(function) ((__typeof__(&(function)))dlsym(md_netcdf_library, #function))

/* The library is not safe for threads. Frames are read on another, so reading and writing them takes this. */
extern pthread_mutex_t md_netcdf_frame_lock;

/* Gives the library's code. */
int md_netcdf_open_file(const char *path, bool create, int mode, int *id);

#endif
