#include "format/namd/namd_binary.h"

#include "format/text.h"

#include <errno.h>
#include <math.h>
#include <string.h>

static md_status read_values(FILE *file, const char *path, size_t atoms, double scale, md_vec *values,
                             md_error *err)
{
    uint32_t count;
    if (fread(&count, sizeof count, 1, file) != 1)
        return md_fail(err, MD_BAD_INPUT, "%s: the file is empty or unreadable", path);
    if (count != atoms && __builtin_bswap32(count) != atoms)
        return md_fail(err, MD_BAD_INPUT,
                       "%s: not a binary file of the structure's %zu atoms; its header says %u", path, atoms,
                       count);
    if (fread(values, sizeof *values, atoms, file) != atoms || fgetc(file) != EOF)
        return md_fail(err, MD_BAD_INPUT, "%s: the file's length does not fit its %zu atoms", path, atoms);
    for (size_t i = 0; i < atoms; i++)
        for (int d = 0; d < 3; d++) {
            double *value = &values[i].at[d];
            if (count != atoms) {
                uint64_t bits;
                memcpy(&bits, value, sizeof bits);
                bits = __builtin_bswap64(bits);
                memcpy(value, &bits, sizeof bits);
            }
            *value *= scale;
            if (!(fabs(*value) < MD_MAX_COORDINATE))
                return md_fail(err, MD_BAD_INPUT, "%s: atom %zu has a value that is not finite, or too large",
                               path, i + 1);
        }
    return MD_OK;
}

md_status md_read_namd_binary(const char *path, size_t atoms, double scale, md_vec *values, md_error *err)
{
    FILE *file = fopen(path, "rbe");
    if (!file)
        return md_fail(err, MD_BAD_INPUT, "%s: %s", path, strerror(errno));
    const md_status status = read_values(file, path, atoms, scale, values, err);
    fclose(file);
    return status;
}

void md_write_namd_binary(md_output *output, size_t atoms, double scale, const md_vec *values)
{
    enum { CHUNK = 2048 };
    const uint32_t count = (uint32_t)atoms;
    md_output_write(output, &count, sizeof count);
    for (size_t first = 0; first < atoms; first += CHUNK) {
        md_vec scaled[CHUNK];
        const size_t size = atoms - first < CHUNK ? atoms - first : CHUNK;
        for (size_t i = 0; i < size; i++)
            scaled[i] = md_vec_scale(scale, values[first + i]);
        md_output_write(output, scaled, size * sizeof *scaled);
    }
}
