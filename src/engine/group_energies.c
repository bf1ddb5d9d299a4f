/* group_energies.c: launches the pass of terms/group_energies, and adds up what it finds. */
#include "engine/internal.h"

#include "model/dispersion.h"

#include <math.h>
#include <string.h>

/* Gives the sum of all teams' words. `fits` is false if a term was too large for the scale. */
static md_status run_pass(md_simulation *sim, uint64_t *words, bool *fits, md_error *err)
{
    const md_group_energies_view *view = &sim->view.group_energies;
    const size_t per_team = (size_t)view->sums_per_team * MD_SUM_WORDS,
                 all = per_team * sim->memory.device.teams;
    md_launch launch = md_force_launch(sim, MD_PHASE(REFRESH), (md_weights){1, 1, 1});
    md_launch_sums unused;
    launch.phases = (launch.phases & (MD_PHASE(REFRESH) | MD_PHASES(BIN, SEARCH))) | MD_PHASE(BONDED);
    launch.bonded_kinds = 0;
    launch.acting_terms = launch.wanted_terms = 1U << MD_TERM_NUMBER(group_energies);
    md_memory_clear(&sim->memory, view->sums, all * sizeof *words);
    MD_TRY(md_engine_evaluate(sim, launch, &unused, err));
    md_invalidate(&sim->valid, MD_CHANGED_FORCES);
    md_memory_read(&sim->memory, words, view->sums, all * sizeof *words);
    for (size_t w = per_team; w < all; w++)
        words[w % per_team] += words[w];
    *fits = words[0] == 0;
    return md_memory_status(&sim->memory, err);
}

static md_status sum_pairs(md_simulation *sim, uint64_t *words, md_group_energy *energy, md_error *err)
{
    md_group_energies_view *view = &sim->view.group_energies;
    view->scale = 0x1p30;
    for (bool fits;; view->scale *= 0x1p-16) {
        MD_TRY(run_pass(sim, words, &fits, err));
        if (fits)
            break;
        if (view->scale < 0x1p-80)
            return md_fail(err, MD_FAILED, "the energy at step %lld is not a number", (long long)sim->step);
    }
    for (int b = 0; b < view->groups; b++)
        for (int a = 0; a <= b; a++)
            for (md_group_part part = 0; part < MD_GROUP_PARTS; part++)
                energy[md_group_pair(a, b)].part[part] =
                    (double)(int64_t)words[md_group_energy_word(a, b, part)] / view->scale;
    return MD_OK;
}

/* Each charge's share goes with its square, and each atom's share of dispersion with its coefficient. */
static void add_self_energies(const md_simulation *sim, md_group_energy *energy)
{
    for (md_group_part part = MD_GROUP_COULOMB; part <= MD_GROUP_LJ; part++) {
        const double whole = part == MD_GROUP_LJ ? sim->self_dispersion : sim->self_energy;
        double shares[MD_MAX_ENERGY_GROUPS] = {0}, total = 0;
        for (size_t a = 0; whole != 0 && a < sim->system->atoms.count; a++) {
            const md_atom *atom = &sim->system->atoms.at[a];
            const size_t type = (size_t)atom->lj_type;
            const double share = part == MD_GROUP_LJ
                                     ? md_mixed_c6(sim->system, MD_MIXING_GEOMETRIC, type, type)
                                     : atom->charge * atom->charge;
            shares[atom->energy_group] += share, total += share;
        }
        for (int g = 0; total > 0 && g < sim->view.group_energies.groups; g++)
            energy[md_group_pair(g, g)].part[part] += whole * shares[g] / total;
    }
}

md_status md_simulation_group_energies(md_simulation *sim, md_group_energy *energy, md_error *err)
{
    const md_group_energies_view *view = &sim->view.group_energies;
    if (view->groups < 2) {
        md_measurement m;
        MD_TRY(md_simulation_measure(sim, &m, err));
        *energy = (md_group_energy){
            {m.energy[MD_E_COULOMB], m.energy[MD_E_LJ], m.energy[MD_E_COULOMB_14], m.energy[MD_E_LJ_14]}};
        return MD_OK;
    }
    uint64_t *words =
        calloc((size_t)view->sums_per_team * sim->memory.device.teams * MD_SUM_WORDS, sizeof *words);
    const md_status status = words ? sum_pairs(sim, words, energy, err) : md_out_of_memory(err);
    free(words);
    if (status == MD_OK)
        add_self_energies(sim, energy);
    return status;
}
