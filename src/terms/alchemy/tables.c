#include "terms/alchemy/tables.h"

#include "model/graph.h"

#include <math.h>

enum { MOST_CLASSES = 4096 };

/* Atoms of one class have the same Lennard-Jones terms and soft cores. */
typedef struct {
    int32_t lj_type[MD_SIDES], soft;
} lj_class;

typedef struct {
    const md_term_setting *setting;
    const md_alchemy *alchemy;
    md_table classes;
    int32_t *kind; /* in input order */
    MD_LIST(md_int2) pairs;
    MD_LIST(double) pair_rows;
} builder;

/* One row of the view's table. */
static void describe_pair(double row[4], const md_soft_core *core, const md_lj lj[MD_SIDES], int side,
                          bool soft)
{
    const md_lj *own = &lj[side];
    const double sigma = own->c12 > 0 && own->c6 > 0
                             ? fmax(pow(own->c12 / own->c6, 1.0 / 6), core->least_sigma)
                             : core->default_sigma;
    soft &= !(core->spares_repulsive && lj[0].c12 > 0 && lj[1].c12 > 0);
    row[0] = 12 * own->c12, row[1] = 6 * own->c6;
    for (int a = 0; a < MD_SOFT_ASPECTS; a++)
        row[2 + a] = soft ? core->alpha[a] * (core->by_sigma[a] ? pow(sigma, core->power[a]) : 1) : 0;
}

/* The classes of changing atoms come first. Returns how many those are. */
static md_status classify(builder *b, int32_t *changing_classes, md_error *err)
{
    const md_system *system = b->setting->system;
    for (size_t a = 0; a < b->alchemy->atoms.count; a++) {
        const md_changing_atom *own = &b->alchemy->atoms.at[a];
        MD_TRY(md_table_intern(&b->classes, &(lj_class){{own->lj_type[0], own->lj_type[1]}, own->soft},
                               &b->kind[own->atom], err));
        b->kind[own->atom] |= (int32_t)(a + 1) << MD_CLASS_BITS;
    }
    *changing_classes = (int32_t)b->classes.rows;
    for (size_t a = 0; a < system->atoms.count; a++) {
        const int32_t type = system->atoms.at[a].lj_type;
        if (!b->kind[a])
            MD_TRY(md_table_intern(&b->classes, &(lj_class){{type, type}, false}, &b->kind[a], err));
    }
    return b->classes.rows > MOST_CLASSES
               ? md_fail(err, MD_BAD_INPUT, "the transformation has over %d pairs of atom types",
                         MOST_CLASSES)
               : MD_OK;
}

/* `has_lj` gets a bit for each side on which a changing class has Lennard-Jones terms. */
static void fill_table(md_alchemy_view *view, const builder *b, size_t changing_classes, uint8_t *has_lj)
{
    const md_system *system = b->setting->system;
    const lj_class *all = (const lj_class *)(const void *)b->classes.bytes.at;
    const size_t classes = b->classes.rows, reals = 4 * changing_classes * MD_SIDES * classes;
    double *table = md_memory_scratch(b->setting->memory, reals, sizeof *table);
    for (size_t i = 0; table && i < changing_classes; i++)
        for (size_t j = 0; j < classes; j++) {
            md_lj lj[MD_SIDES];
            for (int s = 0; s < MD_SIDES; s++)
                lj[s] = system->lj.at[(size_t)all[i].lj_type[s] * system->lj_type_count + all[j].lj_type[s]];
            for (int s = 0; s < MD_SIDES; s++) {
                describe_pair(table + 4 * ((i * MD_SIDES + s) * classes + j), &b->alchemy->core, lj, s,
                              all[i].soft || all[j].soft);
                has_lj[i] |= (lj[s].c12 != 0 || lj[s].c6 != 0) << s;
            }
        }
    view->classes = (int32_t)classes;
    view->table = md_memory_copy_reals(b->setting->memory, table, reals);
    free(table);
}

static void fill_atoms(md_alchemy_view *view, const builder *b, const uint8_t *has_lj)
{
    md_memory *memory = b->setting->memory;
    const size_t count = b->alchemy->atoms.count, all = b->setting->system->atoms.count;
    const int32_t *internal = b->setting->groups->internal;
    md_alchemy_atom *atoms = md_memory_scratch(memory, count, sizeof *atoms);
    double *charges = md_memory_scratch(memory, 4 * (count + 1), sizeof *charges);
    int32_t *kind = md_memory_scratch(memory, all, sizeof *kind);
    for (size_t a = 0; atoms && charges && a < count; a++) {
        const md_changing_atom *own = &b->alchemy->atoms.at[a];
        atoms[a] = (md_alchemy_atom){.atom = internal[own->atom],
                                     .lj_class = (int16_t)(b->kind[own->atom] & MD_CLASS_MASK)};
        for (int s = 0; s < MD_SIDES; s++) {
            charges[4 * (a + 1) + s] = own->charge[s];
            atoms[a].has[s] = (uint8_t)((own->charge[s] != 0) << MD_ASPECT_COULOMB |
                                        (has_lj[atoms[a].lj_class] >> s & 1) << MD_ASPECT_LJ);
        }
    }
    for (size_t a = 0; kind && a < all; a++)
        kind[internal[a]] = b->kind[a];
    view->atoms = (int32_t)count;
    view->atom = md_memory_copy(memory, atoms, count, sizeof *atoms);
    view->charges = md_memory_copy_reals(memory, charges, 4 * (count + 1));
    view->kind = md_memory_copy(memory, kind, all, sizeof *kind);
    free(atoms);
    free(charges);
    free(kind);
}

static md_status add_pair(builder *b, const md_changing_pair *pair, bool inner, md_error *err)
{
    const int32_t *internal = b->setting->groups->internal;
    const md_lj lj[MD_SIDES] = {{pair->c12[0], pair->c6[0], 0}, {pair->c12[1], pair->c6[1], 0}};
    MD_TRY(md_list_push(&b->pairs, err,
                        pair->atom[0] < 0 ? (md_int2){-1, -1}
                                          : (md_int2){internal[pair->atom[0]], internal[pair->atom[1]]}));
    for (int s = 0; s < MD_SIDES; s++) {
        double rows[8] = {[4] = pair->charge_product[s], inner};
        describe_pair(rows, &b->alchemy->core, lj, s, pair->soft);
        for (int i = 0; i < 8; i++)
            MD_TRY(md_list_push(&b->pair_rows, err, rows[i]));
    }
    return MD_OK;
}

static md_status fill_wave(builder *b, int32_t *waves, md_error *err)
{
    const size_t lanes = (size_t)b->setting->memory->shape.lanes;
    while (b->pairs.count % lanes)
        MD_TRY(add_pair(b, &(md_changing_pair){.atom = {-1, -1}}, false, err));
    *waves = (int32_t)(b->pairs.count / lanes);
    return MD_OK;
}

/* Only a mesh and a reaction field act on excluded pairs. */
static md_status add_excluded(builder *b, const md_graph *exclusions, md_error *err)
{
    const md_changing_atom *changing = b->alchemy->atoms.at;
    for (size_t a = 0;
         b->setting->interactions->coulomb_form >= MD_COULOMB_REACTION_FIELD && a < b->alchemy->atoms.count;
         a++)
        for (int32_t k = exclusions->first[changing[a].atom]; k < exclusions->first[changing[a].atom + 1];
             k++) {
            const int32_t other = exclusions->partner[k], place = b->kind[other] >> MD_CLASS_BITS;
            md_changing_pair pair = {.atom = {changing[a].atom, other}};
            for (int s = 0; s < MD_SIDES; s++)
                pair.charge_product[s] =
                    changing[a].charge[s] *
                    (place ? changing[place - 1].charge[s] : b->setting->system->atoms.at[other].charge);
            if ((!place || (size_t)place > a + 1) &&
                (pair.charge_product[0] != 0 || pair.charge_product[1] != 0))
                MD_TRY(add_pair(b, &pair, place && b->alchemy->keeps_inner_pairs, err));
        }
    return MD_OK;
}

static md_status build(md_alchemy_view *view, builder *b, const md_graph *exclusions, md_error *err)
{
    md_memory *memory = b->setting->memory;
    int32_t changing_classes, waves;
    uint8_t has_lj[MOST_CLASSES] = {0};
    MD_TRY(classify(b, &changing_classes, err));
    fill_table(view, b, (size_t)changing_classes, has_lj);
    fill_atoms(view, b, has_lj);
    for (size_t p = 0; p < b->alchemy->pairs.count; p++)
        MD_TRY(add_pair(b, &b->alchemy->pairs.at[p], false, err));
    MD_TRY(fill_wave(b, &view->pair_waves, err));
    MD_TRY(add_excluded(b, exclusions, err));
    MD_TRY(fill_wave(b, &waves, err));
    view->excluded_waves = waves - view->pair_waves;
    view->pair = md_memory_copy(memory, b->pairs.at, b->pairs.count, sizeof *b->pairs.at);
    view->pair_rows = md_memory_copy_reals(memory, b->pair_rows.at, b->pair_rows.count);
    return MD_OK;
}

md_status md_alchemy_tables(md_alchemy_view *view, const md_term_setting *setting, md_error *err)
{
    const md_system *system = setting->system;
    builder b = {setting,
                 &system->alchemy,
                 {.row_size = sizeof(lj_class)},
                 .kind = calloc(system->atoms.count, sizeof(int32_t))};
    md_graph exclusions = {0};
    md_status status = b.kind ? md_graph_create(&exclusions, system->atoms.count, system->exclusions.at,
                                                system->exclusions.count, NULL, err)
                              : md_out_of_memory(err);
    if (status == MD_OK)
        status = build(view, &b, &exclusions, err);
    md_graph_free(&exclusions);
    md_table_free(&b.classes);
    md_list_free(&b.pairs);
    md_list_free(&b.pair_rows);
    free(b.kind);
    return status;
}
