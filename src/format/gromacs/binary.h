/* binary.h: the numbers and strings of GROMACS's binary files, which are big-endian (XDR). */
#ifndef ANYMD_FORMAT_GROMACS_BINARY_H
#define ANYMD_FORMAT_GROMACS_BINARY_H

#include "format/output.h"
#include "model/vec.h"

void md_put_int(md_output *output, int32_t value);
void md_put_long(md_output *output, int64_t value);
void md_put_float(md_output *output, double value);
void md_put_double(md_output *output, double value);
/* Their count, and the bytes padded to a multiple of four. */
void md_put_bytes(md_output *output, const void *bytes, size_t size);
/* Times `scale`, in single precision; nothing if they are NULL. */
void md_put_vectors(md_output *output, const md_vec *vectors, size_t count, double scale);

/* The first failure sticks, and every later read gives zero, so that a reader can check once. */
typedef struct {
    FILE *file;
    uint64_t size, left; /* bytes */
    int real_bytes;      /* 4 unless the caller sets 8 */
    bool failed;
} md_binary;

/* Only a regular file can be read. On failure nothing needs closing. */
md_status md_binary_open(md_binary *in, const char *path, md_error *err);
void md_binary_close(md_binary *in);

void md_get_bytes(md_binary *in, void *bytes, size_t size);
void md_skip_bytes(md_binary *in, uint64_t size);
uint64_t md_get_unsigned(md_binary *in, int bytes);
int32_t md_get_int(md_binary *in);
int64_t md_get_long(md_binary *in);
double md_get_float(md_binary *in);
double md_get_double(md_binary *in);
double md_get_real(md_binary *in);
md_vec md_get_vector(md_binary *in);
/* The number of items that follow. It fails if the file has no room for them. */
size_t md_get_count(md_binary *in, size_t least_item_bytes);
/* What md_put_bytes wrote, as a string that is cut short to fit. */
void md_get_string(md_binary *in, char *text, size_t size);

#endif
