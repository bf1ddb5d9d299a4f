/* The molecules of a .tpr file, which become those of a topology and are then built in the same way. */
#include "format/gromacs/tpr_reader.h"

#include "model/units.h"

#include <math.h>
#include <string.h>

enum { MOST_VALUES = 12, SHELL = 2 };

/* How a topology would give an interaction. */
typedef struct {
    const char *section; /* NULL for what is only an energy */
    int function, atoms;
    /* The values in the file: r for a real and i for an integer, as capitals if the topology's line has them,
     * and b for a real of state B.
     */
    const char *values;
    int since; /* the version that brought it */
} interaction;

#define ENERGY {NULL, 0, 0, NULL, 0}

/* The file numbers interactions by their place among those of its version. */
static const interaction interactions[] = {
    {"bonds", 1, 2, "RRbb", 0},
    {"bonds", 2, 2, "RRbb", 0},
    {"bonds", 3, 2, "RRRbbb", 0},
    {"bonds", 4, 2, "RRR", 0},
    {"bonds", 5, 2, "", 0},
    {"bonds", 6, 2, "RRbb", 0},
    {"bonds", 7, 2, "RR", 0},
    {"bonds", 8, 2, "RIb", 0},
    {"bonds", 9, 2, "RIb", 0},
    {"bonds", 10, 2, "RRRRbbbb", 0},
    {"angles", 1, 3, "RRbb", 0},
    {"angles", 2, 3, "RRbb", 0},
    {"angles", 10, 3, "RRbb", 0},
    {"angles", 9, 3, "RRbb", 0},
    {"angles", 3, 3, "RRR", 0},
    {"angles", 4, 3, "RRRR", 0},
    {"angles", 5, 3, "RRRRbbbb", 0},
    {"angles", 6, 3, "RRRRRR", 0},
    {"angles", 8, 3, "RIb", 0},
    {"dihedrals", 1, 4, "RRbbI", 0},
    {"dihedrals", 3, 4, "RRRRRRbbbbbb", 0},
    {"dihedrals", 10, 4, "RRbb", 0},
    {"dihedrals", 11, 4, "RRRRRRbbbbbb", 0},
    {"dihedrals", 5, 4, "RRRRRRbbbbbb", 0},
    {"dihedrals", 2, 4, "RRbb", 0},
    {"dihedrals", 4, 4, "RRbbI", 0},
    {"dihedrals", 8, 4, "RIb", 0},
    {"cmap", 1, 5, "Ii", 0},
    /* Implicit solvent, which GROMACS no longer has. */
    ENERGY,
    ENERGY,
    ENERGY,
    ENERGY,
    ENERGY,
    {"pairs", 1, 2, "RRbb", 0},
    ENERGY,
    {"pairs", 2, 2, "RRRRR", 0},
    {"pairs_nb", 1, 2, "RRRR", 0},
    {"nonbond_params", 1, 2, "RR", 0},
    {"nonbond_params", 2, 2, "RRR", 0},
    /* Parts of the nonbonded energy. */
    ENERGY,
    ENERGY,
    ENERGY,
    ENERGY,
    ENERGY,
    ENERGY,
    ENERGY,
    ENERGY,
    ENERGY,
    {"polarization", 1, 2, "R", 0},
    {"water_polarization", 1, 5, "RRRRRR", 0},
    {"thole_polarization", 1, 4, "RRR", 0},
    {"polarization", 2, 2, "RRR", 0},
    {"position_restraints", 1, 1, "rrrRRRrrrbbb", 0},
    {"position_restraints", 2, 1, "IrrrRR", 0},
    {"distance_restraints", 1, 2, "IIRRRR", 0},
    ENERGY,
    {"orientation_restraints", 1, 2, "IIIRRR", 0},
    ENERGY,
    {"angle_restraints", 1, 4, "RRbbI", 0},
    {"angle_restraints_z", 1, 2, "RRbbI", 0},
    {"dihedral_restraints", 1, 4, "RRRbbb", 0},
    ENERGY,
    {"constraints", 1, 2, "Rb", 0},
    {"constraints", 2, 2, "Rb", 0},
    {"settles", 1, 3, "RR", 0},
    {"virtual_sites1", 1, 2, "", TPR_SITE_1},
    {"virtual_sites2", 1, 3, "R", 0},
    {"virtual_sites2", 2, 3, "R", 0},
    {"virtual_sites3", 1, 4, "RR", 0},
    {"virtual_sites3", 2, 4, "RR", 0},
    {"virtual_sites3", 3, 4, "RR", 0},
    {"virtual_sites3", 4, 4, "RRR", 0},
    {"virtual_sites4", 1, 5, "RRR", 0},
    {"virtual_sites4", 2, 5, "RRR", 0},
    {"virtual_sitesn", 3, 2, "IR", 0},
    /* Modules, totals and derivatives. */
    ENERGY,
    ENERGY,
    ENERGY,
    {NULL, 0, 0, NULL, TPR_NEURAL_NETWORK},
    ENERGY,
    ENERGY,
    ENERGY,
    ENERGY,
    ENERGY,
    ENERGY,
    ENERGY,
    ENERGY,
    ENERGY,
    ENERGY,
    ENERGY,
    ENERGY,
    ENERGY,
    ENERGY,
    ENERGY,
    ENERGY,
};
enum { INTERACTIONS = sizeof interactions / sizeof *interactions };

typedef struct {
    const interaction *of;
    double p[TOP_PARAMETERS], b[TOP_PARAMETERS];
} parameters;

typedef struct {
    tpr_reader *file;
    top_reader *top;
    const interaction *numbered[INTERACTIONS];
    size_t kinds;
    MD_LIST(parameters) parameters;
    size_t cmap_grids_needed;
    double parents_left; /* of the site that is being read */
} topology;

static bool is(const interaction *kind, const char *section, int function)
{
    return kind->function == function && strcmp(kind->section, section) == 0;
}

/* Undoes what grompp has worked out from the topology's numbers. */
static void restore(const interaction *kind, double *p)
{
    const double first = p[0], second = p[1];
    if (is(kind, "bonds", 2)) {
        p[0] = sqrt(fabs(first));
    } else if (is(kind, "angles", 2)) {
        p[0] = acos(fmax(-1, fmin(1, first))) * 180 / MD_PI;
    } else if (is(kind, "angles", 9) || kind->function == 8 || is(kind, "bonds", 9)) {
        p[0] = second, p[1] = first; /* linear angles and tables have their force constant second */
    } else if (is(kind, "dihedrals", 5)) {
        const double third = -p[3] / 2, fourth = -p[4] / 4;
        p[0] = 3 * third - 2 * second, p[1] = 4 * fourth - p[2], p[2] = third, p[3] = fourth;
    } else if (is(kind, "virtual_sites3", 3)) {
        p[0] = atan2(second, first) * 180 / MD_PI, p[1] = hypot(first, second);
    }
}

static parameters read_values(tpr_reader *file, const interaction *kind)
{
    parameters read = {.of = kind};
    const bool martini = is(kind, "angles", 10) || is(kind, "dihedrals", 10) || is(kind, "dihedrals", 11);
    const size_t count = strlen(kind->values) / (martini && file->version < TPR_MARTINI_STATE_B ? 2 : 1);
    double *next = read.p;
    int of_b = 0;
    for (const char *type = kind->values; type < kind->values + count; type++)
        if (*type == 'R' || *type == 'I')
            *next++ = *type == 'R' ? tpr_decimal(file) : md_get_int(&file->in);
        else if (*type == 'b')
            read.b[of_b++] = tpr_decimal(file);
        else
            md_skip_bytes(&file->in, *type == 'r' ? (uint64_t)file->in.real_bytes : 4);
    tpr_skip_reals(file, is(kind, "thole_polarization", 1) && file->version < TPR_SHORT_THOLE);
    for (; of_b < TOP_PARAMETERS; of_b++)
        read.b[of_b] = read.p[of_b];
    restore(kind, read.p), restore(kind, read.b);
    return read;
}

/* The parameters begin with those of every two atom types. */
static md_status take_lj_table(topology *t, size_t types, md_error *err)
{
    t->file->in.failed |= !types || types > t->parameters.count / types;
    MD_TRY(tpr_check(t->file, "force field", err));
    for (size_t i = 0; i < types; i++)
        MD_TRY(md_list_push(&t->top->types, err, (top_atom_type){.lj_type = -1}));
    for (const parameters *pair = t->parameters.at; pair && pair < t->parameters.at + types * types; pair++) {
        if (!is(pair->of, "nonbond_params", 1))
            return md_fail(err, MD_BAD_INPUT, "%s: the Buckingham potential is not supported", t->file->path);
        MD_TRY(md_list_push(&t->top->lj_table, err, top_lj(t->top, pair->p)));
    }
    return MD_OK;
}

static md_status read_force_field(topology *t, md_error *err)
{
    md_binary *in = &t->file->in;
    const size_t types = md_get_count(in, 4);
    for (size_t left = md_get_count(in, 4); left > 0; left--) {
        const interaction *kind = t->numbered[tpr_index(t->file, t->kinds)];
        in->failed |= !kind->section;
        MD_TRY(md_list_push(&t->parameters, err, (parameters){.of = kind}));
    }
    const double power = md_get_double(in);
    t->top->coulomb_14_scale = tpr_decimal(t->file);
    MD_TRY(tpr_check(t->file, "force field", err));
    if (power != 12)
        tpr_refuse(t->file, "a repulsion of power %g", power);
    for (size_t i = 0; i < t->parameters.count; i++)
        t->parameters.at[i] = read_values(t->file, t->parameters.at[i].of);
    return take_lj_table(t, types, err);
}

static md_status read_atoms(topology *t, top_molecule *molecule, md_error *err)
{
    tpr_reader *file = t->file;
    md_system *system = &molecule->system;
    const size_t atoms = md_get_count(&file->in, 32), residues = md_get_count(&file->in, 9);
    for (size_t a = 0; a < atoms; a++) {
        md_atom atom = {.mass = tpr_decimal(file)};
        atom.charge = tpr_decimal(file);
        top_state_b b = {.mass = tpr_decimal(file)};
        b.charge = tpr_decimal(file);
        const size_t type = md_get_unsigned(&file->in, 2);
        b.type = (int32_t)md_get_unsigned(&file->in, 2);
        file->in.failed |= (size_t)b.type >= t->top->types.count;
        MD_TRY(md_list_push(&molecule->state_b, err, b));
        if (md_get_int(&file->in) == SHELL)
            tpr_refuse(file, "%s", "a shell particle");
        const md_label label = {.residue = tpr_index(file, residues)};
        md_skip_bytes(&file->in, 4); /* the element */
        file->in.failed |=
            type >= t->top->types.count || label.residue - (a ? system->labels.at[a - 1].residue : 0) < 0;
        MD_TRY(md_list_push(&system->atoms, err, atom));
        MD_TRY(md_list_push(&system->labels, err, label));
        MD_TRY(md_list_push(&molecule->types, err, (int32_t)type));
    }
    md_label *label = system->labels.at;
    for (size_t a = 0; a < atoms; a++)
        md_word_copy(md_word_of(tpr_symbol(file)), label[a].name, sizeof label->name);
    for (size_t a = 0; a < atoms; a++)
        md_word_copy(md_word_of(tpr_symbol(file)), label[a].type, sizeof label->type);
    md_skip_bytes(&file->in, 4 * atoms);
    for (size_t r = 0, a = 0; r < residues; r++) {
        const char *name = tpr_symbol(file);
        char id[16];
        const int length = snprintf(id, sizeof id - 1, "%d", md_get_int(&file->in));
        id[length] = (char)md_get_unsigned(&file->in, 1), id[length + 1] = '\0';
        for (; a < atoms && (size_t)label[a].residue == r; a++) {
            md_word_copy(md_word_of(name), label[a].residue_name, sizeof label->residue_name);
            md_word_copy(md_word_of(id), label[a].residue_id, sizeof label->residue_id);
        }
    }
    return tpr_check(file, "atoms", err);
}

static md_status read_term(topology *t, top_molecule *molecule, const interaction *kind, top_term *term,
                           md_error *err)
{
    tpr_reader *file = t->file;
    const parameters *given = &t->parameters.at[tpr_index(file, t->parameters.count)];
    memcpy(term->p, given->p, sizeof term->p);
    memcpy(term->b, given->b, sizeof term->b);
    term->has_b = strchr(kind->values, 'b') != NULL;
    for (int a = 0; a < kind->atoms; a++) {
        term->atom[a] = tpr_index(file, molecule->types.count);
        for (int b = term->kind == TOP_ANGLE_RESTRAINT ? a & 2 : 0; b < a; b++)
            file->in.failed |= term->atom[a] == term->atom[b];
    }
    file->in.failed |= given->of != kind;
    if (term->kind == TOP_SETTLE)
        file->in.failed |= term->atom[1] != term->atom[0] + 1 || term->atom[2] != term->atom[0] + 2;
    if (term->kind == TOP_SITE_N) { /* each of a site's entries has their count, and a weight */
        const bool first = t->parents_left < 1;
        const top_term *before = first ? term : &molecule->terms.at[molecule->terms.count - 1];
        file->in.failed |= before->atom[0] != term->atom[0] || given->p[0] < 1;
        t->parents_left = (first ? given->p[0] : t->parents_left) - 1;
        term->p[0] = given->p[1], term->p[1] = first;
    }
    if (term->kind == TOP_CMAP) {
        file->in.failed |= term->p[0] < 0;
        t->cmap_grids_needed = (size_t)fmax((double)t->cmap_grids_needed, term->p[0] + 1);
    }
    return tpr_check(file, "interactions", err);
}

static md_status read_terms(topology *t, top_molecule *molecule, md_error *err)
{
    md_binary *in = &t->file->in;
    for (size_t k = 0; k < t->kinds; k++) {
        const interaction *kind = t->numbered[k];
        const size_t numbers = md_get_count(in, 4), stride = 1 + (size_t)kind->atoms;
        top_term term = {0};
        in->failed |= numbers % stride || (numbers && !kind->section);
        if (!numbers || in->failed)
            continue;
        if (!top_begin_term(&term, kind->section, kind->function)) {
            tpr_refuse(t->file, "function type %d of [ %s ]", kind->function, kind->section);
            md_skip_bytes(in, 4 * numbers);
            continue;
        }
        for (size_t i = 0; i < numbers; i += stride) {
            MD_TRY(read_term(t, molecule, kind, &term, err));
            MD_TRY(md_list_push(&molecule->terms, err, term));
        }
        in->failed |= t->parents_left > 0;
    }
    return tpr_check(t->file, "interactions", err);
}

/* Each atom's partners follow those of the atom before. */
static md_status read_exclusions(tpr_reader *file, md_system *system, md_error *err)
{
    const size_t atoms = md_get_count(&file->in, 4), total = md_get_count(&file->in, 4);
    int32_t *first = calloc(atoms + 1, sizeof *first);
    md_status status = first ? MD_OK : md_out_of_memory(err);
    file->in.failed |= atoms != system->atoms.count;
    for (size_t a = 0; first && a <= atoms; a++) {
        first[a] = tpr_index(file, a ? total + 1 : 1);
        file->in.failed |= (a && first[a] < first[a - 1]) || (a == atoms && (size_t)first[a] != total);
    }
    for (int32_t a = 0; status == MD_OK && !file->in.failed && a < (int32_t)atoms; a++)
        for (int32_t i = first[a]; status == MD_OK && i < first[a + 1]; i++) {
            const int32_t partner = tpr_index(file, atoms);
            status =
                partner > a ? md_list_push(&system->exclusions, err, (md_atom_pair){{a, partner}}) : MD_OK;
        }
    free(first);
    MD_TRY(status);
    return tpr_check(file, "exclusions", err);
}

static md_status read_molecule(topology *t, md_error *err)
{
    MD_TRY(md_list_push(&t->top->molecules, err, (top_molecule){0}));
    top_molecule *molecule = &t->top->molecules.at[t->top->molecules.count - 1];
    if (!(molecule->name = strdup(tpr_symbol(t->file))))
        return md_out_of_memory(err);
    MD_TRY(read_atoms(t, molecule, err));
    MD_TRY(read_terms(t, molecule, err));
    md_skip_bytes(&t->file->in, 4 * (md_get_count(&t->file->in, 4) + 1)); /* charge groups */
    return read_exclusions(t->file, &molecule->system, err);
}

static md_status read_blocks(topology *t, md_error *err)
{
    tpr_reader *file = t->file;
    size_t first = 0;
    for (size_t left = md_get_count(&file->in, 20); left > 0; left--) {
        top_block block = {.molecule = tpr_index(file, t->top->molecules.count)};
        block.copies = tpr_index(file, file->atoms + 1);
        md_skip_bytes(&file->in, 4);
        const size_t references = md_get_count(&file->in, 12);
        MD_TRY(tpr_check(file, "molecules", err));
        const size_t atoms = (size_t)block.copies * t->top->molecules.at[block.molecule].types.count;
        file->in.failed |= first + atoms > file->atoms || (references && references != atoms);
        MD_TRY(tpr_check(file, "molecules", err));
        if (references && !file->reference &&
            !(file->reference = calloc(file->atoms, sizeof *file->reference)))
            return md_out_of_memory(err);
        for (size_t a = 0; a < references; a++)
            file->reference[first + a] = tpr_vector(file);
        for (size_t a = 0, of_b = md_get_count(&file->in, 12); a < of_b; a++) {
            const md_vec other = tpr_vector(file);
            t->top->summary.references_differ |=
                a >= references || md_vec_length(md_vec_sub(other, file->reference[first + a])) > 1e-6;
        }
        MD_TRY(atoms ? md_list_push(&t->top->blocks, err, block) : MD_OK);
        first += atoms;
    }
    file->in.failed |= (size_t)md_get_int(&file->in) != file->atoms || first != file->atoms;
    return tpr_check(file, "molecules", err);
}

/* Each point has its energy and three derivatives, which we work out ourselves. */
static md_status read_cmap_grids(topology *t, md_error *err)
{
    tpr_reader *file = t->file;
    md_system *system = t->top->system;
    const size_t grids = md_get_count(&file->in, 4);
    const int32_t size = md_get_int(&file->in);
    file->in.failed |= grids < t->cmap_grids_needed || (grids && (size < 4 || size > TOP_MAX_CMAP_SIZE));
    for (size_t g = 0; g < grids && !file->in.failed; g++) {
        MD_TRY(md_list_push(&system->cmap_grids, err, (md_cmap_grid){size, system->cmap_values.count}));
        for (int32_t i = 0; i < size * size; i++) {
            MD_TRY(md_list_push(&system->cmap_values, err, tpr_decimal(file) / MD_KJ_PER_KCAL));
            tpr_skip_reals(file, 3);
        }
    }
    return tpr_check(file, "CMAP grids", err);
}

static md_status read_topology(topology *t, md_error *err)
{
    tpr_reader *file = t->file;
    for (const interaction *kind = interactions; kind < interactions + INTERACTIONS; kind++)
        if (file->version >= kind->since)
            t->numbered[t->kinds++] = kind;
    MD_TRY(read_force_field(t, err));
    for (size_t left = md_get_count(&file->in, 4 * t->kinds); left > 0; left--)
        MD_TRY(read_molecule(t, err));
    MD_TRY(read_blocks(t, err));
    if (tpr_flag(file)) {
        MD_TRY(top_begin_intermolecular(t->top, err));
        MD_TRY(read_terms(t, &t->top->molecules.at[t->top->molecules.count - 1], err));
    }
    if (file->version < TPR_NO_ATOM_TYPES)
        md_skip_bytes(&file->in, 4 * md_get_count(&file->in, 4));
    return read_cmap_grids(t, err);
}

md_status tpr_read_topology(tpr_reader *reader, md_error *err)
{
    topology t = {.file = reader, .top = &reader->top};
    const md_status status = read_topology(&t, err);
    md_list_free(&t.parameters);
    return status;
}
