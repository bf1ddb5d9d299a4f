/* The constants of Amber's generalized Born models. */
#include "dialect/amber/session.h"

#include "dialect/spelling.h"
#include "model/connectivity.h"
#include "model/lcpo.h"

#include <math.h>
#include <string.h>

typedef enum { HYDROGEN, CARBON, NITROGEN, OXYGEN, PHOSPHORUS, SULFUR, OTHER, ELEMENTS } element;

/* igb=7: Mongan, Simmerling, McCammon, Case and Onufriev (2007). */
static const double neck_screen[ELEMENTS] = {
    1.09085413633, 0.484353823306, 0.700147318409, 1.06557401132, 0.5, 0.602256336067, 0.5};

/* igb=8, as screening, alpha, beta and gamma. Those of proteins are settings. For nucleic acids: Nguyen,
 * Perez, Bermeo and Simmerling (2015). */
static const amber_key protein_keys[OTHER][4] = {
    {AMBER_SCREEN_H, AMBER_ALPHA_H, AMBER_BETA_H, AMBER_GAMMA_H},
    {AMBER_SCREEN_C, AMBER_ALPHA_C, AMBER_BETA_C, AMBER_GAMMA_C},
    {AMBER_SCREEN_N, AMBER_ALPHA_N, AMBER_BETA_N, AMBER_GAMMA_N},
    {AMBER_SCREEN_O, AMBER_ALPHA_OS, AMBER_BETA_OS, AMBER_GAMMA_OS},
    {AMBER_SCREEN_P, AMBER_ALPHA_P, AMBER_BETA_P, AMBER_GAMMA_P},
    {AMBER_SCREEN_S, AMBER_ALPHA_OS, AMBER_BETA_OS, AMBER_GAMMA_OS}};
static const double other_constants[4] = {0.5, 1, 0.8, 4.85};
static const double nucleic_constants[SULFUR][4] = {{1.696538, 0.537050, 0.362861, 0.116704},
                                                    {1.268902, 0.331670, 0.196842, 0.093422},
                                                    {1.4259728, 0.686311, 0.463189, 0.138722},
                                                    {0.1840098, 0.606344, 0.463006, 0.142262},
                                                    {1.5450597, 0.418365, 0.290054, 0.1064245}};
static const char nucleic_residues[] =
    "A A3 A5 AN C C3 C5 CN G G3 G5 GN U U3 U5 UN DA DA3 DA5 DAN DC DC3 DC5 DCN DG DG3 DG5 DGN DT DT3 DT5 DTN "
    "AP CP DAP 8OG AF2 AF3 AF5 CF2 CF3 CF5 CFZ GF2 GF3 GF5 UF2 UF3 UF5 UFT OMC MC3 MC5 OMG MG3 MG5 SIC NAM "
    "NM5 CAP";

/* Old topologies have no atomic numbers. Repartitioning leaves a mass at most 2.1 amu above its element's. */
static element element_of(const amber_session *session, size_t atom)
{
    static const int numbers[OTHER] = {1, 6, 7, 8, 15, 16};
    static const double heaviest[OTHER] = {4.1, 14.1, 16.1, 18.1, 33.1, 34.2};
    const md_system *system = &session->job->system;
    const int number = session->prmtop.atoms.at[atom].atomic_number;
    if (system->atoms.at[atom].hydrogen)
        return HYDROGEN;
    element e = HYDROGEN;
    while (e < OTHER && (number ? number != numbers[e]
                                : system->labels.at[atom].name[0] != "HCNOPS"[e] ||
                                      system->atoms.at[atom].mass > heaviest[e]))
        e++;
    return e;
}

static md_born_atom born_atom(const amber_session *session, size_t atom)
{
    const md_prmtop_atom *own = &session->prmtop.atoms.at[atom];
    const double radius = own->gb_radius, offset = session->mdin.value[AMBER_OFFSET];
    const element e = element_of(session, atom);
    const bool nucleic = e < SULFUR && md_place_among(nucleic_residues,
                                                      session->job->system.labels.at[atom].residue_name) >= 0;
    double fitted[4];
    for (int k = 0; k < 4; k++)
        fitted[k] = nucleic      ? nucleic_constants[e][k]
                    : e == OTHER ? other_constants[k]
                                 : session->mdin.value[protein_keys[e][k]];
    switch (amber_integer(&session->mdin, AMBER_IGB)) {
    case 2:
        return (md_born_atom){radius, offset, own->gb_screen, 0.8, 0, 2.909125};
    case 7:
        return (md_born_atom){radius, offset, neck_screen[e], 1.09511284, 1.90792938, 2.50798245};
    case 8:
        return (md_born_atom){radius, offset, fitted[0], fitted[1], fitted[2], fitted[3]};
    default:
        return (md_born_atom){radius, offset, own->gb_screen, 1, 0.8, 4.85};
    }
}

static md_surface_atom surface_atom(const amber_session *session, const md_graph *neighbours, size_t atom)
{
    const md_system *system = &session->job->system;
    const char *type = system->labels.at[atom].type;
    const int bonds = neighbours->first[atom + 1] - neighbours->first[atom];
    int heavy = 0;
    for (int32_t k = neighbours->first[atom]; k < neighbours->first[atom + 1]; k++)
        heavy += !system->atoms.at[neighbours->partner[k]].hydrogen;
    switch (element_of(session, atom)) {
    case HYDROGEN:
        return md_lcpo_atom(MD_LCPO_NONE, heavy);
    case CARBON:
        return md_lcpo_atom(bonds == 4 ? MD_LCPO_C_SP3 : MD_LCPO_C_SP2, heavy);
    case NITROGEN:
        return md_lcpo_atom(md_is_among("N3", type) ? MD_LCPO_N_SP3 : MD_LCPO_N_SP2, heavy);
    case OXYGEN:
        return md_lcpo_atom(md_is_among("O", type)    ? MD_LCPO_O_CARBONYL
                            : md_is_among("O2", type) ? MD_LCPO_O_CARBOXYLATE
                                                      : MD_LCPO_O_SP3,
                            heavy);
    case PHOSPHORUS:
        return md_lcpo_atom(MD_LCPO_P, heavy);
    case SULFUR:
        return md_lcpo_atom(MD_LCPO_S, md_is_among("SH", type) ? 1 : 2);
    default:
        return md_lcpo_atom(*type == 'Z' || *type == 'z' ? MD_LCPO_NONE
                            : md_is_among("MG", type)    ? MD_LCPO_MG
                            : md_is_among("F", type)     ? MD_LCPO_F
                                                         : MD_LCPO_OTHER,
                            heavy);
    }
}

static md_status set_surface(amber_session *session, md_error *err)
{
    md_system *system = &session->job->system;
    md_graph neighbours;
    session->job->protocol.interactions.surface.tension = session->mdin.value[AMBER_SURFACE_TENSION];
    MD_TRY(md_list_reserve(&system->surface, system->atoms.count, err));
    MD_TRY(md_neighbours_create(&neighbours, system, err));
    for (size_t a = 0; a < system->atoms.count; a++)
        system->surface.at[system->surface.count++] = surface_atom(session, &neighbours, a);
    md_graph_free(&neighbours);
    return MD_OK;
}

md_status amber_set_solvent(amber_session *session, md_error *err)
{
    const amber_mdin *mdin = &session->mdin;
    md_system *system = &session->job->system;
    const int64_t model = amber_integer(mdin, AMBER_IGB);
    MD_TRY(mdin->value[AMBER_GBSA] ? set_surface(session, err) : MD_OK);
    if (model == 0 || model == 6) /* both are vacuum */
        return MD_OK;
    session->job->protocol.interactions.solvent =
        (md_solvent){.form = model == 1 ? MD_SOLVENT_BORN_PLAIN : MD_SOLVENT_BORN_TANH,
                     .dielectric_ratio = mdin->value[AMBER_INTDIEL] / mdin->value[AMBER_EXTDIEL],
                     .kappa = 0.73 * sqrt(0.10806 * mdin->value[AMBER_SALTCON]),
                     .radius_cutoff = fmin(mdin->value[AMBER_RGBMAX], 1e5),
                     .neck_scale = model >= 7 ? mdin->value[AMBER_GBNECKSCALE] : 0};
    for (size_t i = 0; i < system->atoms.count; i++) {
        const md_born_atom atom = born_atom(session, i);
        if (!(atom.radius > fmax(atom.offset, 0)))
            return amber_fail(mdin, AMBER_IGB, err, "needs a radius for atom %zu (%s) in the RADII of %s",
                              i + 1, system->labels.at[i].name, session->path[AMBER_PRMTOP]);
        MD_TRY(md_list_push(&system->born, err, atom));
    }
    return MD_OK;
}
