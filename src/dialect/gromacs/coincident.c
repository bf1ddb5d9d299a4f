/* Charged virtual sites that lie on their one parent, and are not excluded from it. */
#include "dialect/gromacs/session.h"

#include "model/graph.h"

#include <math.h>

#define LEAST_DISTANCE                                                                                       \
    (10 * sqrt(3.82e-7)) /* A; GROMACS in single precision puts this in the place of less */

static bool only_charges_meet(const md_system *system, const md_site *site)
{
    const md_atom *own = &system->atoms.at[site->atom], *parent = &system->atoms.at[site->parent[0]];
    const md_lj lj = system->lj.at[(size_t)own->lj_type * system->lj_type_count + parent->lj_type];
    return site->parent[1] < 0 && own->charge * parent->charge != 0 && lj.c12 == 0 && lj.c6 == 0;
}

static md_status exclude_sites(gromacs_session *session, md_graph *exclusions, md_error *err)
{
    md_system *system = &session->job->system;
    size_t count = 0;
    for (size_t s = 0; s < system->sites.count; s++) {
        const md_site *site = &system->sites.at[s];
        if (!only_charges_meet(system, site))
            continue;
        if (!exclusions->first)
            MD_TRY(md_graph_create(exclusions, system->atoms.count, system->exclusions.at,
                                   system->exclusions.count, NULL, err));
        if (md_graph_joins(exclusions, site->atom, site->parent[0]))
            continue;
        MD_TRY(md_list_push(&system->exclusions, err, (md_atom_pair){{site->parent[0], site->atom}}));
        session->coincident_charges +=
            system->atoms.at[site->atom].charge * system->atoms.at[site->parent[0]].charge;
        count++;
    }
    if (count)
        md_job_warn(session->job,
                    "%zu charged virtual sites lie on their parents, and are not excluded from them. As in "
                    "GROMACS, each adds no force, and a constant without meaning to Coulomb (SR)",
                    count);
    return MD_OK;
}

md_status gromacs_exclude_coincident_sites(gromacs_session *session, md_error *err)
{
    md_graph exclusions = {0};
    const md_status status = exclude_sites(session, &exclusions, err);
    md_graph_free(&exclusions);
    return status;
}

md_status gromacs_measure(const gromacs_session *session, md_measurement *measurement, md_error *err)
{
    const double constant =
        session->job->protocol.interactions.coulomb_constant * session->coincident_charges / LEAST_DISTANCE;
    MD_TRY(md_simulation_measure(session->job->simulation, measurement, err));
    measurement->energy[MD_E_COULOMB] += constant, measurement->potential += constant;
    return MD_OK;
}
