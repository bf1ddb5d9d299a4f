#include "format/namd/dcd.h"

#include "format/namd/namd_binary.h"

#include <stdlib.h>
#include <string.h>

/* A frame is a run of 4-byte words: the cell's record and one record for each axis. */
enum { CELL_WORDS = 14, COUNTERS_OFFSET = 8, HEADER_BYTES = 276 };

static int32_t saturate(int64_t value)
{
    return value < INT32_MAX ? (int32_t)value : INT32_MAX;
}

static void write_record(md_output *output, const void *bytes, uint32_t size)
{
    md_output_write(output, &size, sizeof size);
    md_output_write(output, bytes, size);
    md_output_write(output, &size, sizeof size);
}

static md_status prepare(md_dcd *dcd, const md_dcd_layout *layout, md_error *err)
{
    dcd->layout = *layout;
    dcd->frame = calloc(CELL_WORDS + 3 * (layout->atoms + 2), sizeof(float));
    return dcd->frame ? MD_OK : md_out_of_memory(err);
}

static md_status write_counters(md_dcd *dcd, int64_t step, md_error *err)
{
    const int32_t counters[4] = {saturate(dcd->frames), saturate(dcd->layout.first_step),
                                 saturate(dcd->layout.interval), saturate(step)};
    md_output_patch(&dcd->output, COUNTERS_OFFSET, counters, sizeof counters);
    return md_output_flush(&dcd->output, err);
}

md_status md_dcd_continue(md_dcd *dcd, const md_dcd_layout *layout, md_error *err)
{
    MD_TRY(prepare(dcd, layout, err));
    const int64_t frame_bytes = 4 * ((layout->with_cell ? CELL_WORDS : 0) + 3 * ((int64_t)layout->atoms + 2)),
                  held = md_output_size(&dcd->output) - HEADER_BYTES;
    int32_t counters[3];
    FILE *file = fopen(dcd->output.path, "rbe");
    const bool read =
        file && fseek(file, COUNTERS_OFFSET, SEEK_SET) == 0 && fread(counters, sizeof counters, 1, file) == 1;
    if (file)
        fclose(file);
    if (!read || held < 0 || held % frame_bytes)
        return md_fail(err, MD_BAD_INPUT, "%s has frames of another kind than this job writes",
                       dcd->output.path);
    dcd->frames = held / frame_bytes;
    dcd->layout.first_step = counters[1], dcd->layout.interval = counters[2];
    return write_counters(dcd, dcd->layout.first_step + (dcd->frames - 1) * dcd->layout.interval, err);
}

md_status md_dcd_open(md_dcd *dcd, const char *path, const md_dcd_layout *layout, md_error *err)
{
    *dcd = (md_dcd){0};
    MD_TRY(prepare(dcd, layout, err));
    MD_TRY(md_output_open(&dcd->output, path, MD_OUTPUT_STREAM, err));
    const struct {
        char magic[4];
        int32_t frames, first_step, interval, last_step, unused[5];
        float timestep;
        int32_t with_cell, more_unused[8], version;
    } header = {.magic = {'C', 'O', 'R', 'D'},
                .first_step = saturate(layout->first_step),
                .interval = saturate(layout->interval),
                .timestep = (float)(layout->timestep / MD_AKMA_TIME),
                .with_cell = layout->with_cell,
                .version = 24};
    struct {
        int32_t lines;
        char text[160];
    } title = {.lines = 2};
    static const char remark[] = "REMARKS CREATED BY ANYMD";
    memset(title.text, ' ', sizeof title.text);
    memcpy(title.text, remark, sizeof remark - 1);
    const int32_t atoms = (int32_t)layout->atoms;
    write_record(&dcd->output, &header, sizeof header);
    write_record(&dcd->output, &title, sizeof title);
    write_record(&dcd->output, &atoms, sizeof atoms);
    return md_output_flush(&dcd->output, err);
}

/* Puts the length before and after a record of `words` words, and returns the word after it. */
static float *frame_record(float *start, size_t words)
{
    const uint32_t size = (uint32_t)(4 * words);
    memcpy(start, &size, sizeof size);
    memcpy(start + 1 + words, &size, sizeof size);
    return start + words + 2;
}

static float *put_cell(float *start, const md_cell *cell)
{
    md_vec edge[3];
    md_cell_basis(cell, edge);
    const double a = md_vec_length(edge[0]), b = md_vec_length(edge[1]), c = md_vec_length(edge[2]);
    const double shape[6] = {a,
                             md_vec_dot(edge[0], edge[1]) / (a * b),
                             b,
                             md_vec_dot(edge[0], edge[2]) / (a * c),
                             md_vec_dot(edge[1], edge[2]) / (b * c),
                             c};
    memcpy(start + 1, shape, sizeof shape);
    return frame_record(start, CELL_WORDS - 2);
}

md_status md_dcd_write(md_dcd *dcd, int64_t step, const md_vec *values, double scale, const md_cell *cell,
                       md_error *err)
{
    const size_t atoms = dcd->layout.atoms;
    float *x = dcd->layout.with_cell ? put_cell(dcd->frame, cell) : dcd->frame;
    float *y = frame_record(x, atoms), *z = frame_record(y, atoms), *end = frame_record(z, atoms);
    for (size_t i = 0; i < atoms; i++) {
        x[i + 1] = (float)(scale * values[i].x);
        y[i + 1] = (float)(scale * values[i].y);
        z[i + 1] = (float)(scale * values[i].z);
    }
    md_output_write(&dcd->output, dcd->frame, (size_t)(end - dcd->frame) * sizeof *end);
    dcd->frames++;
    return write_counters(dcd, step, err);
}

md_status md_dcd_close(md_dcd *dcd, md_error *err)
{
    free(dcd->frame);
    dcd->frame = NULL;
    return md_output_close(&dcd->output, err);
}
