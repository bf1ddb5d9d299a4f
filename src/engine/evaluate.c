/* evaluate.c: runs launches that take steps or evaluate forces, and keeps track of what they leave valid. */
#include "engine/internal.h"

#include "model/units.h"

#include <math.h>
#include <string.h>

md_weights md_engine_kick_weights(const md_simulation *sim, int64_t ahead)
{
    const md_protocol *protocol = &sim->protocol;
    return md_cycle_weights((int)((sim->step + ahead - sim->cycle_origin) % protocol->mesh_interval),
                            protocol->pair_interval, protocol->mesh_interval);
}

/* Kernels sum all atoms, and each class but the first apart. */
void md_engine_bath_kinetic(const md_simulation *sim, const md_launch_sums *sums, bool on_step,
                            double kinetic[MD_MAX_BATHS])
{
    const double *words = sums->motion;
    double rest =
        on_step ? words[MD_W_KINETIC] : 0.5 * (words[MD_W_KINETIC_BEFORE] + words[MD_W_KINETIC_AFTER]);
    memset(kinetic, 0, sizeof(double[MD_MAX_BATHS]));
    for (int c = 1; c < sim->atoms.groups.class_count; c++) {
        const double own = words[MD_W_CLASS_KINETIC + 2 * c + !on_step];
        kinetic[md_engine_bath_of(sim, c)] += own, rest -= own;
    }
    kinetic[md_engine_bath_of(sim, 0)] += rest;
}

static void keep_class_motion(md_simulation *sim, const md_launch_sums *sums)
{
    for (int c = 0; c < MD_MAX_CLASSES; c++) {
        const double *words = &sums->coupling[MD_W_CLASSES + MD_CLASS_WORDS * c];
        sim->class_motion[c] = (md_class_motion){words[0], md_vec_of(words[1], words[2], words[3])};
    }
    md_validate(&sim->valid, MD_HAS_CLASS_MOTION);
}

static void keep_step_kinetic(md_simulation *sim, const md_launch_sums *sums)
{
    md_engine_bath_kinetic(sim, sums, true, sim->step_kinetic);
    for (int d = 0; d < 3; d++)
        sim->step_momentum.at[d] = MD_ACCELERATION * sums->motion[MD_W_MOMENTUM + d];
    md_validate(&sim->valid, MD_HAS_STEP_VELOCITIES);
}

static void note_steps(md_simulation *sim, const md_launch *launch, const md_launch_sums *sums)
{
    if (launch->phases & MD_PHASE(ADVANCE)) {
        sim->step += launch->rounds;
        sim->launch_kinetic =
            (md_kinetic_mean){sums->forces[MD_W_STEPS_KINETIC] / MD_STEPS_KINETIC_SCALE, launch->rounds};
        md_invalidate(&sim->valid, MD_CHANGED_STEP);
    }
    if (launch->phases & MD_PHASE(STAGGER)) {
        sim->staggered = true;
        md_invalidate(&sim->valid, MD_CHANGED_VELOCITIES);
    }
    if (launch->phases & MD_PHASE(KINETIC))
        keep_class_motion(sim, sums);
}

/* A sum on a finer scale is the better one, unless it lost a term that did not fit. Such a term is far larger
 * than all that the coarser scale rounds away. */
static void keep_finer(md_launch_sums *sums, const md_launch_sums *finer, double scale)
{
    for (int w = MD_W_VIRIAL; w < MD_FORCE_SUMS * MD_SUM_WORDS; w++)
        if (fabs(sums->forces[w] - finer->forces[w]) * scale < 0x1p32)
            sums->forces[w] = finer->forces[w];
}

bool md_engine_energies_change_forces(const md_simulation *sim)
{
    const md_pair_view *pairs = &sim->view.pairs;
    return sim->acting.phases & MD_PHASE(TERMS_PAIRS) || pairs->coulomb.fast_forces ||
           (pairs->coulomb.fast && (pairs->c4 || pairs->coulomb.frozen.degree));
}

/* If a sum does not fit, as with overlapping atoms, the last evaluation is repeated on a coarser scale. */
md_status md_engine_evaluate(md_simulation *sim, md_launch launch, md_launch_sums *sums, md_error *err)
{
    const md_weights kick =
        md_engine_kick_weights(sim, launch.phases & MD_PHASE(ADVANCE) ? launch.rounds : 0);
    md_invalidate(&sim->valid, MD_CHANGED_FORCES);
    if (launch.observe.trial_step || launch.phases & MD_PHASE(EXPORT))
        md_invalidate(&sim->valid, MD_CHANGED_OUTPUT);
    md_launch_sums finer;
    for (bool again = false;; again = true) {
        MD_TRY(md_engine_launch(sim, launch, sums, err));
        if (again)
            keep_finer(sums, &finer, launch.sum_scale);
        note_steps(sim, &launch, sums);
        if (sums->forces[MD_W_TOO_LARGE] == 0 && sums->motion[MD_W_TOO_LARGE] == 0)
            break;
        if (launch.sum_scale < 0x1p-80)
            return md_fail(err, MD_FAILED, "the energy at step %lld is not a number", (long long)sim->step);
        finer = *sums;
        launch.sum_scale *= 0x1p-16;
        launch.step += launch.phases & MD_PHASE(ADVANCE) ? launch.rounds : 0;
        launch.phases = (launch.phases & MD_PHASES(BIN, END) & ~MD_PHASE(STAGGER) & ~MD_PHASE(KINETIC)) |
                        MD_PHASE(REFRESH);
        launch.rounds = 1;
        launch.rebuild = false;
    }
    if (memcmp(&kick, &launch.last_weights, sizeof kick) != 0 ||
        (launch.measure && md_engine_energies_change_forces(sim)))
        return MD_OK;
    md_validate(&sim->valid, MD_HAS_FORCES);
    if (launch.observe.trial_step)
        keep_step_kinetic(sim, sums);
    return MD_OK;
}

md_status md_engine_ready(md_simulation *sim, md_error *err)
{
    const md_phases stagger = sim->staggered ? 0 : MD_PHASE(STAGGER);
    md_launch_sums sums;
    if (md_holds(sim->valid, MD_HAS_FORCES) && !stagger)
        return MD_OK;
    MD_TRY(md_engine_evaluate(
        sim, md_force_launch(sim, MD_PHASE(REFRESH) | stagger, md_engine_kick_weights(sim, 0)), &sums, err));
    if (!stagger || !(sim->acting.phases & MD_PHASE(TERMS_SUMMED)))
        return MD_OK;
    /* That stage needs the velocities that staggering has only now made. */
    return md_engine_evaluate(sim, md_force_launch(sim, MD_PHASE(REFRESH), md_engine_kick_weights(sim, 0)),
                              &sums, err);
}

md_status md_engine_class_motion(md_simulation *sim, md_error *err)
{
    md_launch_sums sums;
    if (md_holds(sim->valid, MD_HAS_CLASS_MOTION))
        return MD_OK;
    MD_TRY(md_engine_launch(sim, md_bare_launch(sim, MD_PHASE(KINETIC)), &sums, err));
    keep_class_motion(sim, &sums);
    return MD_OK;
}

double md_engine_led_kinetic(const md_simulation *sim, const md_lead *lead, int coupling_class)
{
    const md_rescaling *change = &lead->rescaling[coupling_class];
    const md_class_motion *motion = &sim->class_motion[coupling_class];
    const double mass = sim->atoms.groups.classes[coupling_class].free_mass;
    const double lost = md_vec_dot(md_vec_step(motion->momentum, -0.5 * mass, change->drift), change->drift);
    return change->scale * change->scale * (motion->kinetic - lost / MD_ACCELERATION);
}

md_status md_engine_step_kinetic(md_simulation *sim, md_error *err)
{
    md_launch_sums sums;
    if (md_holds(sim->valid, MD_HAS_STEP_VELOCITIES))
        return MD_OK;
    MD_TRY(md_engine_ready(sim, err));
    md_launch launch = md_bare_launch(sim, MD_PHASE(OBSERVE));
    launch.observe.trial_step = true;
    MD_TRY(md_engine_launch(sim, launch, &sums, err));
    keep_step_kinetic(sim, &sums);
    return MD_OK;
}
