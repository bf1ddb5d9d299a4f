/* alchemy.c: the parts of the alchemical energy that no kernel computes, and the Hamiltonian at other blends.
 * terms/alchemy/view.h explains the sums. */
#include "engine/internal.h"

#include "model/units.h"
#include "terms/alchemy/term_laws.h"

#include <math.h>
#include <string.h>

/* Of the charges of the changing atoms, by side, and of all others. */
typedef struct {
    double net[MD_SIDES], squares[MD_SIDES];
} side_charges;

static side_charges sum_charges(const md_alchemy *alchemy)
{
    side_charges sums = {0};
    for (size_t a = 0; a < alchemy->atoms.count; a++)
        for (int s = 0; s < MD_SIDES; s++) {
            const double charge = alchemy->atoms.at[a].charge[s];
            sums.net[s] += charge, sums.squares[s] += charge * charge;
        }
    return sums;
}

/* Per square of a charge. */
static double self_factor(const md_coulomb_law *law)
{
    double at_zero = 0;
    for (int i = law->smooth.degree; i >= 0; i--)
        at_zero = law->smooth.at[i].in_double - at_zero;
    return -0.5 * law->constant.in_double * at_zero;
}

/* What B(a, b) has on top of the kernel's sums, per product of the net charges. */
static double among_factor(const md_simulation *sim)
{
    const double wide_integral = MD_PI * sim->view.atoms.cell.near2.in_double / pow(MD_WIDE_SPLITTING, 2);
    return 0.5 * sim->protocol.interactions.coulomb_constant * (sim->background.integral - wide_integral) /
           md_cell_volume(&sim->cell);
}

static double tail_energy(const md_tail *tail, double volume)
{
    return volume > 0 ? tail->energy / volume + tail->constant : 0;
}

void md_engine_add_alchemy(const md_simulation *sim, md_force_totals *totals)
{
    const md_alchemy *alchemy = &sim->system->alchemy;
    const md_alchemy_view *view = &sim->view.alchemy;
    const side_charges q = sum_charges(alchemy);
    const double volume = md_cell_volume(&sim->cell);
    double background = 0, diagonal = 0;
    for (int s = 0; s < MD_SIDES; s++) {
        const double w = view->blend.weight[MD_ASPECT_COULOMB][s], inner = alchemy->keeps_inner_pairs ? 1 : w,
                     lj = view->blend.weight[MD_ASPECT_LJ][s];
        totals->energy[MD_E_COULOMB] += inner * self_factor(&sim->view.pairs.coulomb) * q.squares[s];
        totals->energy[MD_E_LJ_TAIL] += lj * tail_energy(&alchemy->tail[s], volume);
        diagonal += volume > 0 ? lj * alchemy->tail[s].virial / volume : 0;
        if (!sim->has_mesh)
            continue;
        background +=
            sim->background.factor / volume * q.net[s] * (2 * w * sim->background.charge + inner * q.net[s]);
        background +=
            among_factor(sim) * q.net[s] * (view->among[s] * q.net[0] + view->among[s + 1] * q.net[1]);
    }
    totals->energy[MD_E_MESH] += background;
    for (int d = 0; d < 3; d++)
        totals->virial.at[d][d] += diagonal + background;
}

static double total(const md_wide_sum *sum)
{
    double value = 0;
    for (int limb = 0; limb < 3; limb++)
        value += (double)sum->limb[limb] * MD_LIMB_UNIT(limb);
    return value;
}

/* The host's copy of a probe. */
typedef struct {
    md_probe *head;
    const double *coordinate;
    const md_watched_atom *watched;
    md_probed_blend *blend;
} probe;

/* The slopes of what is linear in the Coulomb and Lennard-Jones weights, and is no pair. */
static void add_long_range(const md_simulation *sim, const probe *p, md_blend *linear)
{
    const md_alchemy *alchemy = &sim->system->alchemy;
    const side_charges q = sum_charges(alchemy);
    const double *w = sim->view.alchemy.blend.weight[MD_ASPECT_COULOMB], volume = md_cell_volume(&sim->cell);
    for (int s = 0; s < MD_SIDES; s++) {
        double outer = 0, inner = self_factor(&sim->view.pairs.coulomb) * q.squares[s];
        for (int t = 0; sim->has_mesh && t < MD_SIDES; t++) {
            const double among = total(&p->head->among[s + t]) + among_factor(sim) * q.net[s] * q.net[t];
            outer -= 2 * w[t] * among, inner += t == s ? among : 0;
        }
        if (sim->has_mesh) {
            const double background = sim->background.factor / volume * q.net[s];
            outer += total(&p->head->in_mesh[s]) + 2 * background * sim->background.charge;
            inner += background * q.net[s];
        }
        linear->weight[MD_ASPECT_COULOMB][s] = outer + (alchemy->keeps_inner_pairs ? 0 : inner);
        linear->weight[MD_ASPECT_LJ][s] = tail_energy(&alchemy->tail[s], volume);
    }
}

static double term_energy(const md_changing_term *term, double x, double weight)
{
    double p[4];
    for (int i = 0; i < 4; i++)
        p[i] = term->parameter[0][i] + weight * (term->parameter[1][i] - term->parameter[0][i]);
    return md_changing_law(term->form, term->atom[3] >= 0, p, x).energy;
}

/* A term's energy is smooth in its weight, so a narrow difference gives the slope to ten digits. */
static void add_terms(const md_simulation *sim, const probe *p, const md_alchemy_request *request)
{
    const double nudge = 0x1p-17;
    for (size_t t = 0; t < sim->system->alchemy.terms.count; t++) {
        const md_changing_term *term = &sim->system->alchemy.terms.at[t];
        const double x = p->coordinate[t], w = sim->view.alchemy.blend.weight[term->aspect][term->side];
        const double own = term_energy(term, x, w);
        request->slope->weight[term->aspect][term->side] +=
            (term_energy(term, x, w + nudge) - term_energy(term, x, w - nudge)) / (2 * nudge);
        for (int b = 0; b < request->count; b++)
            request->gap[b].of[term->aspect] +=
                term_energy(term, x, request->other[b].weight[term->aspect][term->side]) - own;
    }
}

static md_status probe_blends(md_simulation *sim, const md_alchemy_request *request, probe *p, md_error *err)
{
    const md_alchemy_view *view = &sim->view.alchemy;
    const size_t bytes = md_probe_blend_offset(view, request->count + 1);
    p->head->blends = request->count + 1;
    for (int b = 0; b <= request->count; b++)
        memcpy(p->blend[b].softness, (b ? &request->other[b - 1] : &view->blend)->softness,
               sizeof p->blend[b].softness);
    md_memory_write(&sim->memory, view->probe, p->head, bytes);
    md_launch launch = md_bare_launch(sim, MD_PHASE(BONDED));
    launch.bonded_kinds = 0;
    launch.wanted_terms = 1U << MD_TERM_NUMBER(alchemy);
    launch.last_weights = (md_weights){0, 0, 0};
    MD_TRY(md_engine_launch(sim, launch, NULL, err));
    md_memory_read(&sim->memory, p->head, view->probe, bytes);
    return md_memory_status(&sim->memory, err);
}

static void answer(md_simulation *sim, const probe *p, const md_alchemy_request *request, bool moves)
{
    const md_blend *own = &sim->view.alchemy.blend;
    md_blend *slope = request->slope;
    add_long_range(sim, p, slope);
    md_engine_value_slopes(sim, p->watched, moves, slope);
    for (int b = 0; b < request->count; b++)
        for (int a = 0; a < MD_ASPECTS; a++)
            for (int s = 0; s < MD_SIDES; s++) {
                const double weight = request->other[b].weight[a][s];
                request->gap[b].of[a] += (weight - own->weight[a][s]) * slope->weight[a][s];
                if (a < MD_SOFT_ASPECTS)
                    request->gap[b].of[a] += weight * total(&p->blend[b + 1].pairs[a][s]) -
                                             own->weight[a][s] * total(&p->blend[0].pairs[a][s]);
            }
    for (int a = 0; a < MD_SOFT_ASPECTS; a++)
        for (int s = 0; s < MD_SIDES; s++) {
            slope->weight[a][s] += total(&p->blend[0].pairs[a][s]);
            slope->softness[a][s] = own->weight[a][s] * total(&p->head->by_softness[a][s]);
        }
    add_terms(sim, p, request);
}

/* An exchange may ask for the same. */
static md_status keep_gaps(md_simulation *sim, const md_alchemy_request *request, md_error *err)
{
    sim->gaps.count = 0;
    for (int b = 0; b < request->count; b++)
        MD_TRY(
            md_list_push(&sim->gaps, err, (md_known_gap){request->other[b], md_gap_total(&request->gap[b])}));
    md_validate(&sim->valid, MD_HAS_GAPS);
    return MD_OK;
}

md_status md_simulation_alchemy(md_simulation *sim, const md_alchemy_request *request, md_error *err)
{
    const md_alchemy_view *view = &sim->view.alchemy;
    const md_alchemy *alchemy = &sim->system->alchemy;
    const bool moves =
        request->with_motion && !sim->minimising && alchemy->masses.count + alchemy->lengths.count;
    md_launch_sums sums;
    if (request->count < 0 || request->count > MD_MAX_BLENDS)
        return md_fail(err, MD_BAD_INPUT, "there are at most %d other states of lambda", MD_MAX_BLENDS);
    *request->slope = (md_blend){0};
    for (int b = 0; b < request->count; b++)
        request->gap[b] = (md_blend_gap){0};
    if (!view->acts)
        return MD_OK;
    if (moves) {
        MD_TRY(md_engine_ready(sim, err));
        MD_TRY(md_engine_step_kinetic(sim, err));
    }
    /* The probe needs the slots, the lists and the mesh's potential of these positions. */
    if (!md_holds(sim->valid, MD_HAS_FORCES) || !md_engine_kick_weights(sim, 0).mesh || sim->minimising)
        MD_TRY(md_engine_evaluate(sim, md_force_launch(sim, MD_PHASE(REFRESH), (md_weights){1, 1, 1}), &sums,
                                  err));
    char *bytes = calloc(md_probe_blend_offset(view, request->count + 1), 1);
    if (!bytes)
        return md_out_of_memory(err);
    probe p = {(void *)bytes, (void *)(bytes + sizeof(md_probe)),
               (void *)(bytes + md_probe_watched_offset(view)),
               (void *)(bytes + md_probe_blend_offset(view, 0))};
    const md_status status = probe_blends(sim, request, &p, err);
    if (status == MD_OK)
        answer(sim, &p, request, moves);
    free(bytes);
    return status == MD_OK && request->count && !sim->minimising ? keep_gaps(sim, request, err) : status;
}
