/* force.c: the forces that the caller of a public simulation computes. */
#include "api/simulation.h"
#include "engine/host_force.h"

#include <inttypes.h>
#include <string.h>

static md_status choose(void *context, int64_t step, md_atom_choice *atoms, md_error *err)
{
    const api_force *own = context;
    (void)step;
    MD_TRY(md_list_reserve(atoms, own->given.count + 1, err));
    atoms->count = own->given.count;
    memcpy(atoms->at, own->atoms, atoms->count * sizeof *atoms->at);
    return MD_OK;
}

static md_status compute(void *context, const md_host_question *q, md_host_answer *answer, md_error *err)
{
    api_force *own = context;
    memset(own->force, 0, q->count * sizeof *own->force);
    anymd_force_call call = {q->step, q->count, q->position->at, q->cell.edge->at, .force = own->force->at};
    own->computing = true;
    const int result = own->given.function(own->given.context, &call);
    own->computing = false;
    if (result)
        return md_fail(err, MD_FAILED, "the function that adds forces returned %d at step %" PRId64, result,
                       q->step);
    answer->energy = call.energy;
    answer->has_levers = !own->given.own_virial;
    for (size_t i = 0; i < q->count; i++)
        md_host_push(answer, q->atom[i], own->force[i]);
    if (own->given.own_virial)
        memcpy(&answer->virial, call.virial, sizeof answer->virial);
    return MD_OK;
}

static md_status check_force(const anymd_force *force, size_t atoms, md_error *err)
{
    API_NEED(force->function, err);
    if (force->count > atoms)
        return md_fail(err, MD_BAD_INPUT, "a force asks for %zu atoms, of %zu", force->count, atoms);
    for (size_t i = 0; force->atoms && i < force->count; i++)
        if ((size_t)force->atoms[i] >= atoms)
            return md_fail(err, MD_BAD_INPUT, "a force asks for atom %d, which does not exist",
                           force->atoms[i]);
    return MD_OK;
}

static md_status set_force(anymd_simulation *simulation, const anymd_force *force, md_error *err)
{
    API_NEED(simulation, err);
    md_job *job = &simulation->job;
    api_force *own = &simulation->force;
    const size_t atoms = anymd_atom_count(simulation);
    MD_TRY(simulation->lost ? MD_OK : api_check_simulation(simulation, err));
    MD_TRY(force ? check_force(force, atoms, err) : MD_OK);
    const bool just_resumed =
        !own->atoms && job->checkpoints.resumed && job->course.simulated_time == 0 && !job->course.complete;
    int32_t *chosen = own->atoms = own->atoms ? own->atoms : calloc(atoms, sizeof *own->atoms);
    own->force = own->force ? own->force : calloc(atoms, sizeof *own->force);
    if (!chosen || !own->force)
        return md_out_of_memory(err);
    const md_host_force source = {"the function that adds forces", own,    MD_E_EXTERNAL,
                                  force && force->alongside,       choose, force ? compute : NULL};
    /* The old function may be asked once more, for the velocities that it leaves. */
    MD_TRY(md_simulation_set_host_force(job->simulation, &source, just_resumed || simulation->lost, err));
    own->given = force ? *force : (anymd_force){0};
    for (size_t i = 0; i < own->given.count; i++)
        chosen[i] = own->given.atoms ? own->given.atoms[i] : (int32_t)i;
    return MD_OK;
}

anymd_status anymd_set_force(anymd_simulation *simulation, const anymd_force *force)
{
    return api_result(set_force(simulation, force, api_error()));
}
