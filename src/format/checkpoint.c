#include "format/checkpoint.h"

#include "format/gromacs/cpt.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <math.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "numbers are stored as they lie in memory");

enum { VERSION = 1, MARKED_BYTES = 4096, NAME_BYTES = 16, MOST_EXTRAS = 256 };

static const char magic[] = "anymd checkpoint";

typedef struct {
    char name[NAME_BYTES];
    uint64_t size, checksum;
} section_header;

/* The small sections as they are stored. */
typedef struct {
    uint64_t system[2];
    struct {
        int64_t step;
        double time;
        int64_t velocities_lag;
    } clock;
    md_vec cell[4];
    struct {
        double bath_energy;
        md_vec strain_rate;
    } coupling;
    md_output_mark outputs[MD_CHECKPOINT_OUTPUTS];
} record;

enum { SECTIONS = 8 };

static void list_sections(md_section list[SECTIONS], record *r, const md_state *state)
{
    const size_t vectors = state->atoms * sizeof(md_vec);
    const md_section all[SECTIONS] = {
        {"system", r->system, sizeof r->system},    {"clock", &r->clock, sizeof r->clock},
        {"cell", r->cell, sizeof r->cell},          {"positions", state->position, vectors},
        {"velocities", state->velocity, vectors},   {"coupling", &r->coupling, sizeof r->coupling},
        {"outputs", r->outputs, sizeof r->outputs}, {"end", r, 0}};
    memcpy(list, all, sizeof all);
}

/* FNV-1a. It is part of the format, so it is not shared with hashes that may change. */
#define EMPTY_CHECKSUM 0xcbf29ce484222325U

static uint64_t checksum(uint64_t sum, const void *bytes, size_t size)
{
    for (size_t i = 0; i < size; i++)
        sum = (sum ^ ((const unsigned char *)bytes)[i]) * 0x100000001b3U;
    return sum;
}

/* Masses, bonds and restraints may change between the stages of a project. */
static uint64_t fingerprint(const md_system *system, double shift)
{
    uint64_t sum = EMPTY_CHECKSUM;
    for (size_t a = 0; a < system->atoms.count; a++)
        sum = checksum(sum, &(int32_t){(int32_t)lrint(1e4 * (system->atoms.at[a].charge - shift))},
                       sizeof(int32_t));
    return sum;
}

/* Release 0.1.0 did not shift the charges of a system without a box. */
static bool has_charges(const md_system *system, uint64_t saved)
{
    return saved == fingerprint(system, 0) || saved == fingerprint(system, system->charge_shift);
}

/* An extra section's covers its name too, since no reader would miss a name that it does not know. */
static uint64_t section_checksum(const md_section *s, bool extra)
{
    return checksum(checksum(EMPTY_CHECKSUM, s->name, extra ? NAME_BYTES : 0), s->data, s->size);
}

static void write_section(md_output *output, const md_section *s, bool extra)
{
    section_header header = {.size = s->size, .checksum = section_checksum(s, extra)};
    memcpy(header.name, s->name, NAME_BYTES);
    md_output_write(output, &header, sizeof header);
    md_output_write(output, s->data, s->size);
}

static char *name_with(const char *path, const char *suffix)
{
    const char *slash = strrchr(path, '/'), *extension = strrchr(slash ? slash : path, '.');
    const size_t stem = extension ? (size_t)(extension - path) : strlen(path);
    char *name;
    return asprintf(&name, "%.*s_%s.cpt", (int)stem, path, suffix) < 0 ? NULL : name;
}

char *md_checkpoint_previous_name(const char *path)
{
    return name_with(path, "prev");
}

char *md_checkpoint_numbered_name(const char *path, int64_t step)
{
    char suffix[32];
    snprintf(suffix, sizeof suffix, "step%lld", (long long)step);
    return name_with(path, suffix);
}

/* Makes the renaming outlast a power cut. Not every file system can. */
static void sync_folder(const char *path)
{
    char *copy = strdup(path);
    const int folder = copy ? open(dirname(copy), O_RDONLY | O_DIRECTORY | O_CLOEXEC) : -1;
    if (folder >= 0) {
        (void)fsync(folder);
        close(folder);
    }
    free(copy);
}

/* A second link keeps the old file, so that `path` is never missing. */
static md_status keep_previous(const char *path, const char *previous, md_error *err)
{
    struct stat old;
    if (!previous || stat(path, &old) != 0 || !S_ISREG(old.st_mode))
        return MD_OK;
    unlink(previous);
    if (link(path, previous) != 0 && rename(path, previous) != 0)
        return md_fail(err, MD_FAILED, "cannot keep %s as %s: %s", path, previous, strerror(errno));
    return MD_OK;
}

md_status md_checkpoint_write(const md_checkpoint *checkpoint, const md_system *system, const char *path,
                              const char *previous, md_error *err)
{
    const md_state *state = &checkpoint->state;
    const md_cell *cell = &state->cell;
    record r = {.system = {state->atoms, fingerprint(system, 0)},
                .clock = {state->step, checkpoint->time, checkpoint->velocities_lag},
                .cell = {cell->edge[0], cell->edge[1], cell->edge[2], cell->origin},
                .coupling = {checkpoint->bath_energy, state->strain_rate}};
    memcpy(r.outputs, checkpoint->output, sizeof r.outputs);
    md_section list[SECTIONS];
    list_sections(list, &r, state);
    md_output output;
    MD_TRY(md_output_open(&output, path, MD_OUTPUT_REPLACE, err));
    md_status status = checkpoint->write_preface
                           ? checkpoint->write_preface(checkpoint->context, checkpoint, &output, err)
                           : MD_OK;
    md_output_write(&output, magic, sizeof magic - 1);
    md_output_write(&output, &(uint64_t){VERSION}, sizeof(uint64_t));
    for (int s = 0; s < SECTIONS - 1; s++)
        write_section(&output, &list[s], false);
    for (size_t s = 0; s < checkpoint->extra.count; s++)
        write_section(&output, &checkpoint->extra.at[s], true);
    write_section(&output, &list[SECTIONS - 1], false);
    if (status == MD_OK)
        status = md_output_sync(&output, err);
    if (status == MD_OK)
        status = keep_previous(path, previous, err);
    if (status == MD_OK)
        status = md_output_close(&output, err);
    md_output_abandon(&output);
    sync_folder(path);
    return status;
}

static md_status damaged(md_checkpoint *checkpoint, const char *path, const char *name, md_error *err)
{
    checkpoint->damaged = true;
    return md_fail(err, MD_BAD_INPUT, "%s is damaged or cut short at its section \"%s\"", path, name);
}

/* Nothing is allocated for more than the file holds. */
static md_status read_extra(md_checkpoint *checkpoint, FILE *file, const char *path,
                            const section_header *header, md_error *err)
{
    struct stat about;
    md_section s = {.size = header->size};
    memcpy(s.name, header->name, NAME_BYTES);
    if (fstat(fileno(file), &about) != 0 || (int64_t)s.size > about.st_size - ftello(file) ||
        s.name[NAME_BYTES - 1] || checkpoint->extra.count == MOST_EXTRAS)
        return damaged(checkpoint, path, "end", err);
    MD_TRY(md_list_reserve(&checkpoint->extra, checkpoint->extra.count + 1, err));
    if (!(s.data = malloc(s.size + 1)))
        return md_out_of_memory(err);
    checkpoint->extra.at[checkpoint->extra.count++] = s;
    if (fread(s.data, 1, s.size, file) != s.size || section_checksum(&s, true) != header->checksum)
        return damaged(checkpoint, path, "end", err);
    return MD_OK;
}

static md_status read_sections(FILE *file, const char *path, const md_system *system, record *r,
                               md_checkpoint *checkpoint, md_error *err)
{
    const md_state *state = &checkpoint->state;
    struct {
        char magic[sizeof magic - 1];
        uint64_t version;
    } start;
    checkpoint->damaged =
        fread(&start, sizeof start, 1, file) != 1 || memcmp(start.magic, magic, sizeof start.magic) != 0;
    if (checkpoint->damaged)
        return md_fail(err, MD_BAD_INPUT, "%s is not an anymd checkpoint", path);
    if (start.version != VERSION)
        return md_fail(err, MD_BAD_INPUT, "%s is of format version %llu, and this program reads version %d",
                       path, (unsigned long long)start.version, VERSION);
    md_section list[SECTIONS];
    list_sections(list, r, state);
    for (const md_section *s = list; s < list + SECTIONS;) {
        section_header header;
        bool whole = fread(&header, sizeof header, 1, file) == 1 && header.size < INT64_MAX;
        const bool other = whole && memcmp(header.name, s->name, NAME_BYTES) != 0;
        if (other && s == list + SECTIONS - 1) {
            MD_TRY(read_extra(checkpoint, file, path, &header, err));
            continue;
        }
        if (other && fseeko(file, (off_t)header.size, SEEK_CUR) == 0)
            continue;
        whole = whole && header.size == s->size && fread(s->data, 1, s->size, file) == s->size &&
                section_checksum(s, false) == header.checksum;
        if (!whole)
            return damaged(checkpoint, path, s->name, err);
        if (s++ == list && (r->system[0] != state->atoms || !has_charges(system, r->system[1])))
            return md_fail(err, MD_BAD_INPUT, "%s is from another system, with %s", path,
                           r->system[0] != state->atoms ? "another number of atoms" : "other charges");
    }
    return MD_OK;
}

/* Gives the place of our own checkpoint in the file, unless it has none. */
static md_status read_preface(md_checkpoint *checkpoint, const char *path, int64_t *own_part, md_error *err)
{
    md_cpt cpt;
    const md_status status = md_cpt_read(&cpt, &checkpoint->state, path, err);
    checkpoint->damaged = cpt.damaged;
    checkpoint->is_foreign = !cpt.own_part;
    checkpoint->velocities_lag = cpt.velocities_lag;
    checkpoint->time = cpt.time;
    checkpoint->bath_energy = cpt.bath_energy;
    *own_part = cpt.own_part;
    md_list_free(&cpt.terms);
    return status;
}

md_status md_checkpoint_read(md_checkpoint *checkpoint, const md_system *system, const char *path,
                             md_error *err)
{
    *checkpoint = (md_checkpoint){0};
    md_state *state = &checkpoint->state;
    MD_TRY(md_state_create(state, system->atoms.count, err));
    int64_t own_part = 0;
    MD_TRY(md_is_cpt(path) ? read_preface(checkpoint, path, &own_part, err) : MD_OK);
    if (checkpoint->is_foreign)
        return MD_OK;
    FILE *file = fopen(path, "rb");
    if (!file) {
        checkpoint->damaged = errno == ENOENT;
        return md_fail(err, MD_BAD_INPUT, "cannot open %s: %s", path, strerror(errno));
    }
    record r = {0};
    (void)fseeko(file, own_part, SEEK_SET); /* or else the next read finds no checkpoint */
    const md_status status = read_sections(file, path, system, &r, checkpoint, err);
    fclose(file);
    state->step = r.clock.step;
    state->cell = (md_cell){{r.cell[0], r.cell[1], r.cell[2]}, r.cell[3]};
    state->strain_rate = r.coupling.strain_rate;
    checkpoint->velocities_lag = r.clock.velocities_lag != 0;
    checkpoint->time = r.clock.time;
    checkpoint->bath_energy = r.coupling.bath_energy;
    for (int o = 0; o < MD_CHECKPOINT_OUTPUTS; o++) {
        checkpoint->output[o] = r.outputs[o];
        checkpoint->output[o].role[sizeof r.outputs[o].role - 1] = '\0';
    }
    return status;
}

void md_checkpoint_free(md_checkpoint *checkpoint)
{
    md_state_free(&checkpoint->state);
    for (size_t s = 0; s < checkpoint->extra.count; s++)
        free(checkpoint->extra.at[s].data);
    md_list_free(&checkpoint->extra);
}

const md_section *md_checkpoint_section(const md_checkpoint *checkpoint, const char *name)
{
    for (size_t s = 0; s < checkpoint->extra.count; s++)
        if (strncmp(checkpoint->extra.at[s].name, name, NAME_BYTES) == 0)
            return &checkpoint->extra.at[s];
    return NULL;
}

uint64_t md_file_checksum(const char *path)
{
    FILE *file = md_names_a_file(path) ? fopen(path, "rb") : NULL;
    if (!file)
        return 0;
    char bytes[BUFSIZ];
    uint64_t sum = EMPTY_CHECKSUM;
    while (!feof(file) && !ferror(file))
        sum = checksum(sum, bytes, fread(bytes, 1, sizeof bytes, file));
    sum = ferror(file) ? 0 : sum;
    fclose(file);
    return sum;
}

uint64_t md_name_checksum(const char *path)
{
    const char *slash = strrchr(path, '/'), *name = slash ? slash + 1 : path;
    return checksum(EMPTY_CHECKSUM, name, strlen(name));
}

/* False if the file is missing or shorter. */
static bool checksum_between(const char *path, int64_t first, int64_t end, uint64_t *sum)
{
    char bytes[MARKED_BYTES];
    const size_t size = end <= first ? 0 : end - first < MARKED_BYTES ? (size_t)(end - first) : MARKED_BYTES;
    FILE *file = end >= 0 ? fopen(path, "rb") : NULL;
    const bool whole =
        file && fseeko(file, end - (off_t)size, SEEK_SET) == 0 && fread(bytes, 1, size, file) == size;
    if (file)
        fclose(file);
    *sum = checksum(EMPTY_CHECKSUM, bytes, whole ? size : 0);
    return whole;
}

bool md_file_mark(md_output_mark *mark, const char *role, const char *path, int64_t size,
                  int64_t counter_bytes)
{
    *mark = (md_output_mark){.size = size};
    snprintf(mark->role, sizeof mark->role, "%s", role);
    return checksum_between(path, counter_bytes, size, &mark->checksum);
}

md_status md_output_mark_end(md_output_mark *mark, const char *role, md_output *output, int64_t counter_bytes,
                             md_error *err)
{
    *mark = (md_output_mark){0};
    MD_TRY(md_output_sync(output, err));
    if (!md_names_a_file(output->path))
        return MD_OK;
    /* A file that was moved away does not stop the run; a resume will name it. */
    (void)md_file_mark(mark, role, output->path, md_output_size(output), counter_bytes);
    return MD_OK;
}

md_status md_output_check_mark(const md_output_mark *mark, const char *path, int64_t counter_bytes,
                               md_error *err)
{
    uint64_t sum;
    if (!checksum_between(path, counter_bytes, mark->size, &sum) || sum != mark->checksum)
        return md_fail(err, MD_BAD_INPUT, "%s is missing, or is not the file that the checkpoint's run wrote",
                       path);
    return MD_OK;
}
