#include "support/random_system.h"

#include "model/units.h"
#include "support/reference.h"
#include "support/testing.h"

#include <math.h>

enum { NO_LJ, OXYGEN, CARBON, HYDROGEN, ION, TYPE_COUNT };
enum { LONGEST_CHAIN = 6, MOST_IN_MOLECULE = 32 };

#define TETRAHEDRAL 1.9106

typedef struct {
    const random_recipe *recipe;
    random_stream random;
    md_system *system;
    reference space; /* only its cell */
    MD_LIST(md_vec) position;
    int32_t first; /* atom of the molecule being built */
} builder;

static md_error err;

#define add(list, ...) assert_ok(md_list_push(&b->system->list, &err, __VA_ARGS__))

random_stream random_seeded(unsigned seed)
{
    random_stream random = {
        {(unsigned short)seed, (unsigned short)(seed >> 16), (unsigned short)(seed * 40503)}};
    for (int i = 0; i < 8; i++)
        erand48(random.bits);
    return random;
}

double random_between(random_stream *random, double least, double most)
{
    return least + (most - least) * erand48(random->bits);
}

md_vec random_vector(random_stream *random, double deviation)
{
    md_vec v;
    for (int d = 0; d < 3; d++) {
        const double radius = deviation * sqrt(-2 * log(1 - random_between(random, 0, 1)));
        v.at[d] = radius * cos(random_between(random, 0, 2 * M_PI));
    }
    return v;
}

static md_vec reflected(md_vec v, md_vec normal)
{
    return md_vec_step(v, -2 * md_vec_dot(v, normal) / md_vec_dot(normal, normal), normal);
}

md_cell random_cell(random_stream *random, int periodic_edges, const double width[3], bool skewed)
{
    md_cell cell = {.origin = random_vector(random, 5)};
    for (int e = 0; e < periodic_edges; e++) {
        cell.edge[e].at[e] = 1;
        for (int d = 0; skewed && d < e; d++)
            cell.edge[e].at[d] = random_between(random, -0.7, 0.7);
    }
    for (int mirrors = skewed ? (int)random_between(random, 2, 4) : 0; mirrors > 0; mirrors--) {
        const md_vec normal = random_vector(random, 1);
        for (int e = 0; e < periodic_edges; e++)
            cell.edge[e] = reflected(cell.edge[e], normal);
    }
    reference space;
    reference_set_cell(&space, &cell);
    for (int e = 0; e < periodic_edges; e++)
        cell.edge[e] = md_vec_scale(width[e] * md_vec_length(space.dual[e]), cell.edge[e]);
    return cell;
}

static double between(builder *b, double least, double most)
{
    return random_between(&b->random, least, most);
}

/* Draws inside an initialiser would come in an order that depends on the compiler. */
static void draw(builder *b, double *value, int count)
{
    for (int i = 0; i < count; i++)
        value[i] = between(b, -1, 1);
}

static void add_lj_table(builder *b)
{
    static const double sigma[] = {0, 3.15, 3.4, 2.2, 3.3}, epsilon[] = {0, 0.152, 0.1, 0.02, 0.12};
    b->system->lj_type_count = TYPE_COUNT;
    for (int i = 0; i < TYPE_COUNT; i++)
        for (int j = 0; j < TYPE_COUNT; j++) {
            const double off_rule = i == j ? 1 : 1 + 0.1 * sin(i * j);
            const double depth = 4 * off_rule * sqrt(epsilon[i] * epsilon[j]);
            const double size6 = pow((sigma[i] + sigma[j]) / 2, 6);
            const bool ion_water = (i == ION && j == OXYGEN) || (i == OXYGEN && j == ION);
            add(lj, (md_lj){depth * size6 * size6, depth * size6, b->recipe->c4 && ion_water ? 60 : 0});
        }
}

static int32_t add_atom(builder *b, double mass, double charge, int32_t type, md_vec position)
{
    add(atoms, (md_atom){mass, charge, type, .hydrogen = mass > 0 && mass < 2});
    assert_ok(md_list_push(&b->position, &err, position));
    return (int32_t)b->system->atoms.count - 1;
}

static double distance(const builder *b, int32_t i, int32_t j)
{
    return md_vec_length(md_vec_sub(b->position.at[i], b->position.at[j]));
}

static void add_bond(builder *b, int32_t i, int32_t j)
{
    add(links, (md_atom_pair){{i, j}});
    const double length = distance(b, i, j), rest = length + between(b, -0.03, 0.03);
    if (b->recipe->rigid && b->system->atoms.at[j].hydrogen)
        add(constraints, (md_constraint){{i, j}, length});
    else if (j % 3 == 0)
        add(bonds, (md_bond){{i, j}, MD_BOND_QUARTIC, MD_E_BOND, 80 / (rest * rest), rest});
    else
        add(bonds, (md_bond){{j, i}, MD_BOND_HARMONIC, MD_E_BOND, 320, rest});
}

static void add_angle(builder *b, int32_t i, int32_t j, int32_t k)
{
    const md_vec *x = b->position.at;
    const double rest = reference_angle(x[i], x[j], x[k]) + between(b, -0.08, 0.08);
    add(angles,
        (md_angle){{i, j, k}, (i + k) % 3 ? MD_ANGLE_HARMONIC : MD_ANGLE_COSINE, MD_E_ANGLE, 50, rest});
}

static void add_site(builder *b, double charge, md_site site)
{
    md_vec parent[4];
    for (int k = 0; k < 4; k++)
        parent[k] = b->position.at[site.parent[site.parent[k] < 0 ? 0 : k]];
    site.atom = add_atom(b, 0, charge, NO_LJ, reference_site(&site, parent));
    b->system->atoms.at[site.parent[0]].charge -= charge;
    add(sites, site);
    add(links, (md_atom_pair){{site.parent[0], site.atom}});
}

static void add_water(builder *b, int number)
{
    const double length = 0.9572, half_angle = 104.52 * M_PI / 360;
    const int32_t o = add_atom(b, 15.9994, -0.834, OXYGEN, (md_vec){0});
    for (int side = -1; side <= 1; side += 2)
        add_bond(b, o,
                 add_atom(b, 1.008, 0.417, NO_LJ,
                          md_vec_of(side * length * sin(half_angle), length * cos(half_angle), 0)));
    if (b->recipe->rigid)
        add(constraints, (md_constraint){{o + 1, o + 2}, 2 * length * sin(half_angle)});
    else
        add_angle(b, o + 1, o, o + 2);
    if (b->recipe->sites && number % 4 == 1)
        add_site(b, -0.834, (md_site){0, {o, o + 1, o + 2, -1}, MD_SITE_BISECTOR, {0.15}});
    if (b->recipe->sites && number % 4 == 3)
        add_site(b, -0.834, (md_site){0, {o, o + 1, o + 2, -1}, MD_SITE_LINEAR, {0.128, 0.128}});
    for (int32_t i = o; i < (int32_t)b->system->atoms.count; i++)
        for (int32_t j = o; j < i; j++)
            add(exclusions, (md_atom_pair){{i, j}});
}

static void add_torsion_and_pair(builder *b, const int32_t atom[4])
{
    static const md_energy kinds[] = {MD_E_TORSION, MD_E_TORSION_SERIES, MD_E_IMPROPER_PERIODIC};
    for (int terms = (int)between(b, 1, 4); terms > 0; terms--) {
        double u[3];
        draw(b, u, 3);
        add(torsions, (md_torsion){{atom[0], atom[1], atom[2], atom[3]},
                                   MD_TORSION_PERIODIC,
                                   kinds[(int)between(b, 0, 3)],
                                   (int32_t)(3.5 + 3.5 * u[0]),
                                   0.3 * u[1],
                                   M_PI * u[2]});
    }
    const md_atom *first = &b->system->atoms.at[atom[0]], *last = &b->system->atoms.at[atom[3]];
    const md_lj lj = b->system->lj.at[first->lj_type * TYPE_COUNT + last->lj_type];
    add(pairs, (md_pair){{atom[0], atom[3]}, first->charge * last->charge / 1.2, lj.c12 / 4, lj.c6 / 2});
}

/* The molecule is a tree, so each path of two or three links is one term. A site counts as its parent. */
static void add_terms_along_paths(builder *b, const int32_t *anchor, int32_t path[4], int length)
{
    const int32_t end = path[length - 1];
    if (length == 3 && path[0] < end) {
        add_angle(b, path[0], path[1], end);
        const double rest = distance(b, path[0], end) + between(b, -0.1, 0.1);
        add(bonds, (md_bond){{path[0], end}, MD_BOND_HARMONIC, MD_E_UREY_BRADLEY, 10, rest});
    }
    if (length == 4 && path[0] < end)
        add_torsion_and_pair(b, path);
    const int32_t count = (int32_t)b->system->atoms.count - b->first;
    const md_atom *atom = b->system->atoms.at;
    for (int32_t i = b->first; i < b->first + count; i++)
        for (int32_t j = b->first; j < b->first + count; j++)
            if (i != j && (atom[i].mass > 0 ? i : anchor[i - b->first]) == path[0] &&
                (atom[j].mass > 0 ? j : anchor[j - b->first]) == end)
                add(exclusions, (md_atom_pair){{i, j}});
    for (int32_t next = b->first; length < 4 && next < b->first + count; next++) {
        const bool linked = anchor[next - b->first] == end || anchor[end - b->first] == next;
        if (linked && atom[next].mass > 0 && (length == 1 || next != path[length - 2])) {
            path[length] = next;
            add_terms_along_paths(b, anchor, path, length + 1);
        }
    }
}

static void add_cmap(builder *b, const int32_t c[5])
{
    const int32_t size = b->system->cmap_grids.count % 2 ? 9 : 24;
    add(cmap_grids, (md_cmap_grid){size, b->system->cmap_values.count});
    for (int i = 0; i < size; i++)
        for (int j = 0; j < size; j++)
            add(cmap_values, sin(2 * M_PI * (i + 2 * j) / size) + between(b, -0.1, 0.1));
    add(cmaps, (md_cmap){{c[0], c[1], c[2], c[3], c[1], c[2], c[3], c[4]},
                         (int32_t)b->system->cmap_grids.count - 1});
}

/* Terms that need five carbons. */
static void add_long_chain_terms(builder *b, const int32_t *c)
{
    const md_vec *x = b->position.at;
    /* The angle is near half a turn, where a harmonic torsion has to wrap. */
    const double rest = reference_torsion(x[c[0]], x[c[1]], x[c[2]], x[c[3]]) + between(b, -0.6, 0.6);
    add(torsions,
        (md_torsion){
            {c[0], c[1], c[2], c[3]}, MD_TORSION_HARMONIC, MD_E_IMPROPER, 0, 5, remainder(rest, 2 * M_PI)});
    add_cmap(b, c);
    if (!b->recipe->sites)
        return;
    add_site(b, 0.1, (md_site){0, {c[0], c[1], -1, -1}, MD_SITE_ALONG, {-0.1, -0.3}});
    add_site(b, -0.1, (md_site){0, {c[1], c[0], c[2], -1}, MD_SITE_LINEAR, {0.1, 0.2, 0.15}});
    add_site(b, 0.15, (md_site){0, {c[2], c[1], c[3], -1}, MD_SITE_BISECTOR, {-0.4}});
    add_site(b, -0.15, (md_site){0, {c[4], c[3], c[2], -1}, MD_SITE_INTERNAL, {0.4, 1.8, 1.1}});
}

/* Carbons with from none to four hydrogens each. The backbone has a spare point beyond each end. */
static void add_chain(builder *b, int length)
{
    md_vec spine[LONGEST_CHAIN + 3] = {{{0, 1, 0}}, {{0, 0, 0}}, {{1.53, 0, 0}}};
    for (int i = 3; i < length + 3; i++)
        spine[i] = reference_place(spine[i - 1], spine[i - 2], spine[i - 3], 1.53, TETRAHEDRAL,
                                   M_PI + between(b, -0.7, 0.7));
    int32_t carbon[LONGEST_CHAIN];
    const size_t first_link = b->system->links.count;
    for (int i = 0; i < length; i++) {
        const md_vec before = spine[i + 1], here = spine[i + 2], after = spine[i + 3];
        const double charge = between(b, -0.2, 0.2);
        carbon[i] = add_atom(b, 12.011, charge, CARBON, here);
        if (i > 0)
            add_bond(b, carbon[i - 1], carbon[i]);
        const md_vec slot[4] = {reference_place(here, before, after, 1.09, TETRAHEDRAL, 2.1),
                                reference_place(here, before, after, 1.09, TETRAHEDRAL, -2.1),
                                reference_place(here, before, after, 1.09, 0, 0),
                                reference_place(here, after, before, 1.09, 0, 0)};
        const bool used[4] = {i != 2, i != 1 && i != 2, i == 0, i == length - 1};
        for (int k = 0; k < 4; k++)
            if (used[k]) {
                add_bond(b, carbon[i], add_atom(b, 1.008, 0.09, HYDROGEN, slot[k]));
                b->system->atoms.at[carbon[i]].charge -= 0.09;
            }
    }
    if (length >= 5)
        add_long_chain_terms(b, carbon);

    int32_t anchor[MOST_IN_MOLECULE] = {-1}; /* the earlier atom that each is linked to */
    for (size_t k = first_link; k < b->system->links.count; k++)
        anchor[b->system->links.at[k].atom[1] - b->first] = b->system->links.at[k].atom[0];
    for (int32_t i = b->first; i < (int32_t)b->system->atoms.count; i++)
        if (b->system->atoms.at[i].mass > 0)
            add_terms_along_paths(b, anchor, (int32_t[4]){i}, 1);
}

static bool clashes(const builder *b, const md_vec *trial, int32_t count)
{
    const md_atom *atom = b->system->atoms.at;
    for (int32_t k = 0; k < count; k++)
        for (int32_t j = 0; j < b->first; j++) {
            const double least = 2 + 0.45 * ((atom[b->first + k].mass > 2) + (atom[j].mass > 2));
            if (md_vec_length(reference_nearest(&b->space, md_vec_sub(trial[k], b->position.at[j]))) < least)
                return true;
        }
    return false;
}

static md_vec random_place(builder *b)
{
    md_vec place;
    for (int d = 0; d < 3; d++)
        place.at[d] = between(b, 0, b->recipe->extent);
    for (int e = 0; e < 3; e++) {
        const double fraction = b->recipe->scattered ? between(b, -3, 3) : between(b, 0, 1);
        place = md_vec_step(place, fraction - md_vec_dot(place, b->space.dual[e]), b->space.cell.edge[e]);
    }
    return place;
}

/* Turns the newest molecule and moves it to a free place. */
static void place_molecule(builder *b)
{
    const int32_t count = (int32_t)b->position.count - b->first;
    md_vec trial[MOST_IN_MOLECULE];
    int attempts = 0;
    do {
        if (++attempts > 100000)
            fail_at(__FILE__, __LINE__, "the recipe is too dense");
        const md_vec place = random_place(b), first = random_vector(&b->random, 1),
                     second = random_vector(&b->random, 1);
        for (int32_t k = 0; k < count; k++)
            trial[k] = md_vec_add(place, reflected(reflected(b->position.at[b->first + k], first), second));
    } while (clashes(b, trial, count));
    for (int32_t k = 0; k < count; k++)
        b->position.at[b->first + k] = trial[k];
}

static void add_molecules(builder *b)
{
    static const int lengths[] = {LONGEST_CHAIN, 5, 1, 4, 2};
    const random_recipe *recipe = b->recipe;
    for (int m = 0; m < recipe->chains + recipe->ions + recipe->waters; m++) {
        b->first = (int32_t)b->system->atoms.count;
        const size_t earlier_sites = b->system->sites.count;
        if (m < recipe->chains)
            add_chain(b, lengths[m % 5]);
        else if (m < recipe->chains + recipe->ions)
            add_atom(b, 30, m % 3 ? 1 : -1, ION, (md_vec){0});
        else
            add_water(b, m);
        place_molecule(b);
        const bool whole = m % 5 == 3 && b->system->sites.count == earlier_sites;
        for (int32_t i = b->first; recipe->fixed && i < (int32_t)b->system->atoms.count; i++)
            b->system->atoms.at[i].fixed = whole || (m < recipe->chains && i < b->first + 3);
    }
}

static void add_restraints(builder *b)
{
    for (int32_t i = 0, n = 0; i < (int32_t)b->system->atoms.count; i += 5) {
        if (b->system->atoms.at[i].mass == 0 || b->system->atoms.at[i].fixed)
            continue;
        const int axes = 1 + n % 7;
        const md_vec near = md_vec_add(b->position.at[i], random_vector(&b->random, 0.3));
        add(position_restraints,
            (md_position_restraint){i,
                                    2 + n % 3,
                                    {axes & 1, axes & 2, axes & 4},
                                    1.5,
                                    .reference = md_vec_step(near, n % 2, b->space.cell.edge[0])});
        n++;
    }
}

void random_system_build(random_system *built, const random_recipe *recipe)
{
    *built = (random_system){.protocol = {.interactions = {.cutoff = 7,
                                                           .switch_distance = 5,
                                                           .coulomb_cutoff = 7,
                                                           .coulomb_constant = MD_COULOMB},
                                          .parameters.restraint_scale = 0.8,
                                          .timestep = 0.001,
                                          .pair_interval = 1,
                                          .mesh_interval = 1,
                                          .boltzmann = MD_BOLTZMANN,
                                          .seed = recipe->seed}};
    md_system *system = &built->system;
    builder b = {.recipe = recipe, .random = random_seeded(recipe->seed), .system = system};
    reference_set_cell(&b.space, &recipe->cell);
    add_lj_table(&b);
    add_molecules(&b);
    if (recipe->restraints)
        add_restraints(&b);

    assert_ok(md_state_create(&built->state, system->atoms.count, &err));
    built->state.cell = recipe->cell;
    for (size_t i = 0; i < b.position.count; i++) {
        const md_atom *atom = &system->atoms.at[i];
        built->state.position[i] = b.position.at[i];
        if (atom->mass == 0 || atom->fixed)
            continue;
        const double variance = MD_ACCELERATION * MD_BOLTZMANN * recipe->temperature / atom->mass;
        built->state.velocity[i] = random_vector(&b.random, sqrt(variance));
        built->protocol.degrees_of_freedom += 3;
    }
    for (size_t k = 0; k < system->constraints.count; k++) {
        const int32_t *atom = system->constraints.at[k].atom;
        built->protocol.degrees_of_freedom -=
            !system->atoms.at[atom[0]].fixed || !system->atoms.at[atom[1]].fixed;
    }
    md_list_free(&b.position);
}

void random_system_free(random_system *built)
{
    md_system_free(&built->system);
    md_state_free(&built->state);
}

void strain_state(md_state *state, int row, int column, double amount)
{
    for (size_t i = 0; i < state->atoms; i++)
        state->position[i].at[row] +=
            amount * (state->position[i].at[column] - state->cell.origin.at[column]);
    for (int e = 0; e < 3; e++)
        state->cell.edge[e].at[row] += amount * state->cell.edge[e].at[column];
}
