/* The density in GROMACS's binary energy file, version 5, in either precision. The file is only a supplement
 * to the log, so reading ends without complaint at anything unexpected. */
#include "format/log/energy_log_reader.h"

#include "format/gromacs/edr.h"
#include "model/units.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

typedef struct {
    md_binary in;
    int32_t terms, potential, density; /* the last two count from one */
} edr;

static bool read_names(edr *e)
{
    e->terms = md_edr_read_start(&e->in);
    for (int32_t t = 1; t <= e->terms; t++) {
        char name[MD_EDR_NAME_SIZE];
        md_edr_read_name(&e->in, name);
        e->potential = strcmp(name, "Potential") == 0 ? t : e->potential;
        e->density = strcmp(name, "Density") == 0 ? t : e->density;
    }
    return !e->in.failed && e->potential && e->density;
}

/* Blocks of other data follow a frame's energies. Gives their size. */
static uint64_t read_block_sizes(edr *e, int32_t blocks)
{
    static const uint64_t item_bytes[] = {4, 4, 8, 8, 4}; /* int, float, double, long and char */
    uint64_t bytes = 0;
    for (int32_t b = 0; b < blocks && !e->in.failed; b++) {
        md_skip_bytes(&e->in, 4);
        for (int32_t parts = md_get_int(&e->in); parts > 0 && !e->in.failed; parts--) {
            const uint32_t type = md_get_int(&e->in), items = md_get_int(&e->in);
            e->in.failed |= type >= sizeof item_bytes / sizeof *item_bytes;
            bytes += e->in.failed ? 0 : items * item_bytes[type];
        }
    }
    return bytes;
}

static bool read_frame(edr *e, md_log_sample *frame)
{
    md_skip_bytes(&e->in, 4); /* a real comes before the mark, and so shows the precision */
    const int real_bytes = e->in.real_bytes = md_get_int(&e->in) == MD_EDR_FRAME_MARK ? 4 : 8;
    e->in.failed |= real_bytes == 8 && md_get_int(&e->in) != MD_EDR_FRAME_MARK;
    e->in.failed |= md_get_int(&e->in) != MD_EDR_VERSION;
    frame->time = md_get_double(&e->in);
    md_skip_bytes(&e->in, 8);
    const bool has_sums = md_get_int(&e->in) > 0;
    md_skip_bytes(&e->in, 16);
    const int32_t terms = md_get_int(&e->in);
    md_skip_bytes(&e->in, 4);
    const uint64_t block_bytes = read_block_sizes(e, md_get_int(&e->in));
    md_skip_bytes(&e->in, 12);
    e->in.failed |= terms != 0 && terms != e->terms;
    frame->value[MD_LOG_POTENTIAL] = frame->value[MD_LOG_DENSITY] = NAN;
    for (int32_t t = 1; t <= terms && !e->in.failed; t++) {
        const double value = md_get_real(&e->in);
        md_skip_bytes(&e->in, has_sums ? 2 * real_bytes : 0);
        if (t == e->potential)
            frame->value[MD_LOG_POTENTIAL] = value / MD_KJ_PER_KCAL;
        if (t == e->density)
            frame->value[MD_LOG_DENSITY] = value / 1000;
    }
    md_skip_bytes(&e->in, block_bytes);
    return !e->in.failed;
}

/* A log has five decimals of the time, and six digits of the energy. */
static void merge(edr *e, md_log_sample *sample, const md_log_sample *end)
{
    md_log_sample frame;
    while (sample < end && read_frame(e, &frame)) {
        const double potential = frame.value[MD_LOG_POTENTIAL], density = frame.value[MD_LOG_DENSITY];
        while (sample < end && sample->clock < frame.time - 1e-5)
            sample++;
        if (sample < end && fabs(sample->clock - frame.time) <= 1e-5 && isfinite(potential) &&
            fabs(sample->value[MD_LOG_POTENTIAL] - potential) <= 6e-6 * fabs(potential) &&
            fabs(density) < 1e6)
            sample->value[MD_LOG_DENSITY] = density;
    }
}

md_status md_log_add_edr_density(md_log_sample *samples, size_t count, const char *log_path, md_error *err)
{
    const char *slash = strrchr(log_path, '/'), *name = slash ? slash + 1 : log_path,
               *dot = strrchr(name, '.');
    for (int usual = 1; usual >= 0; usual--) { /* mdrun's own name for it, and then the log's */
        const char *end = usual ? name : dot ? dot : name + strlen(name);
        char *path;
        if (asprintf(&path, "%.*s%s", (int)(end - log_path), log_path, usual ? "ener.edr" : ".edr") < 0)
            return md_out_of_memory(err);
        edr e = {0};
        md_error absent;
        const md_status opened = md_binary_open(&e.in, path, &absent);
        free(path);
        if (opened != MD_OK)
            continue;
        if (read_names(&e))
            merge(&e, samples, samples + count);
        md_binary_close(&e.in);
    }
    return MD_OK;
}
