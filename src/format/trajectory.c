#include "format/trajectory.h"

#include <math.h>
#include <string.h>
#include <unistd.h>

enum { SNIFFED_BYTES = 128 };

/* Users mix these up, so a message says what the file is. */
static const struct {
    size_t offset, length;
    const char *bytes;
    const md_trajectory_format *format;
    const char *name; /* of what no format reads */
} signatures[] = {
    {0, 4, "\0\0\x07\xcb", &md_xtc_format, NULL},
    {0, 4, "\0\0\x07\xe7", &md_xtc_format, NULL},
    {0, 4, "\0\0\x07\xc9", &md_trr_format, NULL},
    {4, 4, "CORD", &md_dcd_format, NULL},
    {0, 4, "CDF\1", &md_netcdf_format, NULL},
    {0, 4, "CDF\2", &md_netcdf_format, NULL},
    {0, 4, "CDF\5", &md_netcdf_format, NULL},
    {0, 4, "\211HDF", &md_netcdf_format, NULL},
    {8, 4, "CORD", NULL, "a DCD file with 64-bit record lengths"},
    {0, 2, "\x1f\x8b", NULL, "compressed with gzip"},
};

static md_status check_kind(const md_trajectory *trajectory, md_error *err)
{
    const md_trajectory_format *format = trajectory->format;
    char start[SNIFFED_BYTES] = {0};
    const ssize_t size = pread(fileno(trajectory->in.file), start, sizeof start, 0);
    if (size <= 0)
        return md_fail(err, MD_BAD_INPUT, "%s is empty", trajectory->path);
    for (size_t s = 0; s < sizeof signatures / sizeof *signatures; s++) {
        if (memcmp(start + signatures[s].offset, signatures[s].bytes, signatures[s].length) != 0)
            continue;
        if (signatures[s].format == format)
            return MD_OK;
        return md_fail(err, MD_BAD_INPUT, "%s is %s; anymd expected %s", trajectory->path,
                       signatures[s].format ? signatures[s].format->name : signatures[s].name, format->name);
    }
    return format->is_text && !memchr(start, '\0', (size_t)size)
               ? MD_OK
               : md_fail(err, MD_BAD_INPUT, "%s is not %s", trajectory->path, format->name);
}

md_status md_trajectory_open(md_trajectory *trajectory, const md_trajectory_format *format, const char *path,
                             size_t atoms, md_error *err)
{
    *trajectory = (md_trajectory){.format = format, .path = strdup(path), .atoms = atoms};
    if (!trajectory->path)
        return md_out_of_memory(err);
    MD_TRY(md_binary_open(&trajectory->in, path, err));
    MD_TRY(check_kind(trajectory, err));
    const md_status status = format->open ? format->open(trajectory, err) : MD_OK;
    if (status != MD_OK && !format->is_text)
        md_error_prefix(err, "%s: ", path);
    return status;
}

void md_trajectory_close(md_trajectory *trajectory)
{
    if (trajectory->format && trajectory->format->close)
        trajectory->format->close(trajectory);
    md_binary_close(&trajectory->in);
    free(trajectory->path);
    *trajectory = (md_trajectory){0};
}

static md_status locate(md_status status, const md_trajectory *trajectory, const md_stored_frame *frame,
                        md_error *err)
{
    if (status != MD_OK)
        md_error_prefix(err, "%s, frame %lld: ", trajectory->path, (long long)frame->number);
    return status;
}

md_status md_trajectory_fetch(md_trajectory *trajectory, md_stored_frame *frame, md_error *err)
{
    *frame = (md_stored_frame){.number = trajectory->frames + 1,
                               .position = frame->position,
                               .bytes = {frame->bytes.at, 0, frame->bytes.capacity},
                               .lines_before = trajectory->lines};
    if (!frame->position && !(frame->position = calloc(trajectory->atoms, sizeof *frame->position)))
        return md_out_of_memory(err);
    const md_status status = trajectory->format->fetch(trajectory, frame, err);
    MD_TRY(trajectory->format->is_text ? status : locate(status, trajectory, frame, err));
    trajectory->frames += !trajectory->ended;
    return trajectory->frames
               ? MD_OK
               : md_fail(err, MD_BAD_INPUT, "%s holds no frame of positions", trajectory->path);
}

static bool is_modest(md_vec v)
{
    return md_vec_dot(v, v) < MD_MAX_COORDINATE * MD_MAX_COORDINATE;
}

static md_status check_numbers(const md_stored_frame *frame, size_t atoms, md_error *err)
{
    const md_vec *edge = frame->cell.edge;
    for (size_t a = 0; a < atoms; a++)
        if (!is_modest(frame->position[a]))
            return md_fail(err, MD_BAD_INPUT, "the position of atom %zu is not a number below a million A",
                           a + 1);
    if (!is_modest(edge[0]) || !is_modest(edge[1]) || !is_modest(edge[2]) ||
        (md_cell_periodic_edges(&frame->cell) && !(md_cell_volume(&frame->cell) > 0)))
        return md_fail(err, MD_BAD_INPUT, "the cell has no volume, or is not a number");
    return isfinite(frame->time) ? MD_OK : md_fail(err, MD_BAD_INPUT, "the time is not a number");
}

md_status md_trajectory_decode(const md_trajectory *trajectory, md_stored_frame *frame, md_error *err)
{
    const md_trajectory_format *format = trajectory->format;
    const md_status status = format->decode ? format->decode(trajectory, frame, err) : MD_OK;
    MD_TRY(format->is_text ? status : locate(status, trajectory, frame, err));
    return locate(check_numbers(frame, trajectory->atoms, err), trajectory, frame, err);
}

void md_stored_frame_free(md_stored_frame *frame)
{
    free(frame->position);
    md_list_free(&frame->bytes);
    frame->position = NULL;
}

md_status md_trajectory_check_atoms(const md_trajectory *trajectory, int64_t atoms, md_error *err)
{
    if (atoms == (int64_t)trajectory->atoms)
        return MD_OK;
    return md_fail(err, MD_BAD_INPUT, "the file has %lld atoms but the topology has %zu", (long long)atoms,
                   trajectory->atoms);
}

md_status md_trajectory_check_whole(const md_trajectory *trajectory, md_error *err)
{
    return trajectory->in.failed ? md_fail(err, MD_BAD_INPUT, "the file is cut short") : MD_OK;
}

md_status md_trajectory_take_bytes(md_trajectory *trajectory, md_stored_frame *frame, uint64_t size,
                                   md_error *err)
{
    trajectory->in.failed |= size > trajectory->in.left;
    MD_TRY(md_trajectory_check_whole(trajectory, err));
    MD_TRY(md_list_reserve(&frame->bytes, frame->bytes.count + size + MD_FRAME_PADDING, err));
    md_get_bytes(&trajectory->in, frame->bytes.at + frame->bytes.count, size);
    frame->bytes.count += size;
    memset(frame->bytes.at + frame->bytes.count, 0, MD_FRAME_PADDING);
    return md_trajectory_check_whole(trajectory, err);
}

/* Any line end becomes LF. A last line that has none stays so, since it may have been cut short. */
static md_status take_line(md_trajectory *trajectory, md_stored_frame *frame, bool *filled, md_error *err)
{
    enum { LONGEST_LINE = 4096 };
    FILE *file = trajectory->in.file;
    MD_TRY(md_list_reserve(&frame->bytes, frame->bytes.count + LONGEST_LINE + 2, err));
    char *line = frame->bytes.at + frame->bytes.count;
    size_t length = 0;
    int c;
    while ((c = getc_unlocked(file)) != EOF && c != '\n' && c != '\r') {
        if (!c || length == LONGEST_LINE)
            return md_fail(err, MD_BAD_INPUT, "%s:%zu: this is not a line of %s", trajectory->path,
                           trajectory->lines + 1, trajectory->format->name);
        line[length++] = (char)c;
    }
    if (ferror(file))
        return md_fail(err, MD_BAD_INPUT, "cannot read %s", trajectory->path);
    const int after = c == '\r' ? getc_unlocked(file) : EOF;
    if (after != EOF && after != '\n')
        ungetc(after, file);
    if (c != EOF)
        line[length++] = '\n';
    line[length] = '\0';
    frame->bytes.count += length;
    trajectory->lines += length > 0;
    *filled = line[strspn(line, " \t\n")] != '\0';
    return MD_OK;
}

md_status md_trajectory_take_lines(md_trajectory *trajectory, md_stored_frame *frame, size_t count,
                                   size_t *taken, md_error *err)
{
    *taken = 0;
    do {
        bool filled;
        MD_TRY(take_line(trajectory, frame, &filled, err));
        *taken += filled;
    } while (*taken < count && !feof(trajectory->in.file));
    return MD_OK;
}

md_text md_stored_frame_text(const md_trajectory *trajectory, const md_stored_frame *frame)
{
    return (md_text){.path = trajectory->path,
                     .contents = frame->bytes.at,
                     .size = frame->bytes.count,
                     .number = frame->lines_before};
}
