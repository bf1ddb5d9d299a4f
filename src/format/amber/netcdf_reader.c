/* Reads the frames of Amber's NetCDF trajectories. */
#include "format/amber/amber_netcdf.h"
#include "format/amber/netcdf_header.h"
#include "format/amber/netcdf_library.h"
#include "format/trajectory.h"

#include <errno.h>
#include <string.h>
#include <sys/mman.h>

/* The library would read the frames that a file has lost as zeros. */
static md_status check_length(const md_trajectory *trajectory, md_error *err)
{
    const size_t size = trajectory->in.size;
    unsigned char *bytes = mmap(NULL, size, PROT_READ, MAP_PRIVATE, fileno(trajectory->in.file), 0);
    if (bytes == MAP_FAILED)
        return md_fail(err, MD_FAILED, "%s", strerror(errno));
    const bool fits = *bytes != 'C' || md_netcdf_header_fits(bytes, size);
    munmap(bytes, size);
    return fits ? MD_OK : md_fail(err, MD_BAD_INPUT, "the file is cut short, or its header is damaged");
}

/* False unless the variable exists with that rank. */
static bool find_variable(int id, const char *name, int rank, int *variable, size_t length[3])
{
    int own_rank, dimension[3];
    bool found = !NC(nc_inq_varid, id, name, variable) && !NC(nc_inq_varndims, id, *variable, &own_rank) &&
                 own_rank == rank && !NC(nc_inq_vardimid, id, *variable, dimension);
    for (int d = 0; found && d < rank; d++)
        found = !NC(nc_inq_dimlen, id, dimension[d], &length[d]);
    return found;
}

static md_status open_file(md_trajectory *trajectory, md_error *err)
{
    int variable, *id = &trajectory->netcdf.id;
    size_t length[3];
    MD_TRY(check_length(trajectory, err));
    MD_TRY(md_netcdf_load(err));
    const int code = md_netcdf_open_file(trajectory->path, false, NC_NOWRITE, id);
    if (!(trajectory->netcdf.open = code == NC_NOERR))
        return md_fail(err, MD_BAD_INPUT, "%s", NC_FUNCTION(nc_strerror)(code));
    if (!find_variable(*id, "coordinates", 3, &variable, length) || length[2] != 3)
        return md_fail(err, MD_BAD_INPUT, "it has no frames of \"coordinates\"; is it a restart file?");
    trajectory->netcdf.frames = length[0];
    trajectory->has_cell = NC(nc_inq_varid, *id, "cell_lengths", &variable) == NC_NOERR;
    return md_trajectory_check_atoms(trajectory, (int64_t)length[1], err);
}

/* The next frame's `rows` vectors; or, without any rows, its one. */
static md_status read_vectors(const md_trajectory *trajectory, const char *name, size_t rows, md_vec *vector,
                              md_error *err)
{
    const int id = trajectory->netcdf.id;
    const size_t start[3] = {(size_t)trajectory->frames, 0, 0}, count[3] = {1, rows ? rows : 3, 3};
    size_t length[3];
    int variable;
    double scale = 1;
    if (!find_variable(id, name, rows ? 3 : 2, &variable, length) ||
        NC(nc_get_vara_double, id, variable, start, count, vector->at) ||
        (NC(nc_inq_attlen, id, variable, "scale_factor", length) == NC_NOERR &&
         (*length != 1 || NC(nc_get_att_double, id, variable, "scale_factor", &scale))))
        return md_fail(err, MD_BAD_INPUT, "\"%s\" is not there as Amber defines it", name);
    for (size_t r = 0; scale != 1 && r < (rows ? rows : 1); r++)
        vector[r] = md_vec_scale(scale, vector[r]);
    return MD_OK;
}

static md_status read_frame(const md_trajectory *trajectory, md_stored_frame *frame, md_error *err)
{
    md_vec length, angle;
    MD_TRY(read_vectors(trajectory, "coordinates", trajectory->atoms, frame->position, err));
    if (!trajectory->has_cell)
        return MD_OK;
    MD_TRY(read_vectors(trajectory, "cell_lengths", 0, &length, err));
    MD_TRY(read_vectors(trajectory, "cell_angles", 0, &angle, err));
    if (length.x != 0 || length.y != 0 || length.z != 0)
        frame->cell = md_cell_from_lengths(length.at, angle.at);
    return MD_OK;
}

static md_status fetch(md_trajectory *trajectory, md_stored_frame *frame, md_error *err)
{
    if ((trajectory->ended = (size_t)trajectory->frames == trajectory->netcdf.frames))
        return MD_OK;
    return read_frame(trajectory, frame, err);
}

static void close_file(md_trajectory *trajectory)
{
    if (trajectory->netcdf.open)
        NC(nc_close, trajectory->netcdf.id);
}

const md_trajectory_format md_netcdf_format = {"a NetCDF file", .open = open_file, .fetch = fetch,
                                               .close = close_file};
