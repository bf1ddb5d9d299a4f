#include "model/sides.h"

#include "model/connectivity.h"
#include "model/map.h"

#include <math.h>
#include <string.h>

md_status md_find_inert_type(md_system *system, int32_t *type, md_error *err)
{
    const size_t types = (size_t)system->lj_type_count;
    for (*type = 0; *type < system->lj_type_count; ++*type) {
        const md_lj *row = system->lj.at + (size_t)*type * types;
        size_t other = 0;
        while (other < types && row[other].c12 == 0 && row[other].c6 == 0 && row[other].c4 == 0)
            other++;
        if (other == types)
            return MD_OK;
    }
    MD_TRY(md_list_reserve(&system->lj, (types + 1) * (types + 1), err));
    system->lj.count = (types + 1) * (types + 1);
    for (size_t at = system->lj.count; at-- > 0;) {
        const size_t i = at / (types + 1), j = at % (types + 1);
        system->lj.at[at] = i < types && j < types ? system->lj.at[i * types + j] : (md_lj){0};
    }
    system->lj_type_count++;
    return MD_OK;
}

static md_changing_term changing_term(const int32_t *atom, int atoms, md_changing_form form, md_energy energy,
                                      double k, double a, double b)
{
    md_changing_term term = {.form = form, .energy = (int32_t)energy, .aspect = MD_ASPECT_BONDED, .side = 1};
    for (int i = 0; i < 4; i++)
        term.atom[i] = i < atoms ? atom[i] : -1;
    for (int end = 0; end < 2; end++)
        memcpy(term.parameter[end], (double[4]){k, a, b, MD_NEVER_STRAIGHT}, sizeof term.parameter[end]);
    return term;
}

md_changing_term md_changing_bond(const md_bond *t)
{
    return t->form == MD_BOND_QUARTIC
               ? changing_term(t->atom, 2, MD_CHANGING_SQUARE, t->energy, t->k, t->length * t->length, 0)
               : changing_term(t->atom, 2, MD_CHANGING_WELL, t->energy, t->k, t->length, t->length);
}

md_changing_term md_changing_angle(const md_angle *t)
{
    return t->form == MD_ANGLE_COSINE
               ? changing_term(t->atom, 3, MD_CHANGING_COSINE, t->energy, t->k, cos(t->angle), 0)
               : changing_term(t->atom, 3, MD_CHANGING_WELL, t->energy, t->k, t->angle, t->angle);
}

md_changing_term md_changing_torsion(const md_torsion *t)
{
    return t->form == MD_TORSION_PERIODIC
               ? changing_term(t->atom, 4, MD_CHANGING_PERIODIC, t->energy, t->k, t->phase, t->n)
               : changing_term(t->atom, 4, MD_CHANGING_WELL, t->energy, t->k, t->phase, t->phase);
}

int md_side_of_atoms(const int8_t *side, const int32_t *atom, int count)
{
    int found = MD_NO_SIDE;
    for (int a = 0; a < count; a++)
        if (side[atom[a]] >= 0)
            found = found == MD_NO_SIDE || found == side[atom[a]] ? side[atom[a]] : MD_BOTH_SIDES;
    return found;
}

/* Atoms of the two sides often lie on one spot, where even a pair without parameters is not a number. */
static md_status exclude_other_side(md_system *system, const int8_t *side, md_error *err)
{
    enum { MOST_ATOMS = 2000 };
    const md_alchemy *all = &system->alchemy;
    for (size_t a = 0; all->atoms.count <= MOST_ATOMS && a < all->atoms.count; a++)
        for (size_t b = 0; b < a; b++) {
            const md_atom_pair pair = {{all->atoms.at[b].atom, all->atoms.at[a].atom}};
            MD_TRY(side[pair.atom[0]] == side[pair.atom[1]] ? MD_OK
                                                            : md_list_push(&system->exclusions, err, pair));
        }
    return MD_OK;
}

md_status md_confine_atoms(md_system *system, const int8_t *side, const bool *soft, md_error *err)
{
    int32_t inert;
    MD_TRY(md_find_inert_type(system, &inert, err));
    for (int32_t a = 0; a < (int32_t)system->atoms.count; a++) {
        md_changing_atom own = {a, {inert, inert}, .soft = !soft || soft[a]};
        if (side[a] < 0)
            continue;
        own.lj_type[side[a]] = system->atoms.at[a].lj_type, own.charge[side[a]] = system->atoms.at[a].charge;
        MD_TRY(md_list_push(&system->alchemy.atoms, err, own));
    }
    return exclude_other_side(system, side, err);
}

md_status md_confine_pairs(md_system *system, md_side_rule *side_of, const void *context, bool soft,
                           md_error *err)
{
    size_t kept = 0;
    for (size_t p = 0; p < system->pairs.count; p++) {
        const md_pair pair = system->pairs.at[p];
        const int side = side_of(context, pair.atom, 2);
        md_changing_pair changing = {.atom = {pair.atom[0], pair.atom[1]}, .soft = soft};
        if (side == MD_NO_SIDE)
            system->pairs.at[kept++] = pair;
        if (side < 0)
            continue;
        changing.charge_product[side] = pair.charge_product;
        changing.c12[side] = pair.c12, changing.c6[side] = pair.c6;
        MD_TRY(md_list_push(&system->alchemy.pairs, err, changing));
    }
    system->pairs.count = kept;
    return MD_OK;
}

static md_status add_confined(md_alchemy *alchemy, md_changing_term term, int side, md_error *err)
{
    term.side = side, term.parameter[0][0] = 0;
    return term.parameter[1][0] == 0 ? MD_OK : md_list_push(&alchemy->terms, err, term);
}

/* Angles with the same ends, as a ring of four has, take turns. */
typedef struct {
    md_map first;
    struct {
        int32_t next, due; /* -1 after the last; `due` is kept with the first */
    } *turn;
} angles_by_ends;

static md_key ends_key(int32_t from, int32_t to)
{
    return (md_key){(uint64_t)from, (uint64_t)to};
}

static md_status index_angles(angles_by_ends *index, const md_system *system, md_error *err)
{
    bool wanted = false;
    for (size_t b = 0; b < system->bonds.count; b++)
        wanted |= system->bonds.at[b].energy == MD_E_UREY_BRADLEY;
    if (!wanted)
        return MD_OK;
    if (!(index->turn = calloc(system->angles.count + 1, sizeof *index->turn)))
        return md_out_of_memory(err);
    for (int32_t a = (int32_t)system->angles.count; a-- > 0;) {
        const md_key ends = ends_key(system->angles.at[a].atom[0], system->angles.at[a].atom[2]);
        index->turn[a].next = md_map_get(&index->first, ends), index->turn[a].due = a;
        MD_TRY(md_map_put(&index->first, ends, a, err));
    }
    return MD_OK;
}

/* A Urey-Bradley term goes with its angle. */
static int side_of_bond(const md_system *system, md_side_rule *side_of, const void *context,
                        const md_bond *bond, const angles_by_ends *index)
{
    const int32_t first = index->turn && bond->energy == MD_E_UREY_BRADLEY
                              ? md_map_get(&index->first, ends_key(bond->atom[0], bond->atom[1]))
                              : -1;
    if (first >= 0) {
        const int32_t angle = index->turn[first].due, next = index->turn[angle].next;
        index->turn[first].due = next < 0 ? first : next;
        return side_of(context, system->angles.at[angle].atom, 3);
    }
    const int side = side_of(context, bond->atom, 2);
    return side == MD_BOTH_SIDES ? MD_NO_SIDE : side;
}

#define CONFINE(list, changing, ...)                                                                         \
    do {                                                                                                     \
        size_t kept = 0;                                                                                     \
        for (size_t t = 0; t < (list).count; t++) {                                                          \
            const int side = __VA_ARGS__;                                                                    \
            if (side == MD_NO_SIDE)                                                                          \
                (list).at[kept++] = (list).at[t];                                                            \
            else if (side >= 0)                                                                              \
                MD_TRY(add_confined(&system->alchemy, changing(&(list).at[t]), side, err));                  \
        }                                                                                                    \
        (list).count = kept;                                                                                 \
    } while (0)

static md_status confine_bonds(md_system *system, md_side_rule *side_of, const void *context,
                               angles_by_ends *index, md_error *err)
{
    MD_TRY(index_angles(index, system, err));
    CONFINE(system->bonds, md_changing_bond,
            side_of_bond(system, side_of, context, &system->bonds.at[t], index));
    return MD_OK;
}

md_status md_confine_bonded(md_system *system, md_side_rule *side_of, const void *context, md_error *err)
{
    angles_by_ends index = {0};
    const md_status status = confine_bonds(system, side_of, context, &index, err);
    md_map_free(&index.first);
    free(index.turn);
    MD_TRY(status);
    CONFINE(system->angles, md_changing_angle, side_of(context, system->angles.at[t].atom, 3));
    CONFINE(system->torsions, md_changing_torsion, side_of(context, system->torsions.at[t].atom, 4));
    return MD_OK;
}

static md_status add_joined_lengths(md_system *system, int32_t *parent, bool *touched, bool *listed,
                                    md_error *err)
{
    const md_constraint *all = system->constraints.at;
    md_alchemy *alchemy = &system->alchemy;
    for (int32_t a = 0; a < (int32_t)system->atoms.count; a++)
        parent[a] = a;
    for (size_t c = 0; c < system->constraints.count; c++)
        md_join_sets(parent, all[c].atom[0], all[c].atom[1]);
    for (size_t l = 0; l < alchemy->lengths.count; l++) {
        const int32_t item = alchemy->lengths.at[l].item;
        listed[item] = touched[md_find_set(parent, all[item].atom[0])] = true;
    }
    for (size_t c = 0; c < system->constraints.count; c++)
        if (!listed[c] && touched[md_find_set(parent, all[c].atom[0])])
            MD_TRY(md_list_push(&alchemy->lengths, err,
                                (md_changing_value){(int32_t)c, {all[c].length, all[c].length}}));
    return MD_OK;
}

md_status md_alchemy_finish(md_system *system, md_error *err)
{
    const md_alchemy *alchemy = &system->alchemy;
    int32_t inert = 0;
    MD_TRY(alchemy->atoms.count ? md_find_inert_type(system, &inert, err) : MD_OK);
    for (size_t a = 0; a < alchemy->atoms.count; a++) {
        md_atom *atom = &system->atoms.at[alchemy->atoms.at[a].atom];
        atom->charge = 0, atom->lj_type = inert;
    }
    if (!alchemy->lengths.count)
        return MD_OK;
    int32_t *parent = calloc(system->atoms.count, sizeof *parent);
    bool *marks = calloc(system->atoms.count + system->constraints.count, sizeof *marks);
    const md_status status = parent && marks
                                 ? add_joined_lengths(system, parent, marks, marks + system->atoms.count, err)
                                 : md_out_of_memory(err);
    free(parent);
    free(marks);
    return status;
}

void md_alchemy_apply(md_system *system, const md_blend *blend)
{
    const md_alchemy *a = &system->alchemy;
    for (const md_changing_value *v = a->masses.at; v && v < a->masses.at + a->masses.count; v++)
        system->atoms.at[v->item].mass = md_changing_at(v, blend->weight[MD_ASPECT_MASS][1]);
    for (const md_changing_value *v = a->lengths.at; v && v < a->lengths.at + a->lengths.count; v++)
        system->constraints.at[v->item].length = md_changing_at(v, blend->weight[MD_ASPECT_BONDED][1]);
    for (const md_changing_value *v = a->stiffness.at; v && v < a->stiffness.at + a->stiffness.count; v++)
        system->position_restraints.at[v->item].k = md_changing_at(v, blend->weight[MD_ASPECT_RESTRAINT][1]);
}

static int by_atom(const void *atom, const void *changing)
{
    return *(const int32_t *)atom - ((const md_changing_atom *)changing)->atom;
}

double md_given_charge(const md_system *system, int32_t atom)
{
    const md_alchemy *all = &system->alchemy;
    const md_changing_atom *own =
        all->atoms.count ? bsearch(&atom, all->atoms.at, all->atoms.count, sizeof *own, by_atom) : NULL;
    return own ? own->charge[0] + (all->path.count ? 0 : own->charge[1]) : system->atoms.at[atom].charge;
}

md_status md_system_of_side(md_system *copy, const md_system *system, int side, md_error *err)
{
    *copy = *system;
    copy->atoms.at = malloc((system->atoms.count + 1) * sizeof *copy->atoms.at);
    if (!copy->atoms.at)
        return md_out_of_memory(err);
    memcpy(copy->atoms.at, system->atoms.at, system->atoms.count * sizeof *copy->atoms.at);
    for (size_t a = 0; a < system->alchemy.atoms.count; a++) {
        const md_changing_atom *own = &system->alchemy.atoms.at[a];
        const int s = side == MD_LARGER_SIDE ? fabs(own->charge[1]) > fabs(own->charge[0]) : side;
        copy->atoms.at[own->atom].charge = own->charge[s];
        copy->atoms.at[own->atom].lj_type = own->lj_type[s];
    }
    return MD_OK;
}

md_status md_set_side_tails(md_system *system, md_interactions *interactions, md_tail_rule *set_tail,
                            md_error *err)
{
    MD_TRY(set_tail(interactions, system, err));
    for (int side = 0; system->alchemy.atoms.count && side < MD_SIDES; side++) {
        md_system copy;
        md_interactions own = *interactions;
        MD_TRY(md_system_of_side(&copy, system, side, err));
        const md_status status = set_tail(&own, &copy, err);
        md_list_free(&copy.atoms);
        MD_TRY(status);
        system->alchemy.tail[side] = (md_tail){own.tail_energy - interactions->tail_energy,
                                               own.tail_constant - interactions->tail_constant,
                                               own.tail_virial - interactions->tail_virial};
    }
    return MD_OK;
}
