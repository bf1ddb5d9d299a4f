#include "terms/surface/view.h"
#include "terms/term.h"

#include <math.h>
#include <string.h>

#define TEXT_OF(number) #number
#define TEXT(number) TEXT_OF(number)

static md_status check(const md_system *system, double tension, md_error *err)
{
    if (system->surface.count != system->atoms.count || !isfinite(tension))
        return md_fail(err, MD_BAD_INPUT,
                       "the surface term needs a finite tension, and constants for every atom");
    for (size_t a = 0; a < system->surface.count; a++) {
        const md_surface_atom *atom = &system->surface.at[a];
        if (!(atom->radius >= 0 &&
              isfinite(atom->radius + atom->p[0] + atom->p[1] + atom->p[2] + atom->p[3])))
            return md_fail(err, MD_BAD_INPUT, "atom %zu has no valid constants for its surface", a + 1);
    }
    return MD_OK;
}

static void copy_atoms(md_surface_view *view, const md_term_setting *setting)
{
    md_memory *memory = setting->memory;
    const size_t atoms = setting->system->atoms.count;
    int32_t *atom = md_memory_scratch(memory, atoms, sizeof *atom);
    double *radius = md_memory_scratch(memory, atoms, sizeof *radius);
    double(*weight)[4] = md_memory_scratch(memory, atoms, sizeof *weight);
    for (size_t a = 0; atom && radius && weight && a < atoms; a++) {
        const md_surface_atom *given = &setting->system->surface.at[a];
        atom[view->count] = setting->groups->internal[a];
        radius[view->count] = given->radius;
        memcpy(weight[view->count], given->p, sizeof given->p);
        view->count += given->radius > 0;
    }
    view->atom = md_memory_copy(memory, atom, view->count, sizeof *atom);
    view->radius = md_memory_copy_reals(memory, radius, view->count);
    view->weight = md_memory_copy_reals(memory, (const double *)weight, (size_t)4 * view->count);
    free(atom), free(radius), free(weight);
}

static md_status create(void *own, const md_term_setting *setting, md_error *err)
{
    md_surface_view *view = own;
    md_memory *memory = setting->memory;
    const md_surface *surface = &setting->interactions->surface;
    if (surface->tension == 0)
        return MD_OK;
    MD_TRY(check(setting->system, surface->tension, err));
    view->tension = md_number_of(surface->tension);
    view->lone_atoms_count = surface->lone_atoms_count;
    copy_atoms(view, setting);
    const int lanes = memory->shape.lanes, blocks = md_divide_up(view->count, lanes);
    view->slot = md_memory_new(memory, (size_t)blocks * lanes, sizeof(int32_t));
    view->sphere = md_memory_new(memory, (size_t)blocks * lanes, 4 * memory->real_size);
    view->bound = md_memory_new(memory, md_round_up(blocks, lanes), 4 * memory->real_size);
    return MD_OK;
}

static md_term_needs needs(const void *own)
{
    return (md_term_needs){.acts = ((const md_surface_view *)own)->count > 0};
}

const md_force_term md_surface_term = {
    "surface area", .create = create, .needs = needs,
    .objection =
        "overlaps more than " TEXT(MD_MOST_OVERLAPS) " others, which is the limit of the surface term"};
