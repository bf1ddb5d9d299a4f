#include "support/reference.h"

#include "support/testing.h"

#include <math.h>

static md_vec unit(md_vec v)
{
    return md_vec_scale(1 / md_vec_length(v), v);
}

/* Each dual vector is the part of its edge that is normal to the other edges, over its length squared. */
void reference_set_cell(reference *r, const md_cell *cell)
{
    r->cell = *cell;
    for (int e = 0; e < 3; e++) {
        md_vec v[3] = {cell->edge[(e + 1) % 3], cell->edge[(e + 2) % 3], cell->edge[e]};
        for (int i = 0; i < 3; i++) {
            const double square = md_vec_dot(v[i], v[i]);
            r->dual[e] = md_vec_scale(square > 0 ? 1 / square : 0, v[i]);
            for (int j = i + 1; j < 3; j++)
                v[j] = md_vec_step(v[j], -md_vec_dot(v[j], r->dual[e]), v[i]);
        }
    }
}

md_vec reference_nearest(const reference *r, md_vec d)
{
    for (int e = 0; e < 3; e++)
        d = md_vec_step(d, -floor(md_vec_dot(d, r->dual[e]) + 0.5), r->cell.edge[e]);
    return d;
}

double reference_angle(md_vec a, md_vec b, md_vec c)
{
    const md_vec u = md_vec_sub(a, b), v = md_vec_sub(c, b);
    return atan2(md_vec_length(md_vec_cross(u, v)), md_vec_dot(u, v));
}

/* Seen from b toward c, the angle is positive if a turns clockwise to cover d. */
double reference_torsion(md_vec a, md_vec b, md_vec c, md_vec d)
{
    const md_vec axis = unit(md_vec_sub(c, b));
    const md_vec near = md_vec_cross(axis, md_vec_sub(a, b)), far = md_vec_cross(axis, md_vec_sub(d, c));
    return atan2(md_vec_dot(axis, md_vec_cross(near, far)), md_vec_dot(near, far));
}

md_vec reference_place(md_vec a, md_vec b, md_vec c, double distance, double angle, double torsion)
{
    const md_vec axis = unit(md_vec_sub(b, a));
    const md_vec aside = unit(md_vec_cross(md_vec_sub(c, b), axis)), cis = md_vec_cross(axis, aside);
    const md_vec across = md_vec_step(md_vec_scale(cos(torsion), cis), sin(torsion), aside);
    return md_vec_step(md_vec_step(a, distance * cos(angle), axis), distance * sin(angle), across);
}

md_vec reference_site(const md_site *site, const md_vec parent[4])
{
    const double a = site->parameter[0], b = site->parameter[1], c = site->parameter[2];
    const md_vec u = md_vec_sub(parent[1], parent[0]), v = md_vec_sub(parent[2], parent[0]);
    const md_vec w = md_vec_sub(parent[3], parent[0]),
                 mix = md_vec_step(md_vec_step(md_vec_scale(a, u), b, v), c, w);
    const md_vec first = md_vec_add(u, w), second = md_vec_add(v, w);
    switch (site->form) {
    case MD_SITE_LINEAR:
        return md_vec_step(md_vec_step(md_vec_step(parent[0], a, u), b, v), c, md_vec_cross(u, v));
    case MD_SITE_ALONG:
        return md_vec_step(parent[0], a + b / md_vec_length(u), u);
    case MD_SITE_BISECTOR:
        return md_vec_step(parent[0], a, unit(md_vec_add(unit(u), unit(v))));
    case MD_SITE_INTERNAL:
        return reference_place(parent[0], parent[1], parent[2], a, b, c);
    case MD_SITE_MIDPOINT:
        return reference_place(parent[0], md_vec_scale(0.5, md_vec_add(parent[1], parent[2])), parent[2], a,
                               b, c);
    case MD_SITE_TOWARD:
        return md_vec_step(parent[0], b, unit(md_vec_step(md_vec_scale(1 - a, u), a, v)));
    case MD_SITE_NORMAL:
        return md_vec_step(
            parent[0], c,
            unit(md_vec_cross(md_vec_sub(md_vec_scale(a, v), u), md_vec_sub(md_vec_scale(b, w), u))));
    case MD_SITE_TOWARD_PLANE:
        return md_vec_step(parent[0], c,
                           unit(md_vec_step(md_vec_step(u, a, md_vec_sub(v, u)), b, md_vec_sub(w, u))));
    case MD_SITE_FRAME:
        return md_vec_step(md_vec_step(md_vec_step(parent[0], a, unit(md_vec_add(unit(first), unit(second)))),
                                       b, unit(md_vec_sub(unit(second), unit(first)))),
                           c, unit(md_vec_cross(first, second)));
    case MD_SITE_WEIGHTED:
        return md_vec_add(parent[0], mix);
    case MD_SITE_FURTHER:
        return mix;
    }
    abort();
}

void reference_add_energy(reference *r, md_kernel kernel, md_energy term, double energy)
{
    r->energy[term] += energy;
    r->part[kernel].energy += energy;
}

void reference_add_force(reference *r, md_kernel kernel, int32_t atom, md_vec force, md_vec lever)
{
    reference_part *part = &r->part[kernel];
    part->force[atom] = md_vec_add(part->force[atom], force);
    md_tensor_add_outer(&part->virial, 1, force, lever);
}

bool reference_skips(const reference *r, const int32_t *atom, int count)
{
    bool skip = r->protocol->interactions.skip_fixed_terms;
    for (int k = 0; skip && k < count; k++)
        skip = r->system->atoms.at[atom[k]].fixed;
    return skip;
}

void reference_gather(const reference *r, const int32_t *atom, int count, md_vec *x)
{
    x[0] = r->position[atom[0]];
    for (int k = 1; k < count; k++)
        x[k] = md_vec_add(x[k - 1], reference_nearest(r, md_vec_sub(r->position[atom[k]], x[k - 1])));
}

md_vec reference_gradient(double (*function)(const void *context, const md_vec *x), const void *context,
                          md_vec *x, int which)
{
    static const double step = 0x1p-12, offset[] = {-2, -1, 1, 2}, weight[] = {1, -8, 8, -1};
    const md_vec centre = x[which];
    md_vec gradient = {0};
    for (int d = 0; d < 3; d++)
        for (int k = 0; k < 4; k++) {
            x[which].at[d] += offset[k] * step;
            gradient.at[d] += weight[k] * function(context, x) / (12 * step);
            x[which] = centre;
        }
    return gradient;
}

/* A missing parent stands at the first. Returns how many are real. */
static int gather_parents(const reference *r, const md_site *site, md_vec x[4])
{
    int count = 0;
    for (int k = 0; k < 4; k++) {
        x[k] = r->position[site->parent[0]];
        if (site->parent[k] >= 0)
            x[k] =
                md_vec_add(x[k], reference_nearest(r, md_vec_sub(r->position[site->parent[count++]], x[k])));
    }
    return count;
}

typedef struct {
    const md_site *site;
    md_vec force;
    int parents;
} pulled_site;

static double work_on_site(const void *context, const md_vec *parent)
{
    const pulled_site *pulled = context;
    md_vec x[4];
    for (int k = 0; k < 4; k++)
        x[k] = parent[k < pulled->parents ? k : 0];
    return md_vec_dot(pulled->force, reference_site(pulled->site, x));
}

static void spread_site_force(const reference *r, const md_site *site, reference_part *part)
{
    md_vec x[4];
    const int count = gather_parents(r, site, x);
    for (int k = 3; k >= 0; k--)
        x[k] = md_vec_sub(x[k], x[0]);
    const pulled_site pulled = {site, part->force[site->atom], count};
    const md_vec offset = md_vec_sub(r->position[site->atom], r->position[site->parent[0]]);
    for (int k = 0; k < count; k++) {
        const md_vec share = reference_gradient(work_on_site, &pulled, x, k);
        part->force[site->parent[k]] = md_vec_add(part->force[site->parent[k]], share);
        md_tensor_add_outer(&part->virial, 1, share, md_vec_sub(x[k], offset));
    }
}

static void finish_part(reference *r, reference_part *part)
{
    const md_system *system = r->system;
    for (size_t s = 0; s < system->sites.count; s++)
        spread_site_force(r, &system->sites.at[s], part);
    for (size_t s = 0; s < system->sites.count; s++)
        part->force[system->sites.at[s].atom] = (md_vec){0};
    md_tensor_add(&r->force_virial, 1, &part->virial);
    for (size_t i = 0; i < system->atoms.count; i++) {
        if (system->atoms.at[i].fixed) {
            md_tensor_add_outer(&r->fixed_virial, -1, part->force[i],
                                md_vec_sub(r->position[i], r->cell.origin));
            part->force[i] = (md_vec){0};
        }
        r->force[i] = md_vec_add(r->force[i], part->force[i]);
    }
}

static void add_tail(reference *r)
{
    const md_interactions *in = &r->protocol->interactions;
    const double volume = fabs(md_vec_dot(r->cell.edge[0], md_vec_cross(r->cell.edge[1], r->cell.edge[2])));
    if (volume == 0)
        return;
    reference_add_energy(r, MD_KERNEL_PAIRS, MD_E_LJ_TAIL, in->tail_energy / volume + in->tail_constant);
    for (int d = 0; d < 3; d++)
        r->part[MD_KERNEL_PAIRS].virial.at[d][d] += in->tail_virial / volume;
}

void reference_evaluate(reference *r, const md_system *system, const md_protocol *protocol,
                        const md_state *state, reference_ewald ewald)
{
    const size_t atoms = system->atoms.count;
    *r = (reference){.system = system,
                     .protocol = protocol,
                     .position = zeroed(atoms, sizeof(md_vec)),
                     .force = zeroed(atoms, sizeof(md_vec))};
    for (int k = 0; k < MD_KERNEL_COUNT; k++)
        r->part[k].force = zeroed(atoms, sizeof(md_vec));
    reference_set_cell(r, &state->cell);
    for (size_t i = 0; i < atoms; i++)
        r->position[i] = state->position[i];
    for (size_t s = 0; s < system->sites.count; s++) {
        const md_site *site = &system->sites.at[s];
        md_vec parent[4], *own = &r->position[site->atom];
        gather_parents(r, site, parent);
        *own = md_vec_step(reference_site(site, parent), site->form == MD_SITE_FURTHER, *own);
    }
    reference_add_bonded(r);
    reference_add_specials(r);
    reference_add_pairs(r, ewald);
    reference_add_solvent(r);
    reference_add_outer(r);
    reference_add_drudes(r);
    reference_add_biases(r, state->step);
    add_tail(r);
    for (int k = 0; k < MD_KERNEL_COUNT; k++)
        finish_part(r, &r->part[k]);
    for (int term = 0; term < MD_E_COUNT; term++)
        r->potential += r->energy[term];
}

void reference_free(reference *r)
{
    free(r->position);
    free(r->force);
    for (int k = 0; k < MD_KERNEL_COUNT; k++)
        free(r->part[k].force);
    *r = (reference){0};
}
