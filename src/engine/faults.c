/* faults.c: says where and when a system has blown up. */
#include "engine/internal.h"

#include "model/map.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#define ADVICE "check for overlapping atoms, minimise, or shorten the time step"
#define SPOT 1e-4 /* A; the size of a place that two atoms cannot share */

typedef struct {
    char text[96];
} atom_name;

static atom_name name_of(const md_simulation *sim, int32_t input)
{
    atom_name name;
    if (sim->system->labels.count) {
        const md_label *label = &sim->system->labels.at[input];
        snprintf(name.text, sizeof name.text, "atom %d (%s of %s %s)", input + 1, label->name,
                 label->residue_name, label->residue_id);
    } else {
        snprintf(name.text, sizeof name.text, "atom %d", input + 1);
    }
    return name;
}

void md_engine_name_atom(const md_simulation *sim, int32_t atom, char *text, size_t size)
{
    snprintf(text, size, "%s", name_of(sim, sim->atoms.groups.input[atom]).text);
}

/* In input order; NULL if memory is short. */
static md_vec *fetch(md_simulation *sim, const GLOBAL md_vec *vectors)
{
    md_vec *copy = calloc(sim->system->atoms.count, sizeof *copy);
    if (copy)
        md_atoms_read(&sim->atoms, &sim->view.atoms, &sim->memory, copy, vectors);
    return copy;
}

static double distance(const md_simulation *sim, const md_vec dual[3], const md_vec *position, int32_t a,
                       int32_t b)
{
    return md_vec_length(md_cell_reduce(&sim->cell, dual, md_vec_sub(position[a], position[b])));
}

int32_t md_engine_capped_atom(md_simulation *sim)
{
    int32_t atom = -1;
    if (sim->control.capped)
        md_memory_read(&sim->memory, &atom, sim->view.list.slot_atom + sim->control.capped - 1, sizeof atom);
    return atom;
}

md_status md_engine_report_lost_force(md_simulation *sim, int64_t step, md_error *err)
{
    const int32_t atom = md_engine_capped_atom(sim);
    if (atom >= 0 && md_terms_objection(sim))
        return md_fail(err, MD_FAILED, "by step %lld, %s %s", (long long)step,
                       name_of(sim, sim->atoms.groups.input[atom]).text, md_terms_objection(sim));
    md_vec *position = atom >= 0 ? fetch(sim, sim->view.atoms.position) : NULL, dual[3];
    if (!position)
        return md_fail(err, MD_FAILED, "at step %lld, a force is undefined or too large to hold; " ADVICE,
                       (long long)step);
    md_cell_dual(&sim->cell, dual);
    const int32_t own = sim->atoms.groups.input[atom];
    int32_t nearest = -1;
    double least = INFINITY;
    for (int32_t a = 0; a < (int32_t)sim->system->atoms.count; a++)
        if (a != own && distance(sim, dual, position, a, own) < least)
            least = distance(sim, dual, position, a, own), nearest = a;
    free(position);
    const bool near = least < 1; /* not if the force has already thrown it */
    return md_fail(err, MD_FAILED,
                   "at step %lld, the force on %s is undefined or too large to hold%s%s; " ADVICE,
                   (long long)step, name_of(sim, own).text, near ? ", next to " : "",
                   near ? name_of(sim, nearest).text : "");
}

/* The search gives up on a group that has come apart without saying which. */
static md_status report_long_bond(md_simulation *sim, int64_t step, md_error *err)
{
    const md_system *system = sim->system;
    md_vec *position = fetch(sim, sim->view.atoms.position), dual[3];
    md_cell_dual(&sim->cell, dual);
    atom_name name = {"an atom"};
    double longest = 0;
    for (size_t k = 0; position && k < system->links.count; k++) {
        const int32_t *atom = system->links.at[k].atom, end = atom[system->atoms.at[atom[1]].hydrogen];
        const double length = distance(sim, dual, position, atom[0], atom[1]);
        if (system->atoms.at[end].hydrogen && length > longest)
            longest = length, name = name_of(sim, end);
    }
    free(position);
    return md_fail(err, MD_FAILED,
                   "at step %lld, the bond to %s spans too much of the periodic cell; " ADVICE,
                   (long long)step, name.text);
}

/* The two sides of a clash are the fastest atoms of all. */
static void name_fastest(md_simulation *sim, char *text, size_t size)
{
    md_vec *velocity = fetch(sim, sim->view.atoms.velocity);
    int32_t atom[2] = {-1, -1};
    double speed[2] = {0, 0};
    for (int32_t a = 0; velocity && a < (int32_t)sim->system->atoms.count; a++) {
        const double own = md_vec_length(velocity[a]);
        if (own > speed[0])
            atom[1] = atom[0], speed[1] = speed[0], atom[0] = a, speed[0] = own;
        else if (own > speed[1])
            atom[1] = a, speed[1] = own;
    }
    free(velocity);
    if (atom[1] >= 0)
        snprintf(text, size, "; the fastest are %s at %.3g A/ps and %s at %.3g", name_of(sim, atom[0]).text,
                 speed[0], name_of(sim, atom[1]).text, speed[1]);
}

md_status md_engine_report_blow_up(md_simulation *sim, const md_launch *launch, md_error *err)
{
    const md_control *control = &sim->control;
    const bool advances = launch->phases & MD_PHASE(ADVANCE),
               in_move = control->last.phase == MD_PHASE_ADVANCE;
    const int64_t step = launch->step + (advances ? control->last.round + 1 : 0);
    if (in_move && control->capped)
        return md_engine_report_lost_force(sim, step - 1, err);
    if (!control->culprit)
        return report_long_bond(sim, step, err);
    const int32_t culprit = sim->atoms.groups.input[control->culprit - 1];
    if (in_move && sim->system->atoms.at[culprit].drude)
        return md_fail(err, MD_FAILED,
                       "the system is unstable at step %lld: %s is more than twice the hard wall's distance "
                       "from its parent; " ADVICE,
                       (long long)step, name_of(sim, culprit).text);
    char fastest[320] = "";
    if (in_move)
        name_fastest(sim, fastest, sizeof fastest);
    return md_fail(err, MD_FAILED,
                   "the system is unstable at step %lld: %s moves too fast, or its rigid bonds cannot be "
                   "kept%s; " ADVICE,
                   (long long)step, name_of(sim, culprit).text, fastest);
}

static uint64_t hash_of_spot(const md_cell *cell, const md_vec dual[3], md_vec position)
{
    /* Off round numbers, which would lie on the faces of the cell and of spots. */
    const md_vec nudge = md_vec_of(0.31 * SPOT, 0.37 * SPOT, 0.41 * SPOT);
    position = md_vec_add(position, nudge);
    for (int e = 0; e < md_cell_periodic_edges(cell); e++)
        position = md_vec_step(position, -floor(md_vec_dot(dual[e], position)), cell->edge[e]);
    uint64_t hash = 0;
    for (int d = 0; d < 3; d++)
        hash = md_hash(hash, (uint64_t)(int64_t)floor(position.at[d] * (1 / SPOT)));
    return hash;
}

static md_status refuse_if_they_interact(const md_simulation *sim, md_graph *exclusions, int32_t a, int32_t b,
                                         md_error *err)
{
    const md_system *system = sim->system;
    const md_atom *first = &system->atoms.at[a], *second = &system->atoms.at[b];
    const md_lj lj = system->lj.at[(size_t)first->lj_type * system->lj_type_count + second->lj_type];
    if ((first->fixed && second->fixed) || (first->charge * second->charge == 0 && lj.c12 == 0 && lj.c6 == 0))
        return MD_OK;
    if (!exclusions->first)
        MD_TRY(md_graph_create(exclusions, system->atoms.count, system->exclusions.at,
                               system->exclusions.count, NULL, err));
    for (int32_t k = exclusions->first[b]; k < exclusions->first[b + 1]; k++)
        if (exclusions->partner[k] == a)
            return MD_OK;
    if (first->mass == 0 || second->mass == 0)
        return md_fail(err, MD_BAD_INPUT,
                       "%s and %s are on one spot, and one is a virtual site; the topology must exclude them "
                       "from each other",
                       name_of(sim, a).text, name_of(sim, b).text);
    return md_fail(
        err, MD_FAILED,
        "at step %lld, %s and %s are on one spot, so the force between them is undefined; minimise "
        "first",
        (long long)sim->step, name_of(sim, a).text, name_of(sim, b).text);
}

/* Kernels that keep energies finite give such a pair no force at all. Only given positions can coincide, so
 * one look at those spares every step a test. */
md_status md_engine_check_coincidence(md_simulation *sim, md_error *err)
{
    if (md_holds(sim->valid, MD_HAS_ATOMS_APART))
        return MD_OK;
    const size_t atoms = sim->system->atoms.count, size = 2 * atoms;
    struct {
        uint32_t check;
        int32_t atom; /* plus one */
    } *table = calloc(size, sizeof *table);
    md_graph exclusions = {0};
    md_vec *position = fetch(sim, sim->view.atoms.position), dual[3];
    md_cell_dual(&sim->cell, dual);
    md_status status = table && position ? MD_OK : md_out_of_memory(err);
    for (int32_t a = 0; status == MD_OK && a < (int32_t)atoms; a++) {
        const uint64_t hash = hash_of_spot(&sim->cell, dual, position[a]);
        size_t place = (hash >> 32) * size >> 32;
        while (table[place].atom && table[place].check != (uint32_t)hash)
            place = place + 1 == size ? 0 : place + 1;
        const int32_t other = table[place].atom - 1;
        if (other < 0)
            table[place].check = (uint32_t)hash, table[place].atom = a + 1;
        else if (distance(sim, dual, position, other, a) < 2 * SPOT)
            status = refuse_if_they_interact(sim, &exclusions, other, a, err);
    }
    md_graph_free(&exclusions);
    free(position);
    free(table);
    if (status == MD_OK)
        md_validate(&sim->valid, MD_HAS_ATOMS_APART);
    return status;
}
