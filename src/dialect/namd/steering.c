/* NAMD's steered and targeted dynamics, as biases on variables; and their lines in the log. */
#include "dialect/namd/session.h"

#include <inttypes.h>
#include <math.h>

#define PICONEWTONS 69.479 /* in one kcal/mol/A, as NAMD rounds it */

static md_status read_marked(namd_session *session, namd_key file, namd_key owner, md_pdb *pdb, md_error *err)
{
    const namd_config *config = &session->config;
    MD_TRY(namd_need(config, file, owner, err));
    MD_TRY(namd_locate(md_read_pdb(pdb, namd_text(config, file), &session->job->system, err),
                       config->value[file].where, err));
    bool any = false;
    for (size_t i = 0; i < pdb->count; i++) {
        const md_pdb_atom *atom = &pdb->at[i];
        any |= atom->column[MD_PDB_OCCUPANCY] != 0;
        if (isnan(atom->column[MD_PDB_OCCUPANCY]) ||
            (owner == NAMD_TMD && !(fabs(atom->column[MD_PDB_BETA]) < 1e9)))
            return namd_fail(config, file, err, "has an occupancy or beta that is not a number, at line %u",
                             atom->line);
        if (owner == NAMD_TMD && atom->alternate > ' ' && atom->alternate != '0')
            return namd_fail(config, file, err,
                             "marks atoms for the fit by their altloc, at line %u, which is not supported",
                             atom->line);
    }
    return any ? MD_OK : namd_fail(config, file, err, "has no atom whose occupancy is not zero");
}

/* The marked atoms, or those of one domain, with the file's positions as references. */
static md_status add_selection(md_system *system, const md_pdb *pdb, const int32_t *domain, md_fit fit,
                               md_error *err)
{
    md_selection selection = {.first = system->members.count, .fit = fit};
    for (size_t i = 0; i < pdb->count; i++) {
        if (pdb->at[i].column[MD_PDB_OCCUPANCY] == 0 ||
            (domain && (int32_t)pdb->at[i].column[MD_PDB_BETA] != *domain))
            continue;
        selection.count++;
        MD_TRY(md_list_push(
            &system->members, err,
            (md_member){(int32_t)i, .weight = system->atoms.at[i].mass, md_pdb_position(&pdb->at[i])}));
    }
    return md_list_push(&system->selections, err, selection);
}

static md_status add_biased(md_system *system, md_variable variable, md_bias bias, md_error *err)
{
    bias.dimensions = 1, bias.variable[0] = (int32_t)system->variables.count, bias.energy = MD_E_EXTERNAL;
    MD_TRY(md_list_push(&system->variables, err, variable));
    return md_list_push(&system->biases, err, bias);
}

static md_status read_smd(namd_session *session, md_pdb *pdb, md_error *err)
{
    const namd_config *config = &session->config;
    md_system *system = &session->job->system;
    for (namd_key key = NAMD_SMD_K; key <= NAMD_SMD_DIRECTION; key++)
        MD_TRY(key == NAMD_SMD_K2 ? MD_OK : namd_need(config, key, NAMD_SMD, err));
    const md_vec direction = config->value[NAMD_SMD_DIRECTION].vector;
    if (!isnormal(md_vec_length(direction)))
        return namd_fail(config, NAMD_SMD_DIRECTION, err, "has no direction");
    MD_TRY(read_marked(session, NAMD_SMD_FILE, NAMD_SMD, pdb, err));
    const int32_t group = (int32_t)system->selections.count;
    const size_t first = system->members.count;
    MD_TRY(add_selection(system, pdb, NULL, (md_fit){0}, err));
    md_vec sum = {0};
    double mass = 0;
    for (const md_member *m = system->members.at + first; m < system->members.at + system->members.count; m++)
        sum = md_vec_step(sum, m->weight, m->reference), mass += m->weight;
    MD_TRY(md_list_push(&system->selections, err, (md_selection){.point = md_vec_scale(1 / mass, sum)}));
    for (int across = 0; across < 2; across++) {
        const double k = 0.5 * namd_real(config, across ? NAMD_SMD_K2 : NAMD_SMD_K);
        MD_TRY(add_biased(system,
                          (md_variable){across ? MD_VARIABLE_LATERAL : MD_VARIABLE_PROJECTION,
                                        2,
                                        {group + 1, group},
                                        .axis = md_vec_scale(1 / md_vec_length(direction), direction)},
                          (md_bias){MD_BIAS_WELL, .k = {{k, k}, {k, k}},
                                    .place = {{-INFINITY, 0, 0, INFINITY}, {-INFINITY, 0, 0, INFINITY}},
                                    .time.drift = across ? 0 : namd_real(config, NAMD_SMD_VELOCITY)},
                          err));
    }
    return MD_OK;
}

static int ascending(const void *a, const void *b)
{
    return (*(const int32_t *)a > *(const int32_t *)b) - (*(const int32_t *)a < *(const int32_t *)b);
}

static md_status list_domains(namd_session *session, const md_pdb *pdb, md_error *err)
{
    enum { MOST_DOMAINS = 1000 };
    namd_steering *steering = &session->steering;
    for (size_t i = 0; i < pdb->count; i++)
        if (pdb->at[i].column[MD_PDB_OCCUPANCY] != 0)
            MD_TRY(md_list_push(&steering->domains, err, (int32_t)pdb->at[i].column[MD_PDB_BETA]));
    int32_t *domain = steering->domains.at;
    size_t count = 0;
    qsort(domain, steering->domains.count, sizeof *domain, ascending);
    for (size_t i = 0; i < steering->domains.count; i++)
        if (!count || domain[i] != domain[count - 1])
            domain[count++] = domain[i];
    steering->domains.count = count;
    return count <= MOST_DOMAINS
               ? MD_OK
               : namd_fail(&session->config, NAMD_TMD_FILE, err, "has more than %d domains", MOST_DOMAINS);
}

static md_status read_tmd(namd_session *session, md_pdb *pdb, md_error *err)
{
    const namd_config *config = &session->config;
    md_system *system = &session->job->system;
    MD_TRY(namd_need(config, NAMD_TMD_K, NAMD_TMD, err));
    MD_TRY(namd_need(config, NAMD_TMD_LAST_STEP, NAMD_TMD, err));
    const int64_t first = namd_integer(config, NAMD_TMD_FIRST_STEP),
                  last = namd_integer(config, NAMD_TMD_LAST_STEP);
    const double k = 0.5 * namd_real(config, NAMD_TMD_K), start = namd_real(config, NAMD_TMD_FIRST_RMSD);
    if (last <= first)
        return namd_fail(config, NAMD_TMD_LAST_STEP, err, "must come after TMDFirstStep");
    MD_TRY(read_marked(session, NAMD_TMD_FILE, NAMD_TMD, pdb, err));
    MD_TRY(list_domains(session, pdb, err));
    for (size_t d = 0; d < session->steering.domains.count; d++) {
        const int32_t group = (int32_t)system->selections.count;
        MD_TRY(add_selection(system, pdb, &session->steering.domains.at[d],
                             (md_fit){group, .shifts = true, .turns = true}, err));
        MD_TRY(add_biased(system, (md_variable){MD_VARIABLE_DEVIATION, 1, .operand = {group}},
                          (md_bias){MD_BIAS_RATCHET, .k = {{k}, {k}},
                                    .place = {{start}, {namd_real(config, NAMD_TMD_LAST_RMSD)}},
                                    .time = {first, last - first, .from_value = start < 0, .bounded = true,
                                             .acts = {first, last - 1}}},
                          err));
    }
    return MD_OK;
}

md_status namd_read_steering(namd_session *session, md_pdb *scratch, md_error *err)
{
    const md_system *system = &session->job->system;
    namd_steering *steering = &session->steering;
    MD_TRY(namd_on(&session->config, NAMD_SMD) ? read_smd(session, scratch, err) : MD_OK);
    steering->first_tmd = system->biases.count;
    MD_TRY(namd_on(&session->config, NAMD_TMD) ? read_tmd(session, scratch, err) : MD_OK);
    steering->biases = system->biases.count;
    return MD_OK;
}

void namd_wind_steering(namd_session *session, bool repeats)
{
    if (session->has_run)
        session->steering.lead += repeats + session->step - namd_integer(&session->config, NAMD_FIRST_STEP);
}

md_status namd_begin_steering(namd_session *session, md_error *err)
{
    md_job *job = session->job;
    const namd_steering *steering = &session->steering;
    if (!steering->biases)
        return MD_OK;
    MD_TRY(md_job_fetch_ledger(job, true, err));
    if (job->ledger.bias[0].lead == (double)steering->lead)
        return MD_OK;
    for (size_t b = 0; b < steering->biases; b++)
        job->ledger.bias[b].lead = (double)steering->lead;
    return md_simulation_write_ledger(job->simulation, &job->ledger, err);
}

static md_status print_smd(void *context, md_simulation *simulation, int64_t step, md_error *err)
{
    namd_session *session = context;
    md_job *job = session->job;
    const int64_t clock = step + session->steering.lead;
    (void)simulation;
    if (!md_is_due(clock, namd_integer(&session->config, NAMD_SMD_INTERVAL)))
        return MD_OK;
    MD_TRY(md_job_fetch_ledger(job, false, err));
    md_vec force = {0};
    for (size_t v = 0; v < session->steering.first_tmd; v++)
        force = md_vec_step(force, PICONEWTONS * job->ledger.variable[v].force[0],
                            job->ledger.variable[v].gradient[0]);
    const md_vec at = job->ledger.selection[0].centre;
    if (!session->steering.has_title)
        fprintf(md_job_log(job), "SMDTITLE: TS   CURRENT_POSITION         FORCE\n");
    session->steering.has_title = true;
    fprintf(md_job_log(job), "SMD  %" PRId64 " %g %g %g %g %g %g\n", clock, at.x, at.y, at.z, force.x,
            force.y, force.z);
    return MD_OK;
}

static md_status print_tmd(void *context, md_simulation *simulation, int64_t step, md_error *err)
{
    namd_session *session = context;
    md_job *job = session->job;
    const namd_steering *steering = &session->steering;
    const md_bias *bias = &job->system.biases.at[steering->first_tmd];
    const int64_t clock = step + steering->lead;
    (void)simulation;
    if (!md_is_due(clock, namd_integer(&session->config, NAMD_TMD_INTERVAL)) || clock < bias->time.acts[0] ||
        clock > bias->time.acts[1])
        return MD_OK;
    MD_TRY(md_job_fetch_ledger(job, false, err));
    for (size_t d = 0; d < steering->domains.count; d++)
        fprintf(md_job_log(job), "TMD  %" PRId64 " Domain: %d %g %g\n", clock, steering->domains.at[d],
                job->ledger.bias[steering->first_tmd + d].place[0],
                job->ledger.variable[bias[d].variable[0]].value[0]);
    return MD_OK;
}

int namd_steering_observers(namd_session *session, md_observer *observers)
{
    const namd_config *config = &session->config;
    int count = 0;
    for (int targeted = 0; targeted < 2; targeted++)
        if (namd_on(config, targeted ? NAMD_TMD : NAMD_SMD))
            observers[count++] =
                (md_observer){namd_integer(config, targeted ? NAMD_TMD_INTERVAL : NAMD_SMD_INTERVAL),
                              -session->steering.lead, .at_start = true,
                              .call = targeted ? print_tmd : print_smd, .context = session};
    return count;
}
