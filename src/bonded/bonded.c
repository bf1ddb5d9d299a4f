#include "bonded/bonded.h"

#include "bonded/cmap.h"
#include "bonded/sites.h"
#include "model/units.h"

#include <math.h>
#include <string.h>

enum { MOST_WAVES = 6, MOST_ATOMS = 8 };

static const int term_atoms[MD_TERM_KINDS] = {2, 3, 4, 4, 2, 8, 1};
static const int term_rows[MD_TERM_KINDS] = {1, 1, 1 + MD_SERIES_ORDER / 2, 2, 1, 0, 0};

typedef struct {
    const int32_t *atom;
    int32_t row;
    int8_t kind;
    bool apart;
} draft;

typedef struct {
    const md_system *system;
    bool skip_fixed, keeps_cmaps;
    const md_boost *boost;
    size_t lanes, waves; /* of the device */
    MD_LIST(draft) drafts;
    md_table rows[MD_TERM_KINDS];
    MD_LIST(double) cmap_rows;

    MD_LIST(md_bonded_block) blocks;
    MD_LIST(int32_t) block_atoms;
    MD_LIST(md_int2) terms;
} builder;

/* `energy` is the part that the term counts under; only that of a torsion or a CMAP term matters. */
static md_status add_draft(builder *b, md_term_kind kind, int energy, const int32_t *atom, int32_t row,
                           md_error *err)
{
    const bool apart =
        b->boost->part[MD_BOOST_TORSIONS].acts && md_boost_counts_as_torsion(b->boost->with_cmap, energy);
    bool moves = !b->skip_fixed || kind == MD_TERM_RESTRAINT || (kind == MD_TERM_CMAP && b->keeps_cmaps);
    for (int a = 0; a < term_atoms[kind] && !moves; a++)
        moves = !b->system->atoms.at[atom[a]].fixed;
    return moves ? md_list_push(&b->drafts, err, (draft){atom, row, (int8_t)kind, apart}) : MD_OK;
}

static md_status add_term(builder *b, md_term_kind kind, const int32_t *atom, const double *parameters,
                          md_error *err)
{
    int32_t index;
    MD_TRY(md_table_intern(&b->rows[kind], parameters, &index, err));
    const double energy = kind == MD_TERM_SERIES    ? parameters[1]
                          : kind == MD_TERM_TORSION ? parameters[3]
                                                    : -1;
    return add_draft(b, kind, (int)energy, atom, index * term_rows[kind], err);
}

static md_status add_bonds_and_angles(builder *b, md_error *err)
{
    for (size_t i = 0; i < b->system->bonds.count; i++) {
        const md_bond *t = &b->system->bonds.at[i];
        const double row[4] = {t->k, t->form == MD_BOND_QUARTIC ? t->length * t->length : t->length, t->form,
                               t->energy};
        MD_TRY(t->k == 0 ? MD_OK : add_term(b, MD_TERM_BOND, t->atom, row, err));
    }
    for (size_t i = 0; i < b->system->angles.count; i++) {
        const md_angle *t = &b->system->angles.at[i];
        const double row[4] = {t->k, t->form == MD_ANGLE_COSINE ? cos(t->angle) : t->angle, t->form,
                               t->energy};
        MD_TRY(t->k == 0 ? MD_OK : add_term(b, MD_TERM_ANGLE, t->atom, row, err));
    }
    return MD_OK;
}

static bool in_series(const md_torsion *t)
{
    return t->form == MD_TORSION_PERIODIC && abs(t->n) <= MD_SERIES_ORDER;
}

/* Adjacent periodic terms on the same atoms become one series. */
static md_status add_torsions(builder *b, md_error *err)
{
    if (!b->system->torsions.count)
        return MD_OK;
    const md_torsion *t = b->system->torsions.at, *end = t + b->system->torsions.count;
    while (t != end) {
        const md_torsion *first = t;
        if (!in_series(t)) {
            const double phase = remainder(t->n < 0 ? -t->phase : t->phase, 2 * MD_PI);
            const double row[8] = {t->k,      phase,      t->form == MD_TORSION_PERIODIC ? abs(t->n) : 0,
                                   t->energy, cos(phase), sin(phase)};
            MD_TRY(add_term(b, MD_TERM_TORSION, t++->atom, row, err));
            continue;
        }
        double row[4 + 2 * MD_SERIES_ORDER] = {0, first->energy};
        bool any = false;
        for (; t != end && in_series(t) && t->energy == first->energy &&
               !memcmp(t->atom, first->atom, sizeof t->atom);
             t++) {
            row[0] += t->k;
            row[t->n ? 2 + 2 * abs(t->n) : 0] += t->k * cos(t->phase);
            if (t->n)
                row[3 + 2 * abs(t->n)] += t->k * sin(t->n < 0 ? -t->phase : t->phase);
            any |= t->k != 0;
        }
        MD_TRY(any ? add_term(b, MD_TERM_SERIES, first->atom, row, err) : MD_OK);
    }
    return MD_OK;
}

static md_status add_cmap_grid(builder *b, const md_cmap_grid *grid, int32_t *row, md_error *err)
{
    const size_t at = b->cmap_rows.count, reals = 4 + (size_t)16 * grid->size * grid->size;
    MD_TRY(md_list_reserve(&b->cmap_rows, at + reals, err));
    memcpy(b->cmap_rows.at + at, (double[4]){grid->size}, sizeof(double[4]));
    b->cmap_rows.count += reals;
    *row = (int32_t)(at / 4);
    return md_cmap_patches((double(*)[4][4])(b->cmap_rows.at + at + 4),
                           b->system->cmap_values.at + grid->first, grid->size, err);
}

static md_status add_cmaps(builder *b, md_error *err)
{
    int32_t *row = calloc(b->system->cmap_grids.count + 1, sizeof *row);
    md_status status = row ? MD_OK : md_out_of_memory(err);
    for (size_t g = 0; status == MD_OK && g < b->system->cmap_grids.count; g++)
        status = add_cmap_grid(b, &b->system->cmap_grids.at[g], &row[g], err);
    for (size_t i = 0; status == MD_OK && i < b->system->cmaps.count; i++)
        status = add_draft(b, MD_TERM_CMAP, MD_E_CMAP, b->system->cmaps.at[i].atom,
                           row[b->system->cmaps.at[i].grid], err);
    free(row);
    return status;
}

static md_status add_pairs(builder *b, const md_bonded_request *request, md_error *err)
{
    const double constant = request->interactions->coulomb_constant;
    for (size_t i = 0; i < b->system->pairs.count; i++) {
        const md_pair *t = &b->system->pairs.at[i];
        MD_TRY(add_term(b, MD_TERM_PAIR, t->atom,
                        (double[4]){12 * t->c12, 6 * t->c6, constant * t->charge_product}, err));
    }
    for (size_t i = 0; i < request->distant_count; i++) {
        const int32_t *atom = request->distant[i].atom;
        const double product = b->system->atoms.at[atom[0]].charge * b->system->atoms.at[atom[1]].charge;
        if (product != 0)
            MD_TRY(add_term(b, MD_TERM_PAIR, atom, (double[4]){0, 0, 0, constant * product}, err));
    }
    return MD_OK;
}

/* The middle of a term says best where in a molecule it lies. */
static int32_t anchor_atom(const draft *d)
{
    if (d->kind == MD_TERM_BOND || d->kind == MD_TERM_PAIR)
        return md_min(d->atom[0], d->atom[1]);
    return d->kind == MD_TERM_RESTRAINT ? d->atom[0] : d->atom[1];
}

/* Terms share a block only with those of the same sort. */
static int sort_of(const draft *d)
{
    return 2 * d->kind + d->apart;
}

/* Lists the terms of one sort by their place in the molecules, and says how many there are. */
static size_t sort_drafts(const builder *b, int sort, int32_t *order, int32_t *start)
{
    memset(start, 0, (b->system->atoms.count + 1) * sizeof *start);
    for (size_t i = 0; i < b->drafts.count; i++)
        start[anchor_atom(&b->drafts.at[i]) + 1] += sort_of(&b->drafts.at[i]) == sort;
    for (size_t a = 0; a < b->system->atoms.count; a++)
        start[a + 1] += start[a];
    for (size_t i = 0; i < b->drafts.count; i++)
        if (sort_of(&b->drafts.at[i]) == sort)
            order[start[anchor_atom(&b->drafts.at[i])]++] = (int32_t)i;
    return start[b->system->atoms.count];
}

static md_status list_atoms(builder *b, md_bonded_block *block, const draft *d, int32_t *listed,
                            md_error *err)
{
    for (int a = 0; a < term_atoms[d->kind]; a++)
        if (listed[d->atom[a]] <= block->first_atom) {
            MD_TRY(md_list_push(&b->block_atoms, err, d->atom[a]));
            listed[d->atom[a]] = block->first_atom + ++block->atoms;
        }
    return MD_OK;
}

/* Takes terms from `order` while their atoms fit, and says how many. `listed` holds, for each atom, 1 + its
 * last index in block_atoms. */
static md_status add_block(builder *b, const int32_t *order, size_t left, int32_t *listed, size_t *taken,
                           md_error *err)
{
    /* A small system gets short blocks, so that they reach every wave and end soon. */
    const size_t most = b->lanes * md_min(MOST_WAVES * 32 / (int)b->lanes,
                                          1 + (int)(b->drafts.count / (b->lanes * b->waves)));
    md_bonded_block block = {.first_atom = (int32_t)b->block_atoms.count,
                             .first_term = (int32_t)b->terms.count,
                             .kind = b->drafts.at[order[0]].kind,
                             .apart = b->drafts.at[order[0]].apart};
    int atoms_of_whole_waves = 0;
    for (*taken = 0; *taken < left && *taken < most; ++*taken) {
        const draft *d = &b->drafts.at[order[*taken]];
        int fresh = 0;
        for (int a = 0; a < term_atoms[d->kind]; a++)
            fresh += listed[d->atom[a]] <= block.first_atom;
        atoms_of_whole_waves = *taken % b->lanes ? atoms_of_whole_waves : block.atoms;
        if (block.atoms + fresh > MD_BLOCK_ATOMS) {
            if (*taken > b->lanes &&
                *taken % b->lanes <
                    2 * b->lanes / 3) { /* a wave that is mostly idle waits for the next block */
                for (*taken -= *taken % b->lanes; block.atoms > atoms_of_whole_waves; block.atoms--)
                    listed[b->block_atoms.at[--b->block_atoms.count]] = 0;
            }
            break;
        }
        MD_TRY(list_atoms(b, &block, d, listed, err));
    }
    for (size_t i = 0; i < *taken; i++) {
        const draft *d = &b->drafts.at[order[i]];
        for (int first = 0; first < term_atoms[d->kind]; first += 4) {
            md_int2 term = {0, d->row};
            for (int a = first; a < md_min(first + 4, term_atoms[d->kind]); a++)
                term.x |= (listed[d->atom[a]] - 1 - block.first_atom) << 8 * (a - first);
            MD_TRY(md_list_push(&b->terms, err, term));
        }
    }
    block.terms = (int32_t)*taken;
    return md_list_push(&b->blocks, err, block);
}

static md_status make_blocks(builder *b, const md_groups *groups, md_error *err)
{
    if (b->drafts.count > INT32_MAX / MOST_ATOMS)
        return md_fail(err, MD_BAD_INPUT, "there are more than %d bonded terms", INT32_MAX / MOST_ATOMS);
    int32_t *order = calloc(b->drafts.count + 1, sizeof *order);
    int32_t *by_atom = calloc(b->system->atoms.count + 1, sizeof *by_atom);
    md_status status = order && by_atom ? MD_OK : md_out_of_memory(err);
    for (int sort = 2 * MD_TERM_KINDS - 1; status == MD_OK && sort >= 0; sort--) {
        const size_t count = sort_drafts(b, sort, order, by_atom);
        memset(by_atom, 0, b->system->atoms.count * sizeof *by_atom);
        for (size_t done = 0, taken = 0; status == MD_OK && done < count; done += taken)
            status = add_block(b, order + done, count - done, by_atom, &taken, err);
    }
    for (size_t i = 0; i < b->block_atoms.count; i++)
        b->block_atoms.at[i] = groups->internal[b->block_atoms.at[i]];
    free(order);
    free(by_atom);
    return status;
}

static md_status build(builder *b, const md_bonded_request *request, md_error *err)
{
    MD_TRY(add_bonds_and_angles(b, err));
    MD_TRY(add_torsions(b, err));
    MD_TRY(add_cmaps(b, err));
    MD_TRY(add_pairs(b, request, err));
    for (size_t i = 0; i < b->system->position_restraints.count; i++)
        MD_TRY(
            add_draft(b, MD_TERM_RESTRAINT, -1, &b->system->position_restraints.at[i].atom, (int32_t)i, err));
    return make_blocks(b, request->groups, err);
}

static void release_terms(const md_bonded_view *view, md_memory *memory)
{
    md_memory_release(memory, view->block);
    md_memory_release(memory, view->block_atom);
    md_memory_release(memory, view->term);
    for (int kind = 0; kind < MD_TERM_KINDS; kind++)
        md_memory_release(memory, view->rows[kind]);
}

md_status md_bonded_renew(md_bonded_view *view, md_memory *memory, const md_bonded_request *request,
                          md_error *err)
{
    const md_system *system = request->system;
    builder b = {.system = system,
                 .skip_fixed = request->interactions->skip_fixed_terms,
                 .keeps_cmaps = request->interactions->keeps_fixed_cmaps,
                 .boost = &request->interactions->boost,
                 .lanes = memory->shape.lanes,
                 .waves = memory->shape.gpu
                              ? memory->device.teams * memory->shape.team_threads / memory->shape.lanes / 2
                              : 1};
    for (int kind = 0; kind < MD_TERM_KINDS; kind++)
        b.rows[kind].row_size = term_rows[kind] * sizeof(double[4]);
    md_status status = build(&b, request, err);
    if (status == MD_OK) {
        release_terms(view, memory);
        view->blocks = (int32_t)b.blocks.count;
        view->block = md_memory_copy(memory, b.blocks.at, b.blocks.count, sizeof *b.blocks.at);
        view->block_atom = md_memory_copy(memory, b.block_atoms.at, b.block_atoms.count, sizeof(int32_t));
        view->term = md_memory_copy(memory, b.terms.at, b.terms.count, sizeof(md_int2));
        for (int kind = 0; kind < MD_TERM_CMAP; kind++)
            view->rows[kind] =
                md_memory_copy_reals(memory, (const double *)(const void *)b.rows[kind].bytes.at,
                                     b.rows[kind].bytes.count / sizeof(double));
        view->rows[MD_TERM_CMAP] = md_memory_copy_reals(memory, b.cmap_rows.at, b.cmap_rows.count);
    }
    for (int kind = 0; kind < MD_TERM_KINDS; kind++)
        md_table_free(&b.rows[kind]);
    md_list_free(&b.drafts);
    md_list_free(&b.cmap_rows);
    md_list_free(&b.blocks);
    md_list_free(&b.block_atoms);
    md_list_free(&b.terms);
    return status == MD_OK ? md_memory_status(memory, err) : status;
}

md_status md_bonded_create(md_bonded_view *view, md_memory *memory, const md_bonded_request *request,
                           md_error *err)
{
    *view = (md_bonded_view){0};
    MD_TRY(md_bonded_renew(view, memory, request, err));
    MD_TRY(md_sites_create(view, memory, request->system, request->groups, err));
    return md_memory_status(memory, err);
}
