/* The references of position restraints, and how they follow the box. */
#include "dialect/gromacs/session.h"

#include "format/gromacs/structure.h"

#include <unistd.h>

typedef struct {
    md_vec moment;
    double mass;
} centre;

/* Each momentum set has a centre, to which all atoms of its restrained molecules count. */
static void set_arms(gromacs_session *session, const md_state *given)
{
    md_system *system = &session->job->system;
    const md_atom *atom = system->atoms.at;
    centre centres[UINT8_MAX + 1] = {0};
    for (size_t m = 0; m < session->topology.restrained.count; m++) {
        const md_atom_range range = session->topology.restrained.at[m];
        for (size_t a = range.first; a < range.end && a < given->atoms; a++) {
            centre *own = &centres[atom[a].momentum_set];
            own->moment = md_vec_step(own->moment, atom[a].mass, given->position[a]);
            own->mass += atom[a].mass;
        }
    }
    for (size_t r = 0; r < system->position_restraints.count; r++) {
        md_position_restraint *restraint = &system->position_restraints.at[r];
        const centre *own = &centres[atom[restraint->atom].momentum_set];
        restraint->arm = md_vec_step(restraint->reference, own->mass > 0 ? -1 / own->mass : 0, own->moment);
    }
}

md_cell gromacs_replicated_cell(const md_job *job, md_cell cell)
{
    for (int d = 0; d < 3; d++)
        cell.edge[d] = md_vec_scale(job->options.replicate[d], cell.edge[d]);
    return cell;
}

static md_status take_references(gromacs_session *session, const md_state *given, const char *path,
                                 md_error *err)
{
    md_job *job = session->job;
    if (given->atoms != job->state.atoms)
        md_remark(&session->remarks, MD_REMARK_WARNING, md_error_set, &said,
                  "%s has %zu atoms and the topology %zu; they are matched from the first on", path,
                  given->atoms, job->state.atoms);
    for (size_t r = 0; r < job->system.position_restraints.count; r++) {
        md_position_restraint *restraint = &job->system.position_restraints.at[r];
        if ((size_t)restraint->atom >= given->atoms)
            return md_fail(err, MD_BAD_INPUT, "%s ends before atom %d, which is restrained", path,
                           restraint->atom + 1);
        restraint->reference = given->position[restraint->atom];
    }
    md_job_note(job, "%zu position restraints, with references from %s",
                job->system.position_restraints.count, path);
    session->reference_file_cell = gromacs_replicated_cell(job, given->cell);
    if (session->mdp.refcoord_scaling == MDP_REFERENCES_COM) {
        set_arms(session, given);
        job->protocol.reference_cell = gromacs_replicated_cell(job, job->state.cell);
    } else if (session->mdp.refcoord_scaling == MDP_REFERENCES_ALL) {
        if (!(md_cell_volume(&given->cell) > 0))
            return md_fail(err, MD_BAD_INPUT, "%s: refcoord-scaling needs a box that has a volume", path);
        job->protocol.reference_cell = session->reference_file_cell;
    }
    return MD_OK;
}

md_status gromacs_read_references(gromacs_session *session, md_error *err)
{
    const char *path = session->arguments.path[GROMACS_REFERENCE];
    md_gro file;
    if (!session->job->system.position_restraints.count)
        return MD_OK;
    if (access(path, F_OK) != 0)
        return md_fail(err, MD_BAD_INPUT,
                       "position restraints need their coordinates from -r, and there is no %s", path);
    const char *of_b = session->arguments.path[GROMACS_REFERENCE_B];
    session->topology.references_differ = of_b && !md_same_file(of_b, path);
    md_status status = md_structure_read(&file, path, err);
    if (status == MD_OK)
        status = take_references(session, &file.state, path, err);
    md_gro_free(&file);
    return status;
}

md_status gromacs_keep_references(gromacs_session *session, md_error *err)
{
    md_job *job = session->job;
    const size_t count = job->system.position_restraints.count,
                 size = sizeof *session->references + count * sizeof(md_vec);
    md_position_restraint *restraint = job->system.position_restraints.at;
    if (!count || session->mdp.refcoord_scaling != MDP_REFERENCES_COM ||
        !session->arguments.path[GROMACS_REFERENCE])
        return MD_OK;
    gromacs_references *kept = session->references = malloc(size);
    if (!kept)
        return md_out_of_memory(err);
    /* Release 0.1.0, which counted no parts, took the centre in the box of -r. */
    const bool older = md_job_saved(job, "job") && !md_job_saved(job, "gmx part");
    kept->cell = older ? session->reference_file_cell : job->protocol.reference_cell;
    for (size_t r = 0; r < count; r++)
        kept->arm[r] = restraint[r].arm;
    (void)md_job_take(job, "gmx references", kept, size);
    job->protocol.reference_cell = kept->cell;
    for (size_t r = 0; r < count; r++)
        restraint[r].arm = kept->arm[r];
    return md_job_keep(job, "gmx references", kept, size, err);
}
