/* icfe: the two regions of timask1 and timask2 become the sides. Each atom of the second that has no soft
 * core is a virtual site on its partner in the first. */
#include "dialect/amber/session.h"

#include "model/bias.h"
#include "model/graph.h"
#include "model/sides.h"

#include <math.h>

typedef struct {
    amber_session *session;
    md_system *system;
    int8_t *side;
    bool *soft, *selected;
    int level; /* gti_add_sc */
} regions;

static md_status select_atoms(const regions *r, amber_key key, md_error *err)
{
    const amber_session *session = r->session;
    for (size_t a = 0; a < r->system->atoms.count; a++)
        r->selected[a] = false;
    return amber_text(&session->mdin, key).length
               ? amber_apply_mask(session, key, session->job->state.position, r->selected, err)
               : MD_OK;
}

static md_status read_region(const regions *r, int side, md_error *err)
{
    const amber_mdin *mdin = &r->session->mdin;
    size_t count = 0, *soft = &r->session->alchemy.soft_atoms[side];
    MD_TRY(select_atoms(r, AMBER_TIMASK1 + side, err));
    for (size_t a = 0; a < r->system->atoms.count; a++) {
        if (r->selected[a] && side && r->side[a] == 0)
            return amber_fail(mdin, AMBER_TIMASK2, err, "holds atom %zu, which is in timask1 too", a + 1);
        r->side[a] = (int8_t)(r->selected[a] ? side
                              : side         ? r->side[a]
                                             : MD_NO_SIDE),
        count += r->selected[a];
    }
    MD_TRY(select_atoms(r, AMBER_SCMASK1 + side, err));
    for (size_t a = 0; mdin->value[AMBER_IFSC] && a < r->system->atoms.count; a++) {
        if (r->selected[a] && r->side[a] != side)
            return amber_fail(mdin, AMBER_SCMASK1 + side, err, "holds atom %zu, which is not in timask%d",
                              a + 1, side + 1);
        r->soft[a] |= r->selected[a], *soft += r->selected[a];
    }
    md_job_note(r->session->job, "TI region %d has %zu atoms, of which %zu have a soft core", side + 1, count,
                *soft);
    return MD_OK;
}

static md_status remove_charges(const regions *r, md_error *err)
{
    md_system *system = r->system;
    MD_TRY(select_atoms(r, AMBER_CRGMASK, err));
    for (size_t a = 0; a < system->atoms.count; a++)
        system->atoms.at[a].charge *= !r->selected[a];
    for (md_pair *p = system->pairs.at; p && p < system->pairs.at + system->pairs.count; p++)
        p->charge_product *= !r->selected[p->atom[0]] && !r->selected[p->atom[1]];
    return MD_OK;
}

static int32_t next_linear(const regions *r, int side, int32_t atom)
{
    while (++atom < (int32_t)r->system->atoms.count)
        if (r->side[atom] == side && !r->soft[atom])
            return atom;
    return -1;
}

static bool is_site(const md_system *system, int32_t atom)
{
    return system->atoms.at[atom].mass == 0;
}

/* The pair gets the larger mass. Extra points stay on their own frames. */
static md_status join_atoms(const regions *r, int32_t first, int32_t second, md_error *err)
{
    const double farthest = 0.1; /* A */
    const amber_mdin *mdin = &r->session->mdin;
    const md_vec *position = r->session->job->state.position;
    md_atom *a = &r->system->atoms.at[first], *b = &r->system->atoms.at[second];
    const double apart = md_vec_length(md_vec_sub(position[first], position[second]));
    if (is_site(r->system, first) != is_site(r->system, second))
        return amber_fail(mdin, AMBER_TIMASK2, err, "pairs atom %d with %d, but only one is an extra point",
                          second + 1, first + 1);
    MD_TRY(md_list_push(&r->system->exclusions, err, (md_atom_pair){{first, second}}));
    if (is_site(r->system, first))
        return MD_OK;
    if (apart > farthest)
        return amber_fail(mdin, AMBER_TIMASK2, err,
                          "pairs atom %d with %d, which is %.2f A away; atoms without a soft core must match "
                          "in order and place",
                          second + 1, first + 1, apart);
    a->mass = fmax(a->mass, b->mass), a->hydrogen &= b->hydrogen;
    b->mass = 0, b->hydrogen = false;
    r->session->alchemy.carrier[second] = first;
    r->session->prmtop.molecule_sizes.count = 0; /* the regions are now one molecule */
    return md_list_push(&r->system->sites, err,
                        (md_site){second, {first, -1, -1, -1}, .form = MD_SITE_LINEAR});
}

static md_status pair_atoms(const regions *r, md_error *err)
{
    int32_t first = next_linear(r, 0, -1), second = next_linear(r, 1, -1);
    for (; first >= 0 && second >= 0; first = next_linear(r, 0, first), second = next_linear(r, 1, second))
        MD_TRY(join_atoms(r, first, second, err));
    return first == second
               ? MD_OK
               : amber_fail(
                     &r->session->mdin, first < 0 ? AMBER_TIMASK2 : AMBER_TIMASK1, err,
                     "has more atoms without a soft core than the other region; atom %d has no partner",
                     (first < 0 ? second : first) + 1);
}

/* Renames the ends of a link or constraint. Its place is that of the first with the same ends. */
static md_status carry_ends(const regions *r, int32_t atom[2], md_map *seen, size_t *place, md_error *err)
{
    const int32_t *carrier = r->session->alchemy.carrier, a = carrier[atom[0]], b = carrier[atom[1]];
    const md_key key = md_pair_key(a, b);
    atom[0] = a, atom[1] = b;
    if (r->side[a] < 0 && r->side[b] < 0)
        return MD_OK;
    if (md_map_get(seen, key) < 0)
        return md_map_put(seen, key, (int32_t)*place, err);
    *place = (size_t)md_map_get(seen, key);
    return MD_OK;
}

static md_status carry_bonds(const regions *r, md_map seen[2], md_error *err)
{
    const double notable = 0.02; /* A */
    md_system *system = r->system;
    size_t links = 0, constraints = 0;
    for (size_t l = 0; l < system->links.count; l++) {
        size_t place = links;
        MD_TRY(carry_ends(r, system->links.at[l].atom, &seen[0], &place, err));
        if (place == links)
            system->links.at[links++] = system->links.at[l];
    }
    for (size_t c = 0; c < system->constraints.count; c++) {
        md_constraint own = system->constraints.at[c];
        size_t place = constraints;
        if (r->session->mdin.value[AMBER_TISHAKE] == 1 && r->soft[own.atom[0]] != r->soft[own.atom[1]])
            continue;
        MD_TRY(carry_ends(r, own.atom, &seen[1], &place, err));
        if (place == constraints)
            system->constraints.at[constraints++] = own;
        else if (fabs(own.length - system->constraints.at[place].length) > notable)
            md_job_warn(r->session->job,
                        "The rigid bond of atoms %d and %d keeps one length in both regions; noshakemask "
                        "lets it change",
                        own.atom[0] + 1, own.atom[1] + 1);
    }
    system->links.count = links, system->constraints.count = constraints;
    for (int32_t a = 0; a < (int32_t)system->atoms.count; a++)
        if (r->session->alchemy.carrier[a] != a)
            MD_TRY(md_list_push(&system->links, err, (md_atom_pair){{r->session->alchemy.carrier[a], a}}));
    return MD_OK;
}

static int soft_count(const regions *r, const int32_t *atom, int count)
{
    int soft = 0;
    for (int a = 0; a < count; a++)
        soft += r->soft[atom[a]];
    return soft;
}

/* Whether a bonded term or a 1-4 pair stays at full strength. */
static bool bonded_stays(const regions *r, const int32_t *atom, int count)
{
    return soft_count(r, atom, count) && (count < 4 || r->level < 5);
}

static bool pair_stays(const regions *r, const int32_t *atom)
{
    return soft_count(r, atom, 2) == 2 ? r->level < 5 : soft_count(r, atom, 2) && !r->level;
}

static int side_of_bonded(const void *context, const int32_t *atom, int count)
{
    const regions *r = context;
    const int side = md_side_of_atoms(r->side, atom, count);
    return side >= 0 && bonded_stays(r, atom, count) ? MD_NO_SIDE : side;
}

static int side_of_pair(const void *context, const int32_t *atom, int count)
{
    const regions *r = context;
    const int side = md_side_of_atoms(r->side, atom, count);
    return side >= 0 && pair_stays(r, atom) ? MD_NO_SIDE : side;
}

static md_status note_term(const regions *r, md_changing_term term, int count, md_error *err)
{
    term.side = md_side_of_atoms(r->side, term.atom, count);
    return term.side >= 0 ? md_list_push(&r->session->alchemy.soft_terms, err, term) : MD_OK;
}

/* From level 2 on, the Coulomb energy of a pair that stays is scaled all the same. */
static md_status note_pair(const regions *r, md_pair *pair, bool is_14, md_error *err)
{
    const int side = md_side_of_atoms(r->side, pair->atom, 2);
    if (side < 0)
        return MD_OK;
    if (r->level >= 2) {
        md_changing_pair scaled = {.atom = {pair->atom[0], pair->atom[1]}};
        scaled.charge_product[side] = pair->charge_product, pair->charge_product = 0;
        MD_TRY(md_list_push(&r->system->alchemy.pairs, err, scaled));
    }
    return md_list_push(&r->session->alchemy.soft_pairs, err, (amber_soft_pair){*pair, side, is_14});
}

/* What is left of the regions' terms, once the others are confined, stays at full strength. */
static md_status note_soft_terms(const regions *r, md_error *err)
{
    md_system *s = r->system;
    for (size_t t = 0; t < s->bonds.count; t++)
        MD_TRY(note_term(r, md_changing_bond(&s->bonds.at[t]), 2, err));
    for (size_t t = 0; t < s->angles.count; t++)
        MD_TRY(note_term(r, md_changing_angle(&s->angles.at[t]), 3, err));
    for (size_t t = 0; t < s->torsions.count; t++)
        MD_TRY(note_term(r, md_changing_torsion(&s->torsions.at[t]), 4, err));
    for (size_t t = 0; t < s->pairs.count; t++)
        MD_TRY(note_pair(r, &s->pairs.at[t], true, err));
    for (size_t t = 0; t < s->cmaps.count; t++)
        if (side_of_bonded(r, s->cmaps.at[t].atom, 8) != MD_NO_SIDE)
            return amber_fail(&r->session->mdin, AMBER_ICFE, err, "cannot scale the CMAP term of atom %d",
                              s->cmaps.at[t].atom[1] + 1);
    return MD_OK;
}

static md_status free_pairs_of(const regions *r, const md_graph *excluded, int32_t atom, md_error *err)
{
    md_system *s = r->system;
    for (int32_t other = atom + 1; other < (int32_t)s->atoms.count; other++) {
        if (!r->soft[other] || r->side[other] != r->side[atom] || md_graph_joins(excluded, atom, other))
            continue;
        const md_atom *a = &s->atoms.at[atom], *b = &s->atoms.at[other];
        const md_lj lj = s->lj.at[a->lj_type * s->lj_type_count + b->lj_type];
        md_pair pair = {{atom, other}, .charge_product = a->charge * b->charge, .c12 = lj.c12, .c6 = lj.c6};
        MD_TRY(md_list_push(&s->exclusions, err, (md_atom_pair){{atom, other}}));
        MD_TRY(note_pair(r, &pair, false, err));
        MD_TRY(md_list_push(&s->specials, err,
                            (md_special){{atom, other, -1, -1},
                                         MD_SPECIAL_BARE_PAIR,
                                         MD_E_LJ,
                                         .parameter = {pair.charge_product, pair.c12, pair.c6}}));
    }
    return MD_OK;
}

/* Pairs within a soft core leave the mesh, and act in full at any distance. */
static md_status free_inner_pairs(const regions *r, md_error *err)
{
    const md_system *s = r->system;
    md_graph excluded;
    md_status status =
        md_graph_create(&excluded, s->atoms.count, s->exclusions.at, s->exclusions.count, NULL, err);
    for (int32_t a = 0; status == MD_OK && a < (int32_t)s->atoms.count; a++)
        status = r->soft[a] ? free_pairs_of(r, &excluded, a, err) : MD_OK;
    md_graph_free(&excluded);
    return status;
}

/* A restraint of nmropt on paired atoms belongs to their region. */
static int side_of_restraint(const regions *r, const int32_t *atom, int count)
{
    return soft_count(r, atom, count) ? MD_NO_SIDE : md_side_of_atoms(r->side, atom, count);
}

/* Those that have become biases cannot be scaled. One between groups never is. */
static md_status check_biases(const regions *r, md_error *err)
{
    const md_system *s = r->system;
    for (size_t v = 0; v < s->variables.count; v++) {
        const md_variable *variable = &s->variables.at[v];
        int32_t atom[6] = {0};
        bool single = true;
        for (int k = 0; k < variable->operands; k++) {
            const md_selection *selection = &s->selections.at[variable->operand[k]];
            atom[k] = s->members.at[selection->first].atom, single &= selection->count == 1;
        }
        if (single && side_of_restraint(r, atom, variable->operands) >= 0)
            return amber_fail(&r->session->mdin, AMBER_ICFE, err,
                              "cannot scale the restraint on atom %d, which has jar, nstep1, nstep2, fxyz, "
                              "outxyz or a group of one atom",
                              atom[0] + 1);
    }
    return MD_OK;
}

static md_status confine_wells(const regions *r, md_error *err)
{
    md_system *s = r->system;
    for (size_t w = 0; w < s->wells.count; w++) {
        const md_well t = s->wells.at[w];
        const int count = md_well_atoms(&t), side = side_of_restraint(r, t.atom, count);
        if (side < 0)
            continue;
        s->wells.at[w].k[0] = s->wells.at[w].k[1] = 0; /* DUMPAVE still follows it */
        const double lowest = count < 4 ? 0 : (t.edge[1] + t.edge[2]) / 2 - MD_PI;
        if (t.k[0] != t.k[1] || t.edge[0] > lowest + 1e-3 || s->well_weights.count)
            return amber_fail(&r->session->mdin, AMBER_ICFE, err,
                              "can scale the restraint on atom %d only if rk2 equals rk3, r1 is out of "
                              "reach, and no &wt weighs it",
                              t.atom[0] + 1);
        const double top = fmin(t.edge[3], MD_NEVER_STRAIGHT);
        MD_TRY(md_list_push(
            &s->alchemy.terms, err,
            (md_changing_term){{t.atom[0], t.atom[1], t.atom[2], t.atom[3]},
                               MD_CHANGING_WELL,
                               (int32_t)t.energy,
                               MD_ASPECT_RESTRAINT,
                               side,
                               {{0, t.edge[1], t.edge[2], top}, {t.k[0], t.edge[1], t.edge[2], top}}}));
    }
    return MD_OK;
}

static md_status split(const regions *r, md_map seen[2], md_error *err)
{
    md_system *system = r->system;
    for (int32_t a = 0; a < (int32_t)system->atoms.count; a++)
        r->session->alchemy.carrier[a] = a;
    for (int side = 0; side < MD_SIDES; side++)
        MD_TRY(read_region(r, side, err));
    MD_TRY(remove_charges(r, err));
    MD_TRY(pair_atoms(r, err));
    MD_TRY(carry_bonds(r, seen, err));
    MD_TRY(md_confine_pairs(system, side_of_pair, r, false, err));
    MD_TRY(md_confine_bonded(system, side_of_bonded, r, err));
    MD_TRY(confine_wells(r, err));
    MD_TRY(check_biases(r, err));
    MD_TRY(note_soft_terms(r, err));
    MD_TRY(r->level < 6 ? free_inner_pairs(r, err) : MD_OK);
    MD_TRY(md_confine_atoms(system, r->side, r->soft, err));
    if (!system->alchemy.atoms.count)
        return amber_fail(&r->session->mdin, AMBER_ICFE, err, "needs atoms in timask1 or timask2");
    system->alchemy.core = amber_soft_core(&r->session->mdin);
    return md_alchemy_finish(system, err);
}

md_status amber_split_regions(amber_session *session, md_error *err)
{
    md_system *system = &session->job->system;
    const size_t atoms = system->atoms.count;
    if (!session->mdin.value[AMBER_ICFE])
        return MD_OK;
    const regions r = {session,
                       system,
                       calloc(atoms, sizeof(int8_t)),
                       calloc(atoms, sizeof(bool)),
                       calloc(atoms, sizeof(bool)),
                       (int)session->mdin.value[AMBER_GTI_ADD_SC]};
    md_map seen[2] = {0};
    session->job->plumed.carrier = session->alchemy.carrier = calloc(atoms, sizeof(int32_t));
    const md_status status = r.side && r.soft && r.selected && session->alchemy.carrier
                                 ? split(&r, seen, err)
                                 : md_out_of_memory(err);
    md_map_free(&seen[0]), md_map_free(&seen[1]);
    free(r.side), free(r.soft), free(r.selected);
    return status;
}
