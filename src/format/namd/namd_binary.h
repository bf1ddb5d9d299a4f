/* namd_binary.h: NAMD's binary .coor and .vel files: a 32-bit count, then x, y and z as doubles. */
#ifndef ANYMD_FORMAT_NAMD_BINARY_H
#define ANYMD_FORMAT_NAMD_BINARY_H

#include "format/output.h"
#include "model/vec.h"

/* The time unit of binary velocities and of DCD headers, in ps. */
#define MD_AKMA_TIME 0.04888821

/* Accepts either byte order. The values are multiplied by `scale`. */
md_status md_read_namd_binary(const char *path, size_t atoms, double scale, md_vec *values, md_error *err);
void md_write_namd_binary(md_output *output, size_t atoms, double scale, const md_vec *values);

#endif
