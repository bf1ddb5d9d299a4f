/* NAMD's GBIS keywords, and the radii that it gives atoms by their mass. */
#include "dialect/namd/session.h"

#include <math.h>

#define LARGEST_SPHERE 1.728 /* A; NAMD takes this off alphaCutoff */
#define HYDROGEN_MASS 1.008

typedef struct {
    double below_mass, value;
} by_mass;

/* Mostly Bondi's radii, and the scales of Hawkins, Cramer and Truhlar. */
// clang-format off
static const by_mass radii[] = {
    {2.5, 1.2}, {5.47, 1.4}, {7.98, 1.82}, {11.41, 2.13}, {13.01, 1.7}, {15, 1.55}, {19.58, 1.5}, {21.58, 1.54},
    {23.64, 2.27}, {25.64, 1.73}, {27.53, 2.51}, {29.53, 2.1}, {31.52, 1.85}, {33.76, 1.8}, {37.28, 1.7},
    {39.29, 2.75}, {49.09, 1.88}, {61.12, 1.63}, {64.46, 1.4}, {67.55, 1.39}, {71.18, 1.87}, {73.78, 2.19},
    {76.94, 1.85}, {79.43, 1.9}, {81.85, 1.85}, {95.11, 2.02}, {107.14, 1.63}, {110.14, 1.72}, {113.61, 1.58},
    {116.76, 1.93}, {120.24, 2.17}, {124.33, 2.09}, {127.25, 1.98}, {129.45, 2.06}, {163.19, 2.16},
    {196.02, 1.75}, {198.78, 1.66}, {202.49, 1.55}, {205.79, 1.96}, {222.61, 2.02}, {INFINITY, 1.5}};
static const by_mass scales[] = {
    {1.5, 0.85}, {12.5, 0.72}, {14.5, 0.79}, {16.5, 0.85}, {19.5, 0.88}, {31.5, 0.86}, {32.5, 0.96},
    {INFINITY, 0.8}};
// clang-format on

static double look_up(const by_mass *table, double mass)
{
    while (mass >= table->below_mass)
        table++;
    return table->value;
}

static double distance_from_an_element(double mass)
{
    return fmin(fmin(fabs(mass - 12.011), fabs(mass - 14.007)),
                fmin(fabs(mass - 15.999), fabs(mass - 32.06)));
}

/* An atom with heavy hydrogens has either given them that mass, or carries deuterium. */
static double element_mass(const md_atom *atom, double given_away)
{
    if (atom->hydrogen)
        return HYDROGEN_MASS;
    const double restored = atom->mass + given_away;
    return distance_from_an_element(restored) < distance_from_an_element(atom->mass) ? restored : atom->mass;
}

static md_status assign_radii(md_system *system, const namd_config *config, md_error *err)
{
    MD_TRY(md_list_reserve(&system->born, system->atoms.count, err));
    double *given_away = calloc(system->atoms.count, sizeof *given_away);
    if (!given_away)
        return md_out_of_memory(err);
    for (size_t k = 0; k < 2 * system->links.count; k++) {
        const int32_t *atom = system->links.at[k / 2].atom;
        const md_atom *end = &system->atoms.at[atom[k % 2]];
        if (end->hydrogen && end->mass > 1.1)
            given_away[atom[1 - k % 2]] += end->mass - HYDROGEN_MASS;
    }
    for (size_t i = 0; i < system->atoms.count; i++) {
        const double mass = element_mass(&system->atoms.at[i], given_away[i]);
        system->born.at[system->born.count++] = (md_born_atom){look_up(radii, mass),
                                                               namd_real(config, NAMD_RADIUS_OFFSET),
                                                               look_up(scales, mass),
                                                               namd_real(config, NAMD_GBIS_DELTA),
                                                               namd_real(config, NAMD_GBIS_BETA),
                                                               namd_real(config, NAMD_GBIS_GAMMA)};
    }
    free(given_away);
    return MD_OK;
}

md_status namd_set_solvent(namd_session *session, md_error *err)
{
    md_job *job = session->job;
    const namd_config *config = &session->config;
    if (!namd_on(config, NAMD_GBIS))
        return MD_OK;
    if (namd_has_mesh(config) || namd_on(config, NAMD_LJ_CORRECTION) ||
        namd_on(config, NAMD_LJ_CORRECTION_ALT))
        return namd_fail(config, NAMD_GBIS, err, "cannot be used with PME, MSM or LJcorrection");
    if (namd_real(config, NAMD_ALPHA_CUTOFF) <= LARGEST_SPHERE)
        return namd_fail(config, NAMD_ALPHA_CUTOFF, err, "must exceed %g", LARGEST_SPHERE);
    if (namd_real(config, NAMD_RADIUS_OFFSET) > 1)
        return namd_fail(config, NAMD_RADIUS_OFFSET, err, "must be at most 1");
    const double dielectric = namd_real(config, NAMD_SOLVENT_DIELECTRIC);
    const double temperature = namd_on(config, NAMD_TEMPERATURE) ? namd_real(config, NAMD_TEMPERATURE) : 300;
    md_solvent *solvent = &job->protocol.interactions.solvent;
    *solvent = (md_solvent){
        .form = MD_SOLVENT_BORN_TANH,
        .dielectric_ratio = namd_real(config, NAMD_DIELECTRIC) / dielectric,
        .kappa = 50.29216 * sqrt(namd_real(config, NAMD_ION_CONCENTRATION) / (dielectric * temperature)),
        .radius_cutoff = namd_real(config, NAMD_ALPHA_CUTOFF) - LARGEST_SPHERE,
        .whole_reach = namd_real(config, NAMD_ALPHA_CUTOFF),
        .max_radius = namd_real(config, NAMD_ALPHA_MAX)};
    md_job_note(job, "GBIS: solvent dielectric %g, inverse Debye length %g /A at %g K", dielectric,
                solvent->kappa, temperature);
    if (namd_integer(config, NAMD_MESH_INTERVAL) > namd_integer(config, NAMD_PAIR_INTERVAL))
        md_job_note(job, "GBIS: all of its forces follow nonbondedFreq; none waits for fullElectFrequency");
    return assign_radii(&job->system, config, err);
}
