/* netcdf_library.h: calls of libnetcdf, which md_netcdf_load loads, for the files of this folder. */
#ifndef ANYMD_FORMAT_AMBER_NETCDF_LIBRARY_H
#define ANYMD_FORMAT_AMBER_NETCDF_LIBRARY_H

#include <dlfcn.h>
#include <netcdf.h>
#include <stdbool.h>

extern void *md_netcdf_library;
#define NC_FUNCTION(function) ((__typeof__(&(function)))dlsym(md_netcdf_library, #function))

/* The library is not safe for threads, so each call holds a lock. No argument may make another call. */
void md_netcdf_enter(void);
int md_netcdf_leave(int code);
#define NC(function, ...) (md_netcdf_enter(), md_netcdf_leave(NC_FUNCTION(function)(__VA_ARGS__)))

/* Gives the library's code. */
int md_netcdf_open_file(const char *path, bool create, int mode, int *id);

#endif
