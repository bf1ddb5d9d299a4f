/* State B of a GROMACS topology, and couple-moltype: what becomes the system's alchemy. */
#include "format/gromacs/top_reader.h"

#include "model/graph.h"
#include "model/sides.h"

#include <string.h>

md_status top_read_state_b(top_reader *reader, top_molecule *molecule, md_error *err)
{
    const md_atom *atom = &molecule->system.atoms.at[molecule->system.atoms.count - 1];
    top_state_b b = {molecule->types.at[molecule->types.count - 1], atom->mass, atom->charge};
    if (reader->request->changes && reader->words > 8) {
        MD_TRY(top_find_atom_type(reader, reader->word[8], &b.type, err));
        b.mass = reader->types.at[b.type].mass, b.charge = reader->types.at[b.type].charge;
        MD_TRY(reader->words > 9 ? top_numbers(reader, 9, 1, &b.charge, err) : MD_OK);
        MD_TRY(reader->words > 10 ? top_numbers(reader, 10, 1, &b.mass, err) : MD_OK);
    }
    return md_list_push(&molecule->state_b, err, b);
}

static bool act_alike(const top_reader *reader, int32_t a, int32_t b)
{
    for (int32_t other = 0; a != b && other < (int32_t)reader->types.count; other++) {
        const md_lj first = top_lj_between(reader, a, other), second = top_lj_between(reader, b, other);
        if (first.c12 != second.c12 || first.c6 != second.c6)
            return false;
    }
    return true;
}

static bool atom_changes(const top_reader *reader, const top_molecule *molecule, int32_t a)
{
    const md_atom *atom = &molecule->system.atoms.at[a];
    const top_state_b *b = &molecule->state_b.at[a];
    return atom->mass != b->mass || atom->charge != b->charge ||
           !act_alike(reader, molecule->types.at[a], b->type);
}

bool top_term_changes(const top_reader *reader, const top_molecule *molecule, const top_term *t)
{
    const bool rigid = t->kind == TOP_CONSTRAINT || t->kind == TOP_CONSTRAINT_UNLINKED;
    if (!reader->request->changes || t->kind == TOP_REMOVED || (molecule->coupled && t->kind == TOP_PAIR))
        return false;
    bool changes = t->kind == TOP_PAIR &&
                   (atom_changes(reader, molecule, t->atom[0]) || atom_changes(reader, molecule, t->atom[1]));
    for (int i = 0; t->has_b && i < (rigid ? 1 : TOP_PARAMETERS); i++)
        changes |= t->p[i] != t->b[i];
    return changes;
}

static md_status add_joined(md_alchemy *alchemy, md_changing_term a, md_changing_term b, md_aspect aspect,
                            md_error *err)
{
    if (a.parameter[0][0] == 0 && b.parameter[0][0] == 0)
        return MD_OK;
    if ((a.form == MD_CHANGING_PERIODIC || a.form == MD_CHANGING_ALIGNMENT) &&
        a.parameter[0][2] != b.parameter[0][2])
        return md_fail(err, MD_BAD_INPUT,
                       "the multiplicity of the term on atoms %d and %d differs between states A and B",
                       a.atom[0] + 1, a.atom[1] + 1);
    memcpy(a.parameter[1], b.parameter[0], sizeof a.parameter[1]);
    a.aspect = aspect, a.side = 1;
    return md_list_push(&alchemy->terms, err, a);
}

static md_changing_term from_well(const md_well *t)
{
    return (md_changing_term){
        {t->atom[0], t->atom[1], t->atom[2], t->atom[3]},
        MD_CHANGING_WELL,
        (int32_t)t->energy,
        .parameter = {{t->k[0], t->edge[1], t->edge[2], t->atom[2] < 0 ? t->edge[3] : MD_NEVER_STRAIGHT}}};
}

static md_changing_term from_special(const md_special *t)
{
    const double *p = t->parameter;
    const bool morse = t->form == MD_SPECIAL_MORSE;
    return (md_changing_term){{t->atom[0], t->atom[1], t->atom[2], t->atom[3]},
                              morse ? MD_CHANGING_MORSE : MD_CHANGING_ALIGNMENT,
                              (int32_t)t->energy,
                              .parameter = {{p[0], morse ? p[1] : p[2] * p[1] + MD_PI, p[2]}}};
}

/* `a` and `b` hold the term as it is in each state. */
static md_status join_states(md_system *s, const md_system *a, const md_system *b, md_error *err)
{
    md_alchemy *to = &s->alchemy;
    for (size_t i = 0; i < a->bonds.count; i++)
        MD_TRY(add_joined(to, md_changing_bond(&a->bonds.at[i]), md_changing_bond(&b->bonds.at[i]),
                          MD_ASPECT_BONDED, err));
    for (size_t i = 0; i < a->angles.count; i++)
        MD_TRY(add_joined(to, md_changing_angle(&a->angles.at[i]), md_changing_angle(&b->angles.at[i]),
                          MD_ASPECT_BONDED, err));
    for (size_t i = 0; i < a->torsions.count; i++)
        MD_TRY(add_joined(to, md_changing_torsion(&a->torsions.at[i]),
                          md_changing_torsion(&b->torsions.at[i]), MD_ASPECT_BONDED, err));
    for (size_t i = 0; i < a->wells.count; i++)
        MD_TRY(
            add_joined(to, from_well(&a->wells.at[i]), from_well(&b->wells.at[i]), MD_ASPECT_RESTRAINT, err));
    for (size_t i = 0; i < a->specials.count; i++) {
        const md_special *t = &a->specials.at[i];
        if (t->form != MD_SPECIAL_MORSE && t->form != MD_SPECIAL_ALIGNMENT)
            return md_fail(err, MD_BAD_INPUT,
                           "a state B is not supported for the function type of the term on atoms %d and %d",
                           t->atom[0] + 1, t->atom[1] + 1);
        MD_TRY(add_joined(to, from_special(t), from_special(&b->specials.at[i]),
                          t->form == MD_SPECIAL_MORSE ? MD_ASPECT_BONDED : MD_ASPECT_RESTRAINT, err));
    }
    for (size_t i = 0; i < a->constraints.count; i++) {
        MD_TRY(md_list_push(&to->lengths, err,
                            (md_changing_value){(int32_t)s->constraints.count,
                                                {a->constraints.at[i].length, b->constraints.at[i].length}}));
        MD_TRY(md_list_push(&s->constraints, err, a->constraints.at[i]));
    }
    for (size_t i = 0; i < a->position_restraints.count; i++) {
        MD_TRY(md_list_push(
            &to->stiffness, err,
            (md_changing_value){(int32_t)s->position_restraints.count,
                                {a->position_restraints.at[i].k, b->position_restraints.at[i].k}}));
        MD_TRY(md_list_push(&s->position_restraints, err, a->position_restraints.at[i]));
    }
    return MD_OK;
}

static md_status add_pair(const top_reader *reader, md_system *s, const top_molecule *molecule,
                          const top_term *t, md_error *err)
{
    const int32_t i = t->atom[0], j = t->atom[1];
    const md_atom *a = molecule->system.atoms.at;
    const top_state_b *b = molecule->state_b.at;
    const md_lj first = top_lj(reader, t->p), second = top_lj(reader, t->has_b ? t->b : t->p);
    const double scale = reader->coulomb_14_scale;
    return md_list_push(
        &s->alchemy.pairs, err,
        (md_changing_pair){{i, j},
                           true,
                           {scale * a[i].charge * a[j].charge, scale * b[i].charge * b[j].charge},
                           {first.c12, second.c12},
                           {first.c6, second.c6}});
}

md_status top_add_changing(top_reader *reader, md_system *system, const top_molecule *molecule,
                           const top_term *term, md_error *err)
{
    if (term->kind == TOP_PAIR)
        return add_pair(reader, system, molecule, term, err);
    if (term->kind == TOP_PAIR_BARE || term->kind == TOP_FLAT_RESTRAINT ||
        term->kind == TOP_DISTANCE_RESTRAINT)
        return md_fail(err, MD_BAD_INPUT, "the term on atom %d cannot have a state B", term->atom[0] + 1);
    md_system state[MD_SIDES] = {0};
    top_term own = *term;
    own.changes = true;
    md_status status = top_add_term(reader, &state[0], &own, NULL, err);
    memcpy(own.p, own.b, sizeof own.p);
    if (status == MD_OK)
        status = top_add_term(reader, &state[1], &own, NULL, err);
    if (status == MD_OK)
        status = join_states(system, &state[0], &state[1], err);
    md_system_free(&state[0]);
    md_system_free(&state[1]);
    return status;
}

/* The pairs within the molecule become plain ones at full strength, with no cutoff. */
static md_status free_inner_pairs(const top_reader *reader, top_molecule *molecule, const md_graph *excluded,
                                  md_error *err)
{
    md_system *s = &molecule->system;
    for (int32_t i = 0; i < (int32_t)s->atoms.count; i++)
        for (int32_t j = i + 1; j < (int32_t)s->atoms.count; j++) {
            if (md_graph_joins(excluded, i, j))
                continue;
            const md_lj lj = top_lj_between(reader, molecule->types.at[i], molecule->types.at[j]);
            MD_TRY(md_list_push(&s->exclusions, err, (md_atom_pair){{i, j}}));
            MD_TRY(md_list_push(
                &s->specials, err,
                (md_special){{i, j, -1, -1},
                             MD_SPECIAL_BARE_PAIR,
                             MD_E_LJ,
                             .parameter = {s->atoms.at[i].charge * s->atoms.at[j].charge, lj.c12, lj.c6}}));
        }
    return MD_OK;
}

static md_status couple(top_reader *reader, top_molecule *molecule, md_error *err)
{
    enum { MOST_ATOMS = 3000 };
    const md_top_coupling *how = &reader->request->coupling;
    md_system *s = &molecule->system;
    md_graph excluded;
    if (!how->inner_pairs_too) {
        if (s->atoms.count > MOST_ATOMS)
            return md_fail(err, MD_BAD_INPUT, "with over %d atoms, it needs couple-intramol = yes",
                           MOST_ATOMS);
        MD_TRY(md_graph_create(&excluded, s->atoms.count, s->exclusions.at, s->exclusions.count, NULL, err));
        const md_status status = free_inner_pairs(reader, molecule, &excluded, err);
        md_graph_free(&excluded);
        MD_TRY(status);
    }
    const int32_t inert = (int32_t)reader->types.count;
    MD_TRY(md_list_push(&reader->types, err, (top_atom_type){.lj_type = -1}));
    for (size_t a = 0; a < s->atoms.count; a++) {
        top_state_b *b = &molecule->state_b.at[a];
        if (b->charge != s->atoms.at[a].charge || b->type != molecule->types.at[a])
            return md_fail(err, MD_BAD_INPUT,
                           "atom %zu has a state B, so couple-moltype cannot name the molecule", a + 1);
        s->atoms.at[a].charge *= how->charged[0], b->charge *= how->charged[1];
        molecule->types.at[a] = how->has_lj[0] ? b->type : inert, b->type = how->has_lj[1] ? b->type : inert;
    }
    return MD_OK;
}

bool top_is_coupled(const top_reader *reader, const top_molecule *molecule)
{
    const char *name = reader->request->coupling.molecule;
    return reader->request->changes && name && molecule->name &&
           (strcmp(name, "system") == 0 || strcmp(name, molecule->name) == 0);
}

md_status top_list_changing_atoms(top_reader *reader, top_molecule *molecule, md_error *err)
{
    md_system *s = &molecule->system;
    MD_TRY(molecule->coupled ? couple(reader, molecule, err) : MD_OK);
    for (int32_t a = 0; reader->request->changes && a < (int32_t)s->atoms.count; a++) {
        const top_state_b *b = &molecule->state_b.at[a];
        const md_atom *atom = &s->atoms.at[a];
        if (!atom_changes(reader, molecule, a))
            continue;
        md_changing_atom own = {a, .soft = true, .charge = {atom->charge, b->charge}};
        MD_TRY(top_number_lj_type(reader, molecule->types.at[a], &own.lj_type[0], err));
        MD_TRY(top_number_lj_type(reader, b->type, &own.lj_type[1], err));
        MD_TRY(md_list_push(&s->alchemy.atoms, err, own));
        if (b->mass != atom->mass)
            MD_TRY(md_list_push(&s->alchemy.masses, err, (md_changing_value){a, {atom->mass, b->mass}}));
    }
    return MD_OK;
}
