#include "model/excerpt.h"

#include "model/replicate.h"

#include <math.h>

enum { LARGEST_RADIUS = 60 }; /* A, and as many shells */
#define GAP 8.0               /* A between the ball and its image, less what its hydrogens take */

typedef struct {
    const md_system *system;
    const md_state *state;
    md_vec dual[3], centre;
    int32_t *leader; /* the heavy atom that each atom comes or stays with */
    int32_t *number; /* in the excerpt; negative outside it */
} cutting;

static void find_leaders(const cutting *c)
{
    const md_system *system = c->system;
    for (size_t a = 0; a < system->atoms.count; a++)
        c->leader[a] = (int32_t)a;
    for (size_t i = 0; i < 2 * system->links.count; i++) {
        const int32_t a = system->links.at[i / 2].atom[i % 2], b = system->links.at[i / 2].atom[1 - i % 2];
        if (system->atoms.at[a].hydrogen && !system->atoms.at[b].hydrogen && system->atoms.at[b].mass > 0)
            c->leader[a] = b;
    }
    for (size_t s = 0; s < system->sites.count; s++)
        c->leader[system->sites.at[s].atom] = c->leader[system->sites.at[s].parent[0]];
}

/* From the centre to the nearest image of the atom's leader. */
static md_vec arm_of(const cutting *c, size_t atom)
{
    return md_cell_reduce(&c->state->cell, c->dual,
                          md_vec_sub(c->state->position[c->leader[atom]], c->centre));
}

/* Leaves each atom's shell in `number`. */
static int choose_radius(const cutting *c, size_t most_atoms)
{
    size_t in_shell[LARGEST_RADIUS + 1] = {0};
    for (size_t a = 0; a < c->state->atoms; a++)
        in_shell[c->number[a] = (int32_t)fmin(md_vec_length(arm_of(c, a)), LARGEST_RADIUS)]++;
    int radius = 1;
    for (size_t inside = in_shell[0]; radius < LARGEST_RADIUS && inside + in_shell[radius] <= most_atoms;)
        inside += in_shell[radius++];
    return radius;
}

/* A site may be the parent of another. */
static void drop_orphaned_sites(const cutting *c)
{
    for (bool again = true; again;) {
        again = false;
        for (size_t s = 0; s < c->system->sites.count; s++) {
            const md_site *site = &c->system->sites.at[s];
            for (int p = 0; p < 4 && c->number[site->atom] >= 0; p++)
                if (site->parent[p] >= 0 && c->number[site->parent[p]] < 0)
                    c->number[site->atom] = -1, again = true;
        }
    }
}

static size_t choose_atoms(const cutting *c, int radius)
{
    for (size_t a = 0; a < c->state->atoms; a++)
        c->number[a] = c->number[a] < radius ? 0 : -1;
    drop_orphaned_sites(c);
    int32_t count = 0;
    for (size_t a = 0; a < c->state->atoms; a++)
        c->number[a] = c->number[a] < 0 ? -1 : count++;
    return (size_t)count;
}

static md_vec near_image(const cutting *c, md_vec position, md_vec near)
{
    return md_vec_add(near, md_cell_reduce(&c->state->cell, c->dual, md_vec_sub(position, near)));
}

/* Images in the old cell are none in the new one, so all is brought together first. */
static void place_atoms(const cutting *c, md_excerpt *excerpt)
{
    md_vec *position = excerpt->state.position;
    for (size_t a = 0; a < c->state->atoms; a++)
        if (c->number[a] >= 0)
            position[c->number[a]] =
                near_image(c, c->state->position[a], md_vec_add(c->centre, arm_of(c, a)));
    for (size_t r = 0; r < excerpt->system.position_restraints.count; r++) {
        md_position_restraint *restraint = &excerpt->system.position_restraints.at[r];
        restraint->reference = near_image(c, restraint->reference, position[restraint->atom]);
    }
}

static void shrink_cell(const cutting *c, int radius, md_excerpt *excerpt)
{
    md_cell *cell = &excerpt->state.cell;
    md_ewald *const meshes[] = {&excerpt->interactions.ewald, &excerpt->interactions.dispersion.mesh};
    const double reach = fmax(excerpt->interactions.cutoff, excerpt->interactions.coulomb_cutoff);
    *cell = c->state->cell;
    for (int d = 0; d < md_cell_periodic_edges(cell); d++) {
        const double share = fmin((2 * fmax(radius, reach) + GAP) * md_vec_length(c->dual[d]), 1);
        cell->edge[d] = md_vec_scale(share, cell->edge[d]);
        for (size_t m = 0; m < sizeof meshes / sizeof *meshes; m++)
            meshes[m]->grid[d] = (int)fmax(ceil(share * meshes[m]->grid[d]), meshes[m]->order);
    }
}

static md_status cut(const cutting *c, size_t most_atoms, md_excerpt *excerpt, md_error *err)
{
    find_leaders(c);
    const int radius = choose_radius(c, most_atoms);
    MD_TRY(md_state_create(&excerpt->state, choose_atoms(c, radius), err));
    MD_TRY(md_copy_part(&excerpt->system, c->system, c->number, err));
    excerpt->state.step = c->state->step;
    place_atoms(c, excerpt);
    shrink_cell(c, radius, excerpt);
    return MD_OK;
}

md_status md_excerpt_cut(md_excerpt *excerpt, const md_system *system, const md_state *state,
                         const md_interactions *interactions, size_t most_atoms, md_error *err)
{
    *excerpt = (md_excerpt){.interactions = *interactions};
    int32_t *numbers = calloc(2 * state->atoms, sizeof *numbers);
    if (!numbers)
        return md_out_of_memory(err);
    const int32_t middle = system->alchemy.atoms.count         ? system->alchemy.atoms.at[0].atom
                           : system->position_restraints.count ? system->position_restraints.at[0].atom
                                                               : 0;
    cutting c = {system, state, .centre = state->position[middle], numbers, numbers + state->atoms};
    md_cell_dual(&state->cell, c.dual);
    const md_status status = cut(&c, most_atoms, excerpt, err);
    free(numbers);
    return status;
}

void md_excerpt_free(md_excerpt *excerpt)
{
    md_system_free(&excerpt->system);
    md_state_free(&excerpt->state);
}
