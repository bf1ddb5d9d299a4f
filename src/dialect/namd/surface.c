/* NAMD's SASA, and the constants that it gives atoms by their types. */
#include "dialect/namd/session.h"

#include "model/connectivity.h"
#include "model/lcpo.h"

#include <ctype.h>
#include <string.h>

static bool is_heavy(const md_atom *atom)
{
    return atom->mass > 2 && !atom->hydrogen;
}

/* A type that is not listed takes its element's first row, which no number of bonds has. */
static md_surface_atom of_charmm_type(const char *type, int bonds)
{
    switch (*type) {
    case 'H':
        return md_lcpo_atom(MD_LCPO_NONE, bonds);
    case 'C':
        if (type[1] == 'T' || md_is_among("CP1 CP2 CP3 CS", type))
            return md_lcpo_atom(MD_LCPO_C_SP3, bonds);
        return md_lcpo_atom(MD_LCPO_C_SP2,
                            md_is_among("C CA CC CD CN CY C3 CE1 CE2 CST CAP COA CPT CPH1 CPH2", type) ? bonds
                                                                                                       : -1);
    case 'N':
        if (md_is_among("NH3 NP", type))
            return md_lcpo_atom(MD_LCPO_N_SP3, bonds);
        return md_lcpo_atom(MD_LCPO_N_SP2,
                            md_is_among("N NY NC NC2 NH1 NH2 NR1 NR2 NR3 NPH", type) ? bonds : -1);
    case 'O':
        if (md_is_among("O OB OST OCA OM", type))
            return md_lcpo_atom(MD_LCPO_O_CARBONYL, bonds);
        return md_lcpo_atom(MD_LCPO_O_SP3, md_is_among("OH1 OS OC OT", type) ? bonds : -1);
    default:
        return md_lcpo_atom(*type == 'S' ? MD_LCPO_S : *type == 'P' ? MD_LCPO_P : MD_LCPO_OTHER, bonds);
    }
}

/* Only the first letter counts in either case. */
static md_surface_atom of_amber_type(const char *type, int bonds)
{
    static const struct {
        const char *type;
        md_lcpo_kind kind;
    } named[] = {{"CT", MD_LCPO_C_SP3},
                 {"N3", MD_LCPO_N_SP3},
                 {"O", MD_LCPO_O_CARBONYL},
                 {"O2", MD_LCPO_O_CARBOXYLATE},
                 {"MG", MD_LCPO_MG}};
    for (size_t n = 0; n < sizeof named / sizeof *named; n++)
        if (strcmp(type, named[n].type) == 0)
            return md_lcpo_atom(named[n].kind, bonds);
    const int letter = toupper((unsigned char)*type);
    if (letter == 'S')
        return md_lcpo_atom(MD_LCPO_S, strcmp(type, "SH") == 0 ? 1 : 2);
    return md_lcpo_atom(letter == 'H' || *type == 'Z' ? MD_LCPO_NONE
                        : letter == 'C'               ? MD_LCPO_C_SP2
                        : letter == 'N'               ? MD_LCPO_N_SP2
                        : letter == 'O'               ? MD_LCPO_O_SP3
                        : letter == 'P'               ? MD_LCPO_P
                                                      : MD_LCPO_OTHER,
                        bonds);
}

md_status namd_set_surface(namd_session *session, md_error *err)
{
    md_job *job = session->job;
    md_system *system = &job->system;
    const namd_config *config = &session->config;
    if (!namd_on(config, NAMD_SURFACE))
        return MD_OK;
    if (md_cell_periodic_edges(&job->state.cell) || namd_on(config, NAMD_PAIR_ON))
        return namd_fail(config, NAMD_SURFACE, err, "cannot be used with a periodic cell or pairInteraction");
    job->protocol.interactions.surface =
        (md_surface){namd_real(config, NAMD_SURFACE_TENSION), .lone_atoms_count = true};
    MD_TRY(md_list_reserve(&system->surface, system->atoms.count, err));
    md_graph neighbours;
    MD_TRY(md_neighbours_create(&neighbours, system, err));
    for (size_t a = 0; a < system->atoms.count; a++) {
        int bonds = 0;
        for (int32_t k = neighbours.first[a]; k < neighbours.first[a + 1]; k++)
            bonds += is_heavy(&system->atoms.at[neighbours.partner[k]]);
        system->surface.at[system->surface.count++] =
            !is_heavy(&system->atoms.at[a]) ? md_lcpo_atom(MD_LCPO_NONE, 0)
                                            : (namd_on(config, NAMD_AMBER) ? of_amber_type : of_charmm_type)(
                                                  system->labels.at[a].type, bonds);
    }
    md_graph_free(&neighbours);
    md_job_note(job, "SASA: surface tension %g kcal/mol/A^2", job->protocol.interactions.surface.tension);
    return MD_OK;
}
