#include "format/gromacs/binary.h"

#include <endian.h>
#include <errno.h>
#include <string.h>
#include <sys/stat.h>

void md_put_int(md_output *output, int32_t value)
{
    md_output_write(output, &(uint32_t){htobe32((uint32_t)value)}, 4);
}

void md_put_long(md_output *output, int64_t value)
{
    md_output_write(output, &(uint64_t){htobe64((uint64_t)value)}, 8);
}

static int32_t float_bits(double value)
{
    int32_t bits;
    memcpy(&bits, &(float){(float)value}, sizeof bits);
    return bits;
}

void md_put_float(md_output *output, double value)
{
    md_put_int(output, float_bits(value));
}

void md_put_double(md_output *output, double value)
{
    int64_t bits;
    memcpy(&bits, &value, sizeof bits);
    md_put_long(output, bits);
}

void md_put_bytes(md_output *output, const void *bytes, size_t size)
{
    md_put_int(output, (int32_t)size);
    md_output_write(output, bytes, size);
    md_output_write(output, "\0\0\0", -size % 4);
}

void md_put_vectors(md_output *output, const md_vec *vectors, size_t count, double scale)
{
    enum { BATCH = 512 };
    uint32_t words[3 * BATCH];
    for (size_t first = 0; vectors && first < count; first += BATCH) {
        const size_t values = 3 * (count - first < BATCH ? count - first : BATCH);
        for (size_t i = 0; i < values; i++)
            words[i] = htobe32((uint32_t)float_bits(scale * vectors[first + i / 3].at[i % 3]));
        md_output_write(output, words, 4 * values);
    }
}

md_status md_binary_open(md_binary *in, const char *path, md_error *err)
{
    struct stat about;
    *in = (md_binary){.real_bytes = 4};
    if (stat(path, &about) != 0)
        return md_fail(err, MD_BAD_INPUT, "%s: %s", path, strerror(errno));
    if (!S_ISREG(about.st_mode))
        return md_fail(err, MD_BAD_INPUT, "%s is not a regular file", path);
    in->size = in->left = (uint64_t)about.st_size;
    in->file = fopen(path, "rbe");
    return in->file ? MD_OK : md_fail(err, MD_BAD_INPUT, "%s: %s", path, strerror(errno));
}

void md_binary_close(md_binary *in)
{
    if (in->file)
        fclose(in->file);
    in->file = NULL;
}

void md_get_bytes(md_binary *in, void *bytes, size_t size)
{
    in->failed = in->failed || size > in->left || fread_unlocked(bytes, 1, size, in->file) != size;
    if (in->failed)
        memset(bytes, 0, size);
    else
        in->left -= size;
}

void md_skip_bytes(md_binary *in, uint64_t size)
{
    char few[256]; /* a seek would cost a system call */
    if (size <= sizeof few) {
        md_get_bytes(in, few, size);
        return;
    }
    in->failed = in->failed || size > in->left || fseeko(in->file, (off_t)size, SEEK_CUR) != 0;
    in->left -= in->failed ? 0 : size;
}

uint64_t md_get_unsigned(md_binary *in, int bytes)
{
    uint64_t bits = 0;
    md_get_bytes(in, (char *)(&bits + 1) - bytes, (size_t)bytes);
    return be64toh(bits);
}

int32_t md_get_int(md_binary *in)
{
    return (int32_t)md_get_unsigned(in, 4);
}

int64_t md_get_long(md_binary *in)
{
    return (int64_t)md_get_unsigned(in, 8);
}

double md_get_float(md_binary *in)
{
    float value;
    memcpy(&value, &(int32_t){md_get_int(in)}, sizeof value);
    return value;
}

double md_get_double(md_binary *in)
{
    double value;
    memcpy(&value, &(int64_t){md_get_long(in)}, sizeof value);
    return value;
}

double md_get_real(md_binary *in)
{
    return in->real_bytes == 8 ? md_get_double(in) : md_get_float(in);
}

md_vec md_get_vector(md_binary *in)
{
    md_vec vector;
    for (int d = 0; d < 3; d++)
        vector.at[d] = md_get_real(in);
    return vector;
}

size_t md_get_count(md_binary *in, size_t least_item_bytes)
{
    const int32_t count = md_get_int(in);
    in->failed |= count < 0 || (uint64_t)count > in->left / least_item_bytes;
    return in->failed ? 0 : (size_t)count;
}

void md_get_string(md_binary *in, char *text, size_t size)
{
    const size_t length = md_get_count(in, 1), kept = length < size ? length : size - 1;
    md_get_bytes(in, text, kept);
    text[kept] = '\0';
    md_skip_bytes(in, length - kept + -length % 4);
}
