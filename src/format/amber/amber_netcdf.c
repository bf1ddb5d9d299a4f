#include "format/amber/amber_netcdf.h"

#include "format/amber/netcdf_header.h"
#include "format/amber/netcdf_library.h"
#include "format/output.h"
#include "format/text.h"

#include <endian.h>
#include <errno.h>
#include <limits.h>
#include <math.h>
#include <netcdf_mem.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

/* The library brings forty others with it, so it is loaded only by jobs that use it. */
void *md_netcdf_library;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

void md_netcdf_enter(void)
{
    pthread_mutex_lock(&lock);
}

int md_netcdf_leave(int code)
{
    pthread_mutex_unlock(&lock);
    return code;
}

md_status md_netcdf_load(md_error *err)
{
#pragma omp critical(netcdf)
    md_netcdf_library = md_netcdf_library ? md_netcdf_library : dlopen(ANYMD_NETCDF_LIBRARY, RTLD_NOW);
    return md_netcdf_library ? MD_OK : md_fail(err, MD_FAILED, "NetCDF files need %s", dlerror());
}

#define NC_TRY(call)                                                                                         \
    do {                                                                                                     \
        const int code_ = (call);                                                                            \
        if (code_ != NC_NOERR)                                                                               \
            return code_;                                                                                    \
    } while (0)

static const struct {
    const char *name, *units;
    double scale;
} parts[MD_FRAME_PARTS] = {{"coordinates", "angstrom", 1},
                           {"velocities", "angstrom/picosecond", MD_AMBER_VELOCITY},
                           {"forces", "kilocalorie/mole/angstrom", 1}};

bool md_is_netcdf(const char *path)
{
    struct stat about;
    unsigned char magic[4] = {0};
    FILE *file = stat(path, &about) == 0 && S_ISREG(about.st_mode) ? fopen(path, "rbe") : NULL;
    if (!file)
        return false;
    const bool whole = fread(magic, sizeof magic, 1, file) == 1;
    fclose(file);
    return whole && ((!memcmp(magic, "CDF", 3) && magic[3] <= 5) || !memcmp(magic, "\211HDF", 4));
}

enum { PADDING = 1 << 14 };

/* `size` comes in as the most that is allowed. Zeros follow the file's bytes. */
static md_status load_padded(const char *path, char **bytes, size_t *size, md_error *err)
{
    struct stat about;
    FILE *file = fopen(path, "rbe");
    md_status status = MD_OK;
    if (!file || fstat(fileno(file), &about) != 0) {
        status = md_fail(err, MD_BAD_INPUT, "%s: %s", path, strerror(errno));
    } else if ((size_t)about.st_size > *size) {
        status = md_fail(err, MD_BAD_INPUT, "%s: too large for a restart of this topology", path);
    } else if (!(*bytes = calloc((*size = (size_t)about.st_size) + PADDING, 1))) {
        status = md_out_of_memory(err);
    } else if (fread(*bytes, 1, *size, file) != *size) {
        status = md_fail(err, MD_BAD_INPUT, "%s: cannot read the whole file", path);
    } else if (**bytes == 'C' && !md_netcdf_header_fits((unsigned char *)*bytes, *size)) {
        status = md_fail(err, MD_BAD_INPUT, "%s: the file is cut short, or its header is damaged", path);
    }
    if (file)
        fclose(file);
    return status;
}

/* The variable must hold `count` numbers, which are multiplied by its scale factor. A single one is a time.
 */
static md_status read_numbers(int id, const char *path, const char *name, size_t count, double *values,
                              md_error *err)
{
    int variable, rank, dimension[3];
    size_t length = 0;
    double held = 1, scale = 1;
    if (NC(nc_inq_varid, id, name, &variable) || NC(nc_inq_varndims, id, variable, &rank) || rank > 3 ||
        NC(nc_inq_vardimid, id, variable, dimension))
        return md_fail(err, MD_BAD_INPUT, "%s: there is no variable \"%s\" as Amber defines it", path, name);
    for (int d = 0; d < rank; d++)
        held *= NC(nc_inq_dimlen, id, dimension[d], &length) ? 0 : (double)length;
    if (held != (double)count)
        return md_fail(err, MD_BAD_INPUT, "%s: \"%s\" holds %.0f numbers, not %zu", path, name, held, count);
    bool valid = NC(nc_get_var_double, id, variable, values) == NC_NOERR;
    if (NC(nc_inq_attlen, id, variable, "scale_factor", &length) == NC_NOERR)
        valid &= length == 1 && NC(nc_get_att_double, id, variable, "scale_factor", &scale) == NC_NOERR;
    for (size_t i = 0; valid && i < count; i++)
        valid = fabs(values[i] *= scale) < (count == 1 ? 1e15 : MD_MAX_COORDINATE);
    return valid ? MD_OK
                 : md_fail(err, MD_BAD_INPUT, "%s: \"%s\" is cut short or holds what is not a number", path,
                           name);
}

static bool has_variable(int id, const char *name)
{
    int variable;
    return NC(nc_inq_varid, id, name, &variable) == NC_NOERR;
}

static md_status read_cell(int id, const char *path, md_cell *cell, md_error *err)
{
    double length[3], angle[3];
    MD_TRY(read_numbers(id, path, "cell_lengths", 3, length, err));
    MD_TRY(read_numbers(id, path, "cell_angles", 3, angle, err));
    if (length[0] == 0 && length[1] == 0 && length[2] == 0)
        return MD_OK;
    *cell = md_cell_from_lengths(length, angle);
    if (fmin(length[0], fmin(length[1], length[2])) <= 0 || !(md_cell_volume(cell) > 0))
        return md_fail(err, MD_BAD_INPUT, "%s: the cell's lengths and angles enclose no volume", path);
    return MD_OK;
}

static md_status read_restart(int id, const char *path, size_t atoms, md_state *state, md_rst7 *rst7,
                              md_error *err)
{
    int dimension;
    size_t length = 0;
    if (NC(nc_inq_dimid, id, "frame", &dimension) == NC_NOERR)
        return md_fail(err, MD_BAD_INPUT, "%s: this is a trajectory, not a restart file", path);
    if (NC(nc_inq_dimid, id, "atom", &dimension) || NC(nc_inq_dimlen, id, dimension, &length) ||
        length != atoms)
        return md_fail(err, MD_BAD_INPUT, "%s: the file has %zu atoms but the topology has %zu", path, length,
                       atoms);
    if (NC(nc_inq_attlen, id, NC_GLOBAL, "title", &length) || length >= sizeof rst7->title ||
        NC(nc_get_att_text, id, NC_GLOBAL, "title", rst7->title))
        rst7->title[0] = '\0';
    MD_TRY(md_state_create(state, atoms, err));
    MD_TRY(read_numbers(id, path, "coordinates", 3 * atoms, (double *)state->position, err));
    rst7->has_velocities = has_variable(id, "velocities");
    if (rst7->has_velocities)
        MD_TRY(read_numbers(id, path, "velocities", 3 * atoms, (double *)state->velocity, err));
    if (has_variable(id, "time"))
        MD_TRY(read_numbers(id, path, "time", 1, &rst7->time, err));
    return has_variable(id, "cell_lengths") ? read_cell(id, path, &state->cell, err) : MD_OK;
}

md_status md_ncrst_read(const char *path, size_t atoms, md_state *state, md_rst7 *rst7, md_error *err)
{
    *state = (md_state){0};
    *rst7 = (md_rst7){0};
    MD_TRY(md_netcdf_load(err));
    char *bytes = NULL;
    size_t size = 256 * atoms + (1 << 20);
    md_status status = load_padded(path, &bytes, &size, err);
    if (status == MD_OK) {
        int id;
        const int code = NC(nc_open_mem, "restart", NC_NOWRITE, size + PADDING, bytes, &id);
        /* Now that the header is read, the data that a file has lost must read as NaN, not as zero. */
        memset(bytes + size, 0xff, PADDING);
        status = code ? md_fail(err, MD_BAD_INPUT, "%s: %s", path, NC_FUNCTION(nc_strerror)(code))
                      : read_restart(id, path, atoms, state, rst7, err);
        if (code == NC_NOERR)
            NC(nc_close, id);
    }
    free(bytes);
    if (status != MD_OK)
        md_state_free(state);
    return status;
}

static int put_text(int id, int variable, const char *name, const char *text)
{
    return NC(nc_put_att_text, id, variable, name, strlen(text), text);
}

/* `dimensions` are named, and end with NULL. */
static int define(int id, const char *name, nc_type type, const char *units, const char *const *dimensions)
{
    int dimension[3], rank = 0, variable;
    for (; dimensions[rank]; rank++)
        NC_TRY(NC(nc_inq_dimid, id, dimensions[rank], &dimension[rank]));
    NC_TRY(NC(nc_def_var, id, name, type, rank, dimension, &variable));
    if (units == parts[MD_FRAME_VELOCITIES].units)
        NC_TRY(NC(nc_put_att_double, id, variable, "scale_factor", NC_DOUBLE, 1,
                  &parts[MD_FRAME_VELOCITIES].scale));
    return units ? put_text(id, variable, "units", units) : NC_NOERR;
}

#define DIMENSIONS(...) ((const char *const[]){__VA_ARGS__, NULL})

static int define_cell(int id, bool restart)
{
    int unused;
    NC_TRY(NC(nc_def_dim, id, "cell_spatial", 3, &unused));
    NC_TRY(NC(nc_def_dim, id, "label", 5, &unused));
    NC_TRY(NC(nc_def_dim, id, "cell_angular", 3, &unused));
    NC_TRY(define(id, "cell_spatial", NC_CHAR, NULL, DIMENSIONS("cell_spatial")));
    NC_TRY(define(id, "cell_angular", NC_CHAR, NULL, DIMENSIONS("cell_angular", "label")));
    NC_TRY(define(id, "cell_lengths", NC_DOUBLE, "angstrom", DIMENSIONS("frame", "cell_spatial") + restart));
    return define(id, "cell_angles", NC_DOUBLE, "degree", DIMENSIONS("frame", "cell_angular") + restart);
}

static int put_labels(int id, const char *name, const char *labels)
{
    int variable;
    return NC(nc_inq_varid, id, name, &variable) == NC_NOERR ? NC(nc_put_var_text, id, variable, labels)
                                                             : NC_NOERR;
}

/* A restart is a frame in double precision, without the dimension "frame". */
static int write_header(int id, bool restart, const char *title, const md_amber_frame *frame)
{
    const nc_type real = restart ? NC_DOUBLE : NC_FLOAT;
    const char *const attributes[][2] = {{"title", title},
                                         {"application", "AMBER"},
                                         {"program", "anymd"},
                                         {"programVersion", ANYMD_VERSION},
                                         {"Conventions", restart ? "AMBERRESTART" : "AMBER"},
                                         {"ConventionVersion", "1.0"}};
    int unused;
    for (size_t a = 0; a < sizeof attributes / sizeof *attributes; a++)
        NC_TRY(put_text(id, NC_GLOBAL, attributes[a][0], attributes[a][1]));
    /* In memory, the padding between variables would hold whatever was there. */
    NC_TRY(NC(nc_set_fill, id, restart ? NC_FILL : NC_NOFILL, &unused));
    if (!restart)
        NC_TRY(NC(nc_def_dim, id, "frame", NC_UNLIMITED, &unused));
    NC_TRY(NC(nc_def_dim, id, "spatial", 3, &unused));
    NC_TRY(NC(nc_def_dim, id, "atom", frame->atoms, &unused));
    NC_TRY(define(id, "time", real, "picosecond", DIMENSIONS("frame") + restart));
    NC_TRY(define(id, "spatial", NC_CHAR, NULL, DIMENSIONS("spatial")));
    for (int p = 0; p < MD_FRAME_PARTS; p++)
        if (frame->part[p])
            NC_TRY(define(id, parts[p].name, real, parts[p].units,
                          DIMENSIONS("frame", "atom", "spatial") + restart));
    if (frame->temperature > 0)
        NC_TRY(define(id, "temp0", NC_DOUBLE, "kelvin", DIMENSIONS("frame") + restart));
    if (md_cell_periodic_edges(&frame->cell))
        NC_TRY(define_cell(id, restart));
    NC_TRY(NC(nc_enddef, id));
    NC_TRY(put_labels(id, "spatial", "xyz"));
    NC_TRY(put_labels(id, "cell_spatial", "abc"));
    return put_labels(id, "cell_angular", "alphabeta gamma");
}

/* Writes one number, `rows` numbers or `rows` vectors, as the variable has room for. */
static int put_numbers(int id, bool restart, size_t frame, const char *name, size_t rows,
                       const double *values)
{
    int variable;
    const size_t start[3] = {frame, 0, 0}, count[3] = {1, rows, 3};
    NC_TRY(NC(nc_inq_varid, id, name, &variable));
    return NC(nc_put_vara_double, id, variable, start + restart, count + restart, values);
}

static int put_part(int id, bool restart, size_t index, const md_amber_frame *frame, int p)
{
    if (parts[p].scale == 1)
        return put_numbers(id, restart, index, parts[p].name, frame->atoms, (const double *)frame->part[p]);
    double *stored = malloc(3 * frame->atoms * sizeof *stored);
    if (!stored)
        return NC_ENOMEM;
    for (size_t k = 0; k < 3 * frame->atoms; k++)
        stored[k] = frame->part[p][k / 3].at[k % 3] / parts[p].scale;
    const int code = put_numbers(id, restart, index, parts[p].name, frame->atoms, stored);
    free(stored);
    return code;
}

static int write_frame(int id, bool restart, size_t index, const char *title, const md_amber_frame *frame)
{
    if (index == 0)
        NC_TRY(write_header(id, restart, title, frame));
    NC_TRY(put_numbers(id, restart, index, "time", 1, &frame->time));
    if (frame->temperature > 0)
        NC_TRY(put_numbers(id, restart, index, "temp0", 1, &frame->temperature));
    for (int p = 0; p < MD_FRAME_PARTS; p++)
        if (frame->part[p])
            NC_TRY(put_part(id, restart, index, frame, p));
    if (!md_cell_periodic_edges(&frame->cell))
        return NC_NOERR;
    double length[3], angle[3];
    md_cell_to_lengths(&frame->cell, length, angle);
    NC_TRY(put_numbers(id, restart, index, "cell_lengths", 3, length));
    return put_numbers(id, restart, index, "cell_angles", 3, angle);
}

static md_status write_verdict(int code, const char *path, md_error *err)
{
    return code == NC_NOERR
               ? MD_OK
               : md_fail(err, MD_FAILED, "cannot write %s: %s", path, NC_FUNCTION(nc_strerror)(code));
}

static int compose_restart(const char *title, const md_amber_frame *frame, NC_memio *image)
{
    int id;
    NC_TRY(NC(nc_create_mem, "restart", NC_64BIT_OFFSET, 0, &id));
    const int written = write_frame(id, true, 0, title, frame), closed = NC(nc_close_memio, id, image);
    return written != NC_NOERR ? written : closed;
}

md_status md_ncrst_write(const char *path, const md_state *state, const md_rst7 *rst7, md_error *err)
{
    const md_amber_frame frame = {state->atoms,
                                  rst7->time,
                                  {state->position, rst7->has_velocities ? state->velocity : NULL},
                                  .cell = state->cell};
    MD_TRY(md_netcdf_load(err));
    NC_memio image = {0};
    md_output output;
    md_status status = write_verdict(compose_restart(rst7->title, &frame, &image), path, err);
    if (status == MD_OK)
        status = md_output_open(&output, path, MD_OUTPUT_REPLACE, err);
    if (status == MD_OK) {
        md_output_write(&output, image.memory, image.size);
        status = md_output_close(&output, err);
    }
    free(image.memory);
    return status;
}

int md_netcdf_open_file(const char *path, bool create, int mode, int *id)
{
    /* The library would take some relative names for URLs. */
    char name[PATH_MAX + 8];
    size_t buffer = 1 << 18;
    snprintf(name, sizeof name, "%s%s", path[0] == '/' ? "" : "./", path);
    return create ? NC(nc__create, name, mode, 0, &buffer, id) : NC(nc__open, name, mode, &buffer, id);
}

static md_status open_trajectory(md_netcdf_trajectory *trajectory, bool create, md_error *err)
{
    MD_TRY(md_netcdf_load(err));
    const int code = md_netcdf_open_file(trajectory->path, create,
                                         create ? NC_CLOBBER | NC_64BIT_OFFSET : NC_WRITE, &trajectory->id);
    trajectory->open = code == NC_NOERR;
    return write_verdict(code, trajectory->path, err);
}

/* The library cannot drop frames. Their number follows the file's first four bytes. */
md_status md_netcdf_trajectory_continue(md_netcdf_trajectory *trajectory, md_error *err)
{
    int unused;
    md_output_patch(&trajectory->file, 4, &(uint32_t){htobe32((uint32_t)trajectory->frames)},
                    sizeof(uint32_t));
    MD_TRY(md_output_flush(&trajectory->file, err));
    MD_TRY(open_trajectory(trajectory, false, err));
    return write_verdict(NC(nc_set_fill, trajectory->id, NC_NOFILL, &unused), trajectory->path, err);
}

static int append_frame(md_netcdf_trajectory *trajectory, const md_amber_frame *frame)
{
    NC_TRY(write_frame(trajectory->id, false, trajectory->frames++, trajectory->title, frame));
    NC_TRY(NC(nc_sync, trajectory->id));
    return fseeko(trajectory->file.file, 0, SEEK_END) == 0 ? NC_NOERR : errno;
}

md_status md_netcdf_trajectory_write(md_netcdf_trajectory *trajectory, const md_amber_frame *frame,
                                     md_error *err)
{
    if (!trajectory->open) {
        trajectory->frames = 0;
        MD_TRY(md_output_open(&trajectory->file, trajectory->path, MD_OUTPUT_STREAM, err));
        MD_TRY(open_trajectory(trajectory, true, err));
    }
    return write_verdict(append_frame(trajectory, frame), trajectory->path, err);
}

md_status md_netcdf_trajectory_close(md_netcdf_trajectory *trajectory, md_error *err)
{
    const int code = trajectory->open ? NC(nc_close, trajectory->id) : NC_NOERR;
    trajectory->open = false;
    md_output_abandon(&trajectory->file);
    return write_verdict(code, trajectory->path, err);
}
