#include "support/reference_alchemy.h"

#include "support/testing.h"

#include <math.h>
#include <string.h>

enum { NO_SIDE = -1 };

static void evaluate_aspect(reference *r, const reference *whole, const md_state *state, md_aspect aspect,
                            int side, bool with_others)
{
    const md_system *system = whole->system;
    const md_alchemy *alchemy = &system->alchemy;
    const int32_t inert = system->atoms.at[alchemy->atoms.at[0].atom].lj_type;
    md_system part = {.atoms = system->atoms,
                      .lj = system->lj,
                      .lj_type_count = system->lj_type_count,
                      .exclusions = system->exclusions};
    md_protocol protocol = {.interactions = whole->protocol->interactions};
    md_atom *atom = part.atoms.at = zeroed(system->atoms.count, sizeof *atom);
    for (size_t a = 0; a < system->atoms.count; a++)
        atom[a] = with_others ? system->atoms.at[a] : (md_atom){.lj_type = inert};
    for (const md_changing_atom *a = alchemy->atoms.at;
         side != NO_SIDE && a < alchemy->atoms.at + alchemy->atoms.count; a++)
        atom[a->atom] = (md_atom){.charge = a->charge[side], .lj_type = a->lj_type[side]};
    for (size_t a = 0; a < system->atoms.count; a++)
        atom[a] = aspect == MD_ASPECT_LJ ? (md_atom){.lj_type = atom[a].lj_type}
                                         : (md_atom){.charge = atom[a].charge, .lj_type = inert};
    if (aspect == MD_ASPECT_LJ)
        protocol.interactions.coulomb_form = MD_COULOMB_CUT;
    reference_evaluate(r, &part, &protocol, state, REFERENCE_AS_CUT);
    free(atom);
}

void alchemy_reference_create(alchemy_reference *r, const md_system *system, const md_protocol *protocol,
                              const md_state *state)
{
    *r = (alchemy_reference){0};
    reference_evaluate(&r->unchanged, system, protocol, state, REFERENCE_AS_CUT);
    for (md_aspect a = 0; a <= MD_ASPECT_LJ; a++) {
        evaluate_aspect(&r->others[a], &r->unchanged, state, a, NO_SIDE, true);
        for (int s = 0; s < MD_SIDES; s++) {
            evaluate_aspect(&r->all[a][s], &r->unchanged, state, a, s, true);
            if (system->alchemy.keeps_inner_pairs)
                evaluate_aspect(&r->alone[a][s], &r->unchanged, state, a, s, false);
        }
    }
}

void alchemy_reference_free(alchemy_reference *r)
{
    reference_free(&r->unchanged);
    for (int a = 0; a < MD_SOFT_ASPECTS; a++) {
        reference_free(&r->others[a]);
        for (int s = 0; s < MD_SIDES; s++)
            reference_free(&r->all[a][s]), reference_free(&r->alone[a][s]);
    }
}

typedef struct {
    const reference *whole;
    const md_blend *blend;
    reference_part *total;
} summing;

static void add_system(const summing *sum, const reference *part, double weight)
{
    sum->total->energy += weight * part->potential;
    md_tensor_add(&sum->total->virial, weight, &part->force_virial);
    for (size_t a = 0; sum->total->force && a < sum->whole->system->atoms.count; a++)
        sum->total->force[a] = md_vec_step(sum->total->force[a], weight, part->force[a]);
}

static void add_function(const summing *sum, double (*energy)(const void *context, const md_vec *x),
                         const void *context, const int32_t *atom, int count)
{
    md_vec x[4];
    reference_gather(sum->whole, atom, count, x);
    sum->total->energy += energy(context, x);
    for (int k = 0; sum->total->force && k < count; k++) {
        const md_vec gradient = reference_gradient(energy, context, x, k);
        sum->total->force[atom[k]] = md_vec_sub(sum->total->force[atom[k]], gradient);
        md_tensor_add_outer(&sum->total->virial, -1, gradient, md_vec_sub(x[k], x[0]));
    }
}

typedef struct {
    const summing *sum;
    md_changing_pair pair;
    bool listed; /* it has no cutoff, and is in none of the whole systems */
} pair_context;

static double core_size(const md_soft_core *core, const md_changing_pair *pair, int aspect, int side)
{
    const double c12 = pair->c12[side], c6 = pair->c6[side];
    const double sigma =
        c12 > 0 && c6 > 0 ? fmax(pow(c12 / c6, 1.0 / 6), core->least_sigma) : core->default_sigma;
    if (!pair->soft || (core->spares_repulsive && pair->c12[0] > 0 && pair->c12[1] > 0))
        return 0;
    return core->alpha[aspect] * (core->by_sigma[aspect] ? pow(sigma, core->power[aspect]) : 1) *
           (core->straightens && aspect == MD_ASPECT_COULOMB ? 1 + fabs(pair->charge_product[side]) : 1);
}

/* factor/r^n with a core. */
static double soft_power(const md_soft_core *core, int aspect, double size, int n, double r)
{
    if (!core->straightens)
        return pow(pow(r, core->power[aspect]) + size, -(double)n / core->power[aspect]);
    const double t = r / size - 1;
    return r >= size ? pow(r, -n) : pow(size, -n) * (1 - n * t + n * (n + 1) * t * t / 2);
}

static double soft_energy(const pair_context *c, int aspect, int side, double r)
{
    const md_interactions *in = &c->sum->whole->protocol->interactions;
    const md_soft_core *core = &c->sum->whole->system->alchemy.core;
    const double size = core_size(core, &c->pair, aspect, side) * c->sum->blend->softness[aspect][side];
    const bool coulomb = aspect == MD_ASPECT_COULOMB, ewald = in->coulomb_form == MD_COULOMB_EWALD;
    const md_lj lj = {coulomb ? 0 : c->pair.c12[side], coulomb ? 0 : c->pair.c6[side], 0};
    const double charges = coulomb ? c->pair.charge_product[side] : 0, k = in->coulomb_constant * charges;
    const double bare = k * soft_power(core, aspect, size, 1, r) +
                        lj.c12 * soft_power(core, aspect, size, 12, r) -
                        lj.c6 * soft_power(core, aspect, size, 6, r);
    const double hard = k / r + lj.c12 * pow(r, -12) - lj.c6 * pow(r, -6);
    if (c->listed)
        return bare;
    if (!core->straightens && !core->cuts_true_distance && !(coulomb && ewald))
        return reference_pair_energy(in, lj, charges, 1 / soft_power(core, aspect, size, 1, r)) -
               reference_pair_energy(in, lj, charges, r);
    if (r >= (coulomb ? in->coulomb_cutoff : in->cutoff))
        return 0;
    if (coulomb)
        return (bare - hard) * (core->softens_screened ? erfc(in->ewald.beta * r) : 1);
    return (bare - hard) * (in->lj_form == MD_LJ_SWITCH_R2
                                ? reference_pair_energy(in, (md_lj){1, 0, 0}, 0, r) * pow(r, 12)
                                : 1);
}

static double pair_energy(const void *context, const md_vec *x)
{
    const pair_context *c = context;
    double energy = 0;
    for (int a = 0; a < MD_SOFT_ASPECTS; a++)
        for (int s = 0; s < MD_SIDES; s++)
            energy +=
                c->sum->blend->weight[a][s] * soft_energy(c, a, s, md_vec_length(md_vec_sub(x[0], x[1])));
    return energy;
}

static void add_cores(const summing *sum, const md_changing_atom *own)
{
    const md_system *system = sum->whole->system;
    const md_changing_atom *next = system->alchemy.atoms.at, *end = next + system->alchemy.atoms.count;
    bool *excluded = zeroed(system->atoms.count, sizeof *excluded);
    for (size_t e = 0; e < 2 * system->exclusions.count; e++)
        excluded[system->exclusions.at[e / 2].atom[e % 2]] |=
            system->exclusions.at[e / 2].atom[1 - e % 2] == own->atom;
    for (int32_t j = 0; j < (int32_t)system->atoms.count; j++) {
        const md_atom *atom = &system->atoms.at[j];
        const bool changes = next < end && next->atom == j;
        const md_changing_atom other =
            changes
                ? *next++
                : (md_changing_atom){j, {atom->lj_type, atom->lj_type}, false, {atom->charge, atom->charge}};
        pair_context c = {sum, {.atom = {own->atom, j}, .soft = own->soft || other.soft}, false};
        if (excluded[j] || (changes && (j <= own->atom || system->alchemy.keeps_inner_pairs)))
            continue;
        for (int s = 0; s < MD_SIDES; s++) {
            const md_lj lj = system->lj.at[own->lj_type[s] * system->lj_type_count + other.lj_type[s]];
            c.pair.charge_product[s] = own->charge[s] * other.charge[s], c.pair.c12[s] = lj.c12,
            c.pair.c6[s] = lj.c6;
        }
        add_function(sum, pair_energy, &c, c.pair.atom, 2);
    }
    free(excluded);
}

typedef struct {
    const md_changing_term *term;
    double weight;
} term_context;

static double term_energy(const void *context, const md_vec *x)
{
    const term_context *c = context;
    const md_changing_term *t = c->term;
    double p[4];
    for (int i = 0; i < 4; i++)
        p[i] = (1 - c->weight) * t->parameter[0][i] + c->weight * t->parameter[1][i];
    const md_vec arm = md_vec_sub(x[1], x[0]);
    double v =
        t->form == MD_CHANGING_ALIGNMENT
            ? reference_angle(arm, (md_vec){0}, t->atom[2] < 0 ? md_vec_of(0, 0, 1) : md_vec_sub(x[3], x[2]))
        : t->atom[2] < 0 ? md_vec_length(arm)
        : t->atom[3] < 0 ? reference_angle(x[0], x[1], x[2])
                         : reference_torsion(x[0], x[1], x[2], x[3]);
    switch (t->form) {
    case MD_CHANGING_WELL:
        v = t->atom[3] < 0 ? v : (p[1] + p[2]) / 2 + remainder(v - (p[1] + p[2]) / 2, 2 * M_PI);
        return p[0] * (pow(fmin(v - p[1], 0), 2) + pow(fmax(v - p[2], 0), 2) - pow(fmax(v - p[3], 0), 2));
    case MD_CHANGING_SQUARE:
        return p[0] * pow(v * v - p[1], 2);
    case MD_CHANGING_COSINE:
        return p[0] * pow(cos(v) - p[1], 2);
    case MD_CHANGING_MORSE:
        return p[0] * pow(1 - exp(-p[2] * (v - p[1])), 2);
    default:
        return p[0] * (1 + cos(p[2] * v - p[1]));
    }
}

void alchemy_reference_evaluate(const alchemy_reference *r, const md_blend *blend, reference_part *total)
{
    const md_alchemy *alchemy = &r->unchanged.system->alchemy;
    const summing sum = {&r->unchanged, blend, total};
    *total = (reference_part){.force = total->force};
    if (total->force)
        memset(total->force, 0, r->unchanged.system->atoms.count * sizeof(md_vec));
    add_system(&sum, &r->unchanged, 1);
    for (int a = 0; a < MD_SOFT_ASPECTS; a++)
        for (int s = 0; s < MD_SIDES; s++) {
            add_system(&sum, &r->all[a][s], blend->weight[a][s]);
            add_system(&sum, &r->others[a], -blend->weight[a][s]);
            if (alchemy->keeps_inner_pairs)
                add_system(&sum, &r->alone[a][s], 1 - blend->weight[a][s]);
        }
    for (size_t a = 0; a < alchemy->atoms.count; a++)
        add_cores(&sum, &alchemy->atoms.at[a]);
    for (const md_changing_pair *p = alchemy->pairs.at; p < alchemy->pairs.at + alchemy->pairs.count; p++)
        add_function(&sum, pair_energy, &(pair_context){&sum, *p, true}, p->atom, 2);
    for (const md_changing_term *t = alchemy->terms.at; t < alchemy->terms.at + alchemy->terms.count; t++)
        add_function(&sum, term_energy, &(term_context){t, blend->weight[t->aspect][t->side]}, t->atom,
                     t->atom[2] < 0   ? 2
                     : t->atom[3] < 0 ? 3
                                      : 4);
}
