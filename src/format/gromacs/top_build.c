/* From the molecules of a GROMACS topology to a system, in the model's units. */
#include "format/gromacs/top_reader.h"

#include "model/connectivity.h"
#include "model/graph.h"
#include "model/replicate.h"
#include "model/units.h"

#include <float.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

enum { MAX_LJ_TYPES = 2048 };

static md_status add_link(md_system *s, int32_t a, int32_t b, md_error *err)
{
    return md_list_push(&s->links, err, (md_atom_pair){{a, b}});
}

static md_status add_constraint(md_system *s, int32_t a, int32_t b, double nm, md_error *err)
{
    if (!(nm > 0))
        return md_fail(err, MD_BAD_INPUT, "the constraint between atoms %d and %d has no length", a + 1,
                       b + 1);
    return md_list_push(&s->constraints, err, (md_constraint){{a, b}, 10 * nm});
}

static md_status add_torsion(md_system *s, const top_term *t, md_energy energy, int n, double kj,
                             double phase, md_error *err)
{
    md_torsion torsion = {.form = energy == MD_E_IMPROPER ? MD_TORSION_HARMONIC : MD_TORSION_PERIODIC,
                          .energy = energy,
                          .n = n,
                          .k = kj * KCAL,
                          .phase = phase};
    memcpy(torsion.atom, t->atom, sizeof torsion.atom);
    return kj == 0 && !t->changes ? MD_OK : md_list_push(&s->torsions, err, torsion);
}

/* Powers of cos(phi - 180) become multiples of the angle. */
static md_status add_power_series(md_system *s, const top_term *t, md_error *err)
{
    const double *c = t->p;
    const double k[6] = {c[0] + c[2] / 2 + 3 * c[4] / 8,
                         -c[1] - 3 * c[3] / 4 - 5 * c[5] / 8,
                         c[2] / 2 + c[4] / 2,
                         -c[3] / 4 - 5 * c[5] / 16,
                         c[4] / 8,
                         -c[5] / 16};
    for (int n = 1; n < 6; n++)
        MD_TRY(add_torsion(s, t, MD_E_TORSION_SERIES, n, k[n], 0, err));
    return add_torsion(s, t, MD_E_TORSION_SERIES, 0, (k[0] - k[1] - k[2] - k[3] - k[4] - k[5]) / 2, 0, err);
}

/* Axes with one force constant share a restraint. */
static md_status add_position_restraints(md_system *s, const top_term *t, md_error *err)
{
    for (int d = 0; d < 3; d++) {
        md_position_restraint restraint = {
            .atom = t->atom[0], .exponent = 2, .diagonal_virial = true, .k = t->p[d] * HALF_SPRING};
        bool first = t->p[d] != 0 || t->changes;
        for (int e = 0; e < 3; e++) {
            restraint.axis[e] = t->changes ? e == d : t->p[e] == t->p[d];
            first &= !restraint.axis[e] || e >= d;
        }
        MD_TRY(first ? md_list_push(&s->position_restraints, err, restraint) : MD_OK);
    }
    return MD_OK;
}

/* Its shape is a sphere, a cylinder along z, a layer across x, y or z, or a cylinder along x, y or z. */
static md_status add_flat_restraint(md_system *s, const top_term *t, md_error *err)
{
    static const char *const held[] = {"xyz", "xy", "x", "y", "z", "yz", "xz", "xy"};
    md_position_restraint restraint = {.atom = t->atom[0],
                                       .exponent = 2,
                                       .k = t->p[2] * HALF_SPRING,
                                       .flat = 10 * t->p[1],
                                       .flat_bottomed = true,
                                       .diagonal_virial = true};
    if (t->p[0] != rint(t->p[0]) || t->p[0] < 1 || t->p[0] > 8)
        return md_fail(err, MD_BAD_INPUT,
                       "the flat-bottomed restraint on atom %d has the geometry %g, not 1 to 8",
                       t->atom[0] + 1, t->p[0]);
    for (int d = 0; d < 3; d++)
        restraint.axis[d] = strchr(held[(int)t->p[0] - 1], 'x' + d) != NULL;
    return md_list_push(&s->position_restraints, err, restraint);
}

/* A parent takes the next free place of the site's last entry. */
static md_status add_parent(md_system *s, const top_term *t, md_error *err)
{
    if (t->p[1] != 0)
        return md_list_push(&s->sites, err,
                            (md_site){t->atom[0], {t->atom[1], -1, -1, -1}, MD_SITE_LINEAR, {0}});
    const md_site last = s->sites.at[s->sites.count - 1];
    if (last.parent[3] >= 0)
        MD_TRY(md_list_push(&s->sites, err,
                            (md_site){last.atom, {last.parent[0], -1, -1, -1}, MD_SITE_FURTHER, {0}}));
    md_site *site = &s->sites.at[s->sites.count - 1];
    const int place = site->parent[1] < 0 ? 1 : site->parent[2] < 0 ? 2 : 3;
    site->parent[place] = t->atom[1], site->parameter[place - 1] = t->p[0];
    if (place == 3 && site->form == MD_SITE_LINEAR)
        site->form = MD_SITE_WEIGHTED;
    return MD_OK;
}

static md_status add_site(md_system *s, const top_term *t, md_error *err)
{
    const double *p = t->p;
    const md_site by_kind[] = {
        {.form = MD_SITE_LINEAR},
        {.form = MD_SITE_ALONG, .parameter = {p[0]}},
        {.form = MD_SITE_ALONG, .parameter = {0, 10 * p[0]}},
        {.form = MD_SITE_LINEAR, .parameter = {p[0], p[1]}},
        {.form = MD_SITE_TOWARD, .parameter = {p[0], 10 * p[1]}},
        {.form = MD_SITE_INTERNAL, .parameter = {10 * p[1], p[0] * RADIANS}},
        {.form = MD_SITE_LINEAR, .parameter = {p[0], p[1], p[2] / 10}},
        {.form = MD_SITE_TOWARD_PLANE, .parameter = {p[0], p[1], 10 * p[2]}},
        {.form = MD_SITE_NORMAL, .parameter = {p[0], p[1], 10 * p[2]}},
    };
    md_site site = by_kind[t->kind - TOP_SITE_1];
    site.atom = t->atom[0];
    for (int a = 1; a <= 4; a++)
        site.parent[a - 1] = a < t->atoms ? t->atom[a] : -1;
    return md_list_push(&s->sites, err, site);
}

static md_status add_pair(md_system *s, const top_term *t, double charge_product, md_lj lj, md_error *err)
{
    return md_list_push(&s->pairs, err, (md_pair){{t->atom[0], t->atom[1]}, charge_product, lj.c12, lj.c6});
}

static md_status add_term(const top_reader *reader, md_system *s, const top_term *t, md_error *err)
{
    const int32_t *a = t->atom;
    const double *p = t->p;
    switch (t->kind) {
    case TOP_BOND:
    case TOP_SPRING:
        return md_list_push(&s->bonds, err,
                            (md_bond){{a[0], a[1]},
                                      MD_BOND_HARMONIC,
                                      t->kind == TOP_SPRING ? MD_E_SPRING : MD_E_BOND,
                                      p[1] * HALF_SPRING,
                                      10 * p[0]});
    case TOP_BOND_QUARTIC:
        return md_list_push(
            &s->bonds, err,
            (md_bond){{a[0], a[1]}, MD_BOND_QUARTIC, MD_E_BOND_QUARTIC, p[1] * KCAL / 4e4, 10 * p[0]});
    case TOP_CONSTRAINT:
    case TOP_CONSTRAINT_UNLINKED:
        return add_constraint(s, a[0], a[1], p[0], err);
    case TOP_SETTLE:
        for (int h = 1; h <= 2; h++) {
            MD_TRY(add_link(s, a[0], a[0] + h, err));
            MD_TRY(add_constraint(s, a[0], a[0] + h, p[0], err));
        }
        return add_constraint(s, a[0] + 1, a[0] + 2, p[1], err);
    case TOP_DISTANCE_WELL:
        return md_list_push(&s->wells, err,
                            (md_well){{a[0], a[1], -1, -1},
                                      MD_E_SPRING_FLAT,
                                      {-INFINITY, 10 * p[0], 10 * p[1], 10 * p[2]},
                                      {p[3] * HALF_SPRING, p[3] * HALF_SPRING}});
    case TOP_TORSION_RESTRAINT:
        return md_list_push(&s->wells, err,
                            (md_well){{a[0], a[1], a[2], a[3]},
                                      MD_E_RESTRAINT,
                                      {-INFINITY, (p[0] - p[1]) * RADIANS, (p[0] + p[1]) * RADIANS, INFINITY},
                                      {p[2] * KCAL / 2, p[2] * KCAL / 2}});
    case TOP_PAIR:
        return add_pair(s, t, reader->coulomb_14_scale * s->atoms.at[a[0]].charge * s->atoms.at[a[1]].charge,
                        top_lj(reader, p), err);
    case TOP_PAIR_CHARGED:
        return add_pair(s, t, p[0] * p[1] * p[2], top_lj(reader, p + 3), err);
    case TOP_UREY_BRADLEY:
        MD_TRY(md_list_push(
            &s->bonds, err,
            (md_bond){{a[0], a[2]}, MD_BOND_HARMONIC, MD_E_UREY_BRADLEY, p[3] * HALF_SPRING, 10 * p[2]}));
        __attribute__((fallthrough));
    case TOP_ANGLE:
    case TOP_ANGLE_COSINE:
        return md_list_push(&s->angles, err,
                            (md_angle){{a[0], a[1], a[2]},
                                       t->kind == TOP_ANGLE_COSINE ? MD_ANGLE_COSINE : MD_ANGLE_HARMONIC,
                                       t->kind == TOP_UREY_BRADLEY   ? MD_E_UREY_BRADLEY
                                       : t->kind == TOP_ANGLE_COSINE ? MD_E_ANGLE_COSINE
                                                                     : MD_E_ANGLE,
                                       p[1] * KCAL / 2,
                                       p[0] * RADIANS});
    case TOP_PROPER:
    case TOP_IMPROPER_PERIODIC:
        if (p[2] != rint(p[2]) || fabs(p[2]) > 100)
            return md_fail(err, MD_BAD_INPUT, "a dihedral on atoms %d and %d has the multiplicity %g",
                           a[1] + 1, a[2] + 1, p[2]);
        return add_torsion(s, t, t->kind == TOP_PROPER ? MD_E_TORSION : MD_E_IMPROPER_PERIODIC, (int)p[2],
                           p[1], p[0] * RADIANS, err);
    case TOP_IMPROPER:
        return add_torsion(s, t, MD_E_IMPROPER, 0, p[1] / 2, p[0] * RADIANS, err);
    case TOP_POWER_SERIES:
        return add_power_series(s, t, err);
    case TOP_FOURIER:
        for (int n = 1; n <= 4; n++)
            MD_TRY(add_torsion(s, t, MD_E_TORSION_FOURIER, n, p[n - 1] / 2, n % 2 ? 0 : MD_PI, err));
        return MD_OK;
    case TOP_CMAP:
        return md_list_push(&s->cmaps, err,
                            (md_cmap){{a[0], a[1], a[2], a[3], a[1], a[2], a[3], a[4]}, (int32_t)p[0]});
    case TOP_POSITION_RESTRAINT:
        return add_position_restraints(s, t, err);
    case TOP_FLAT_RESTRAINT:
        return add_flat_restraint(s, t, err);
    case TOP_SITE_N:
        return add_parent(s, t, err);
    case TOP_CONNECTION:
    case TOP_LJ:
    case TOP_REMOVED:
        return MD_OK;
    default:
        return add_site(s, t, err);
    }
}

md_status top_add_term(top_reader *reader, md_system *s, const top_term *t, const top_term *before,
                       md_error *err)
{
    return top_is_special(t->kind) ? top_add_special(reader, s, t, before, err) : add_term(reader, s, t, err);
}

static md_status add_any_term(top_reader *reader, md_system *s, const top_molecule *molecule, size_t index,
                              md_error *err)
{
    const top_term *t = &molecule->terms.at[index];
    return top_term_changes(reader, molecule, t) ? top_add_changing(reader, s, molecule, t, err)
                                                 : top_add_term(reader, s, t, index ? t - 1 : NULL, err);
}

static md_status exclude_from(top_molecule *molecule, const md_graph *links, const md_graph *listed,
                              int32_t from, int32_t *seen, md_error *err)
{
    md_system *s = &molecule->system;
    md_neighbourhood near;
    MD_TRY(md_find_neighbourhood(links, from, molecule->exclusion_links, seen, &near, err));
    for (int i = 0; i < near.count; i++)
        if (near.atom[i] > from)
            MD_TRY(md_list_push(&s->exclusions, err, (md_atom_pair){{from, near.atom[i]}}));
    for (int32_t k = listed->first[from]; k < listed->first[from + 1]; k++)
        if (listed->partner[k] > from && seen[listed->partner[k]] != from + 1)
            MD_TRY(md_list_push(&s->exclusions, err, (md_atom_pair){{from, listed->partner[k]}}));
    return MD_OK;
}

static md_status exclude_neighbours(top_molecule *molecule, md_error *err)
{
    md_system *s = &molecule->system;
    md_graph links = {0}, listed = {0};
    int32_t *seen = calloc(s->atoms.count + 1, sizeof *seen);
    md_status status = seen ? md_graph_create(&links, s->atoms.count, s->links.at, s->links.count, NULL, err)
                            : md_out_of_memory(err);
    if (status == MD_OK)
        status = md_graph_create(&listed, s->atoms.count, s->exclusions.at, s->exclusions.count, NULL, err);
    s->exclusions.count = 0;
    for (int32_t a = 0; status == MD_OK && a < (int32_t)s->atoms.count; a++)
        status = exclude_from(molecule, &links, &listed, a, seen, err);
    md_graph_free(&links);
    md_graph_free(&listed);
    free(seen);
    return status;
}

md_status top_number_lj_type(top_reader *reader, int32_t atom_type, int32_t *lj_type, md_error *err)
{
    top_atom_type *type = &reader->types.at[atom_type];
    if (type->lj_type < 0)
        type->lj_type = reader->system->lj_type_count++;
    *lj_type = type->lj_type;
    return reader->system->lj_type_count > MAX_LJ_TYPES
               ? md_fail(err, MD_BAD_INPUT, "more than %d atom types are in use", MAX_LJ_TYPES)
               : MD_OK;
}

static md_status build_molecule(top_reader *reader, top_molecule *molecule, md_error *err)
{
    md_system *s = &molecule->system;
    for (size_t a = 0; a < molecule->types.count; a++)
        MD_TRY(top_number_lj_type(reader, molecule->types.at[a], &s->atoms.at[a].lj_type, err));
    for (size_t i = 0; i < molecule->terms.count; i++) {
        const top_term *t = &molecule->terms.at[i];
        MD_TRY(t->kind <= TOP_CONNECTION ? add_link(s, t->atom[0], t->atom[1], err) : MD_OK);
    }
    molecule->coupled = top_is_coupled(reader, molecule);
    MD_TRY(exclude_neighbours(molecule, err));
    MD_TRY(top_convert_terms(reader, molecule, err));
    MD_TRY(top_settle_sites(molecule, reader->request->keeps_constant_terms, err));
    for (size_t i = 0; i < molecule->terms.count; i++) {
        const top_term *t = &molecule->terms.at[i];
        MD_TRY(add_any_term(reader, s, molecule, i, err));
        molecule->restrained |= t->kind == TOP_POSITION_RESTRAINT || t->kind == TOP_FLAT_RESTRAINT;
        reader->summary.has_connections |= t->kind == TOP_CONNECTION;
        reader->summary.has_constraints |= t->kind == TOP_CONSTRAINT || t->kind == TOP_CONSTRAINT_UNLINKED;
        MD_TRY(t->kind == TOP_CONSTRAINT_UNLINKED ? add_link(s, t->atom[0], t->atom[1], err) : MD_OK);
    }
    const size_t atoms = s->atoms.count, freedoms = atoms > 2 ? 3 * atoms - 6 : atoms - 1;
    if (s->constraints.count > freedoms)
        top_warn_of_all(reader, "molecule type %.80s has %zu constraints on %zu internal degrees of freedom",
                        molecule->name, s->constraints.count, freedoms);
    MD_TRY(top_list_changing_atoms(reader, molecule, err));
    return md_mark_hydrogens(s, err);
}

/* Each cause is named once, where it is first found. */
static md_status name_refusals(top_reader *reader, const top_molecule *molecule, md_error *err)
{
    for (size_t r = 0; r < molecule->refusals.count; r++) {
        const top_refusal *refusal = &molecule->refusals.at[r];
        if (md_map_get(&reader->causes_named, refusal->cause) < 0)
            md_remark(reader->remarks, MD_REMARK_REFUSAL, md_error_set, &said, "%s", refusal->message);
        MD_TRY(md_map_put(&reader->causes_named, refusal->cause, 0, err));
    }
    return MD_OK;
}

/* As in grompp, a molecule's charge counts as whole if only single precision's rounding is in the way. */
static double net_charge(const md_system *molecule)
{
    double sum = 0, size = 0;
    for (size_t a = 0; a < molecule->atoms.count; a++)
        sum += molecule->atoms.at[a].charge, size += fabs(molecule->atoms.at[a].charge);
    return fabs(sum - rint(sum)) <= fmax(1e-6, FLT_EPSILON * size) ? rint(sum) : sum;
}

static md_status build_once(top_reader *reader, top_molecule *molecule, md_error *err)
{
    md_error cause;
    const md_status status = molecule->built ? MD_OK : build_molecule(reader, molecule, &cause);
    molecule->built = true;
    return status == MD_OK ? MD_OK
                           : md_fail(err, status, "%s: molecule type %.80s: %.800s", reader->request->path,
                                     molecule->name, cause.message);
}

static md_status fill_lj_table(const top_reader *reader, md_error *err)
{
    md_system *system = reader->system;
    const size_t types = (size_t)system->lj_type_count;
    int32_t given[MAX_LJ_TYPES] = {0};
    for (size_t t = 0; t < reader->types.count; t++)
        if (reader->types.at[t].lj_type >= 0)
            given[reader->types.at[t].lj_type] = (int32_t)t;
    for (size_t i = 0; i < types * types; i++)
        MD_TRY(md_list_push(&system->lj, err, top_lj_between(reader, given[i / types], given[i % types])));
    return MD_OK;
}

static md_status check_atom_count(const top_reader *reader, md_error *err)
{
    double atoms = 0;
    for (size_t b = 0; b < reader->blocks.count; b++)
        atoms += (double)reader->blocks.at[b].copies *
                 (double)reader->molecules.at[reader->blocks.at[b].molecule].types.count;
    if (atoms != (double)reader->request->atoms)
        return md_fail(err, MD_BAD_INPUT,
                       "%s: its [ molecules ] have %.0f atoms, but the coordinates have %zu",
                       reader->request->path, atoms, reader->request->atoms);
    return MD_OK;
}

md_status top_begin_intermolecular(top_reader *reader, md_error *err)
{
    if (reader->intermolecular)
        return MD_OK;
    MD_TRY(check_atom_count(reader, err));
    MD_TRY(md_list_push(&reader->molecules, err, (top_molecule){0}));
    reader->intermolecular = true;
    top_molecule *all = &reader->molecules.at[reader->molecules.count - 1];
    for (size_t b = 0; b < reader->blocks.count; b++) {
        const top_molecule *part = &reader->molecules.at[reader->blocks.at[b].molecule];
        const size_t copies = (size_t)reader->blocks.at[b].copies;
        MD_TRY(md_append_copies(&all->system,
                                &(md_system){.atoms = part->system.atoms, .labels = part->system.labels},
                                copies, err));
        for (size_t a = 0; a < copies * part->types.count; a++) {
            MD_TRY(md_list_push(&all->types, err, part->types.at[a % part->types.count]));
            MD_TRY(md_list_push(&all->state_b, err, part->state_b.at[a % part->types.count]));
        }
    }
    return MD_OK;
}

static md_status add_intermolecular(top_reader *reader, md_error *err)
{
    const top_molecule *all = &reader->molecules.at[reader->molecules.count - 1];
    MD_TRY(name_refusals(reader, all, err));
    for (size_t i = 0; i < all->terms.count; i++) {
        const top_term *t = &all->terms.at[i];
        if (t->kind <= TOP_CONSTRAINT_UNLINKED || t->kind == TOP_SETTLE || t->kind >= TOP_SITE_N)
            return md_fail(err, MD_BAD_INPUT,
                           "%s: the term on atom %d is a chemical bond, a constraint or a virtual site, "
                           "which cannot join molecules; bonds of type 6 can",
                           reader->request->path, t->atom[0] + 1);
        if (t->kind == TOP_PAIR && reader->request->changes && reader->request->coupling.molecule)
            return md_fail(err, MD_BAD_INPUT,
                           "%s: [ pairs ] between molecules are not supported with couple-moltype",
                           reader->request->path);
        MD_TRY(add_any_term(reader, reader->system, all, i, err));
    }
    return MD_OK;
}

static md_status number_wall_types(top_reader *reader, md_error *err)
{
    const md_word *name = reader->request->wall_types;
    for (int k = 0; k < 2 && (name || reader->has_walls); k++) {
        const int32_t type =
            name ? md_map_get(&reader->type_names, md_name_key(name[k])) : reader->wall_type[k];
        if (name && type < 0)
            return md_fail(err, MD_BAD_INPUT, "%s has no atom type %.*s, which wall-atomtype names",
                           reader->request->path, MD_WORD_ARGS(name[k]));
        MD_TRY(top_number_lj_type(reader, type, &reader->summary.wall_type[k], err));
    }
    return MD_OK;
}

md_status top_build(top_reader *reader, md_error *err)
{
    double charge = 0;
    bool couples = false;
    for (size_t b = 0; b < reader->blocks.count; b++) {
        MD_TRY(name_refusals(reader, &reader->molecules.at[reader->blocks.at[b].molecule], err));
        couples |= top_is_coupled(reader, &reader->molecules.at[reader->blocks.at[b].molecule]);
    }
    if (reader->request->changes && reader->request->coupling.molecule && !couples)
        return md_fail(err, MD_BAD_INPUT, "%s: its [ molecules ] have no %.80s, which couple-moltype names",
                       reader->request->path, reader->request->coupling.molecule);
    MD_TRY(check_atom_count(reader, err));
    for (size_t b = 0; b < reader->blocks.count; b++) {
        top_molecule *molecule = &reader->molecules.at[reader->blocks.at[b].molecule];
        MD_TRY(build_once(reader, molecule, err));
        const size_t first = reader->system->atoms.count;
        MD_TRY(md_append_copies(reader->system, &molecule->system, (size_t)reader->blocks.at[b].copies, err));
        if (molecule->restrained)
            MD_TRY(md_list_push(&reader->summary.restrained, err,
                                (md_atom_range){first, reader->system->atoms.count}));
        charge += reader->blocks.at[b].copies * net_charge(&molecule->system);
    }
    if (reader->intermolecular)
        MD_TRY(add_intermolecular(reader, err));
    if (reader->request->ewald && fabs(charge) > 1e-4)
        top_warn_of_all(reader,
                        "the system has a net charge of %.4f e. Under PME an even background cancels it, "
                        "which draws ions into regions without water; add counter-ions",
                        charge);
    MD_TRY(number_wall_types(reader, err));
    return fill_lj_table(reader, err);
}
