/* The density in GROMACS's binary energy file, version 5, in either precision. The file is only a supplement
 * to the log, so reading ends without complaint at anything unexpected. */
#include "format/log/energy_log_reader.h"

#include "model/units.h"

#include <math.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

enum { FILE_MARK = -55555, FRAME_MARK = -7777777, VERSION = 5, MOST_TERMS = 1 << 20, LONGEST_NAME = 256 };

typedef struct {
    FILE *file;
    bool failed;
    int32_t terms, potential, density; /* the last two count from one */
} edr;

static uint64_t get_bits(edr *e, int bytes)
{
    uint64_t bits = 0;
    for (int i = 0; i < bytes; i++)
        bits = bits << 8 | (getc_unlocked(e->file) & 0xFF);
    e->failed |= feof_unlocked(e->file) || ferror_unlocked(e->file);
    return bits;
}

static int32_t get_int(edr *e)
{
    return (int32_t)get_bits(e, 4);
}

static double get_real(edr *e, int bytes)
{
    const union {
        uint64_t bits;
        double real;
    } wide = {get_bits(e, bytes)};
    const union {
        uint32_t bits;
        float real;
    } narrow = {(uint32_t)wide.bits};
    return bytes == 8 ? wide.real : narrow.real;
}

static void skip(edr *e, uint64_t bytes)
{
    for (; bytes > 0 && !e->failed; bytes -= 4)
        get_int(e);
}

static void get_string(edr *e, char text[LONGEST_NAME])
{
    const uint32_t length = get_int(e);
    e->failed |= length > LONGEST_NAME - 4 || (length && fread(text, (length + 3) / 4 * 4, 1, e->file) != 1);
    text[e->failed ? 0 : length] = '\0';
}

static bool read_names(edr *e)
{
    const int32_t mark = get_int(e), version = get_int(e);
    e->terms = get_int(e);
    e->failed |= mark != FILE_MARK || version != VERSION || e->terms > MOST_TERMS;
    for (int32_t t = 1; t <= e->terms && !e->failed; t++) {
        char name[LONGEST_NAME], unit[LONGEST_NAME];
        get_string(e, name);
        get_string(e, unit);
        e->potential = strcmp(name, "Potential") == 0 ? t : e->potential;
        e->density = strcmp(name, "Density") == 0 ? t : e->density;
    }
    return !e->failed && e->potential && e->density;
}

/* Blocks of other data follow a frame's energies. Gives their size. */
static uint64_t read_block_sizes(edr *e, int32_t blocks)
{
    static const uint64_t item_bytes[] = {4, 4, 8, 8, 4}; /* int, float, double, long and char */
    uint64_t bytes = 0;
    for (int32_t b = 0; b < blocks && !e->failed; b++) {
        skip(e, 4);
        for (int32_t parts = get_int(e); parts > 0 && !e->failed; parts--) {
            const uint32_t type = get_int(e), items = get_int(e);
            e->failed |= type >= sizeof item_bytes / sizeof *item_bytes;
            bytes += e->failed ? 0 : items * item_bytes[type];
        }
    }
    return bytes;
}

static bool read_frame(edr *e, md_log_sample *frame)
{
    skip(e, 4); /* a real comes before the mark, and so shows the precision */
    const int real_bytes = get_int(e) == FRAME_MARK ? 4 : 8;
    e->failed |= real_bytes == 8 && get_int(e) != FRAME_MARK;
    e->failed |= get_int(e) != VERSION;
    frame->time = get_real(e, 8);
    skip(e, 8);
    const bool has_sums = get_int(e) > 0;
    skip(e, 16);
    const int32_t terms = get_int(e);
    skip(e, 4);
    const uint64_t block_bytes = read_block_sizes(e, get_int(e));
    skip(e, 12);
    e->failed |= terms != 0 && terms != e->terms;
    frame->value[MD_LOG_POTENTIAL] = frame->value[MD_LOG_DENSITY] = NAN;
    for (int32_t t = 1; t <= terms && !e->failed; t++) {
        const double value = get_real(e, real_bytes);
        skip(e, has_sums ? 2 * real_bytes : 0);
        if (t == e->potential)
            frame->value[MD_LOG_POTENTIAL] = value / MD_KJ_PER_KCAL;
        if (t == e->density)
            frame->value[MD_LOG_DENSITY] = value / 1000;
    }
    skip(e, block_bytes);
    return !e->failed;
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
        struct stat about;
        if (asprintf(&path, "%.*s%s", (int)(end - log_path), log_path, usual ? "ener.edr" : ".edr") < 0)
            return md_out_of_memory(err);
        edr e = {.file = stat(path, &about) == 0 && S_ISREG(about.st_mode) ? fopen(path, "rbe") : NULL};
        free(path);
        if (!e.file)
            continue;
        if (read_names(&e))
            merge(&e, samples, samples + count);
        fclose(e.file);
    }
    return MD_OK;
}
