/* PLUMED's step has two parts. It computes forces as often as it is asked. It then *updates* once, which adds
 * hills and prints. The update waits until the engine leaves the step, so that every trial at one step, and a
 * checkpoint between them, sees the same bias. */
#include "run/plumed.h"

#include "engine/host_force.h"
#include "format/plumed_input.h"
#include "format/text.h"
#include "model/sides.h"
#include "model/thermostat.h"
#include "model/units.h"
#include "run/dialect.h"
#include "run/identity.h"
#include "run/plumed_files.h"
#include "run/plumed_library.h"
#include "run/replica.h"

#include <inttypes.h>
#include <string.h>
#include <unistd.h>

#define LOG_FILE "PLUMED.OUT"
#define OWN_INPUT "PLUMED.IN"
#define SECTION "plumed"
#define COMMAND(name, value) MD_TRY(md_plumed_command(&run->plumed, name, value, err))

enum { STOP_INTERVAL = 20 }; /* steps */

/* The checkpoint's section begins so, and goes on with the files. */
typedef struct {
    int64_t updated, step; /* whether there has been an update, and the step of the last */
} history;

struct md_plumed_run {
    md_job *job;
    md_plumed_instance plumed;
    md_plumed_files files;
    md_plumed_input own; /* a replica's */
    MD_LIST(char) section;
    double timestep;
    bool may_stop, stopped;
    int stop_flag;

    history last;
    bool replays; /* the last update must be made again, and leave no trace */
    int64_t step;
    bool computed; /* at that step */

    /* For all atoms, though only the chosen ones are current. */
    md_vec *position, *force;
    double *mass, *charge;
    md_vec box[3];
    md_tensor virial; /* minus the sum of r (x) f */
};
typedef struct md_plumed_run md_plumed_run;

static md_status name_step(md_plumed_run *run, int64_t step, md_error *err)
{
    COMMAND("setStepLong", &(long){step - run->job->plumed.step_zero});
    return MD_OK;
}

static md_status prepare(md_plumed_run *run, int64_t step, md_error *err)
{
    int needs_energy = 0;
    MD_TRY(name_step(run, step, err));
    COMMAND("prepareDependencies", NULL);
    COMMAND("isEnergyNeeded", &needs_energy);
    if (needs_energy)
        return md_fail(err, MD_BAD_INPUT, "%s: PLUMED's variable ENERGY is not supported",
                       run->job->plumed.input);
    return MD_OK;
}

static md_status calculate(md_plumed_run *run, int64_t step, md_error *err)
{
    run->virial = (md_tensor){0};
    MD_TRY(name_step(run, step, err));
    COMMAND("setBox", run->box);
    COMMAND("setPositions", run->position);
    COMMAND("setMasses", run->mass);
    COMMAND("setCharges", run->charge);
    COMMAND("setForces", run->force);
    COMMAND("setVirial", &run->virial);
    COMMAND("shareData", NULL);
    COMMAND("performCalcNoUpdate", NULL);
    return MD_OK;
}

static md_status update(md_plumed_run *run, md_error *err)
{
    if (!run->computed || (run->last.updated && run->last.step == run->step))
        return MD_OK;
    run->last = (history){true, run->step};
    run->stop_flag = 0;
    COMMAND("setStopFlag", &run->stop_flag);
    COMMAND("update", NULL);
    run->stopped |= run->stop_flag != 0;
    return MD_OK;
}

/* PLUMED adds no hill at the first step that it sees, since other engines repeat that one when they resume.
 */
static md_status replay(md_plumed_run *run, md_error *err)
{
    run->replays = false;
    md_plumed_files_mark(&run->files);
    MD_TRY(prepare(run, run->last.step, err));
    MD_TRY(calculate(run, run->last.step, err));
    COMMAND("setStopFlag", &run->stop_flag);
    COMMAND("update", NULL);
    MD_TRY(md_plumed_files_cut_back(&run->files, err));
    return prepare(run, run->step, err);
}

static md_status list_atoms(md_plumed_run *run, md_atom_choice *atoms, md_error *err)
{
    int count = (int)run->job->system.atoms.count;
    const int *list = NULL;
    if (!run->replays) {
        MD_TRY(prepare(run, run->step, err));
        COMMAND("createFullList", &count);
        COMMAND("getFullList", (const void *)&list);
    }
    MD_TRY(md_list_reserve(atoms, (size_t)count + 1, err));
    for (atoms->count = 0; atoms->count < (size_t)count; atoms->count++)
        atoms->at[atoms->count] = list ? list[atoms->count] : (int32_t)atoms->count;
    return run->replays ? MD_OK : md_plumed_command(&run->plumed, "clearFullList", NULL, err);
}

/* Only what goes wrong at once is the input's fault. */
static md_status blame(const md_plumed_run *run, md_status status, md_error *err)
{
    if (status == MD_OK || !run->last.updated)
        return status;
    md_error_prefix(err, "at step %" PRId64 ", ", run->step - run->job->plumed.step_zero);
    return MD_FAILED;
}

static md_status choose(void *context, int64_t step, md_atom_choice *atoms, md_error *err)
{
    md_plumed_run *run = context;
    if (run->job->protocol.timestep != run->timestep)
        return md_fail(err, MD_BAD_INPUT, "the time step cannot change while PLUMED is on");
    MD_TRY(step == run->step ? MD_OK : blame(run, update(run, err), err));
    run->step = step, run->computed = false;
    return blame(run, list_atoms(run, atoms, err), err);
}

static md_status find_forces(md_plumed_run *run, const md_host_question *q, md_host_answer *answer,
                             md_error *err)
{
    /* PLUMED knows only cells that are periodic along all three edges. */
    for (int e = 0; e < 3; e++)
        run->box[e] = md_vec_scale(md_cell_periodic_edges(&q->cell) == 3, q->cell.edge[e]);
    const md_planes *walls = &run->job->protocol.interactions.planes;
    if (walls->form) /* the box ends at the upper one */
        run->box[2] = md_vec_scale(walls->height, run->box[2]);
    for (size_t i = 0; i < q->count; i++)
        run->position[q->atom[i]] = q->position[i];
    MD_TRY(run->replays ? replay(run, err) : MD_OK);
    for (size_t i = 0; i < q->count; i++)
        run->force[q->atom[i]] = md_vec_of(0, 0, 0);
    MD_TRY(calculate(run, q->step, err));
    COMMAND("getBias", &answer->energy);
    run->computed = true;
    md_vec net = {0};
    for (size_t i = 0; i < q->count; i++) {
        md_host_push(answer, q->atom[i], run->force[q->atom[i]]);
        net = md_vec_add(net, run->force[q->atom[i]]);
    }
    for (int w = 0; w < 9; w++)
        answer->virial.at[w / 3][w % 3] = -run->virial.at[w % 3][w / 3];
    md_tensor_add_outer(&answer->virial, -1, net, q->cell.origin); /* which a barostat leaves in place */
    return MD_OK;
}

static md_status compute(void *context, const md_host_question *q, md_host_answer *answer, md_error *err)
{
    return blame(context, find_forces(context, q, answer, err), err);
}

static md_status look_at_input(md_plumed_run *run, md_error *err)
{
    md_job *job = run->job;
    md_text text;
    const char *path = run->own.path ? run->own.path : job->plumed.input;
    MD_TRY(md_text_open(&text, path, err));
    bool reads_state = false;
    while (md_text_next(&text)) {
        *strchrnul(text.line, '#') = '\0';
        run->may_stop |= strcasestr(text.line, "COMMITTOR") != NULL;
        reads_state |= strcasestr(text.line, "_RFILE") != NULL;
    }
    md_text_close(&text);
    if (reads_state && md_job_saved(job, SECTION))
        md_job_warn(
            job, "%s has PLUMED resume from a grid or state file (_RFILE), which must be from step %" PRId64,
            job->plumed.input, job->checkpoints.read.state.step - job->plumed.step_zero);
    md_job_identify_hash(job, md_file_checksum(path));
    return MD_OK;
}

static md_status go_back(md_plumed_run *run, const md_section *saved, md_error *err)
{
    md_plumed_files then = {0};
    if (saved->size < sizeof run->last || (saved->size - sizeof run->last) % sizeof(md_plumed_file) ||
        !getcwd(then.folder, sizeof then.folder))
        return md_fail(err, MD_BAD_INPUT, "%s does not say how far PLUMED had come",
                       run->job->checkpoints.source);
    memcpy(&run->last, saved->data, sizeof run->last);
    run->replays = run->last.updated;
    const size_t count = (saved->size - sizeof run->last) / sizeof(md_plumed_file);
    MD_TRY(md_list_reserve(&then.files, count + 1, err));
    memcpy(then.files.at, (const char *)saved->data + sizeof run->last, count * sizeof *then.files.at);
    for (; then.files.count < count; then.files.count++)
        then.files.at[then.files.count].path[PATH_MAX - 1] = '\0';
    const md_status status = md_job_is_static(run->job) ? MD_OK : md_plumed_files_cut_back(&then, err);
    md_list_free(&then.files);
    return status;
}

/* Zero unless all heat baths have one temperature. */
static double bath_temperature(const md_protocol *protocol)
{
    double temperature = protocol->thermostat.kind ? md_bath_at(protocol, 0).temperature : 0;
    for (int b = 1; b < md_bath_count(protocol); b++)
        temperature = md_bath_at(protocol, b).temperature == temperature ? temperature : 0;
    return temperature;
}

static bool restarts(const md_job *job)
{
    return md_job_saved(job, SECTION) || (job->checkpoints.resumed && job->checkpoints.read.is_foreign);
}

static md_status describe_job(md_plumed_run *run, md_error *err)
{
    const md_job *job = run->job;
    const double heat = job->protocol.boltzmann * bath_temperature(&job->protocol);
    COMMAND("setRealPrecision", &(int){sizeof(double)});
    COMMAND("setMDEnergyUnits", &(double){MD_KJ_PER_KCAL});
    COMMAND("setMDLengthUnits", &(double){0.1});
    COMMAND("setMDTimeUnits", &(double){1});
    COMMAND("setPlumedDat", run->own.changed ? OWN_INPUT : job->plumed.input);
    if (heat > 0)
        COMMAND("setKbT", &heat);
    COMMAND("setRestart", &(int){restarts(job)});
    COMMAND("setNatoms", &(int){(int)job->system.atoms.count});
    COMMAND("setMDEngine", "anymd");
    COMMAND("setTimestep", &run->timestep);
    COMMAND("setLogFile", LOG_FILE);
    return MD_OK;
}

static md_status read_input(md_plumed_run *run, md_error *err)
{
    md_plumed_files before = {0};
    md_status status = md_plumed_files_look(&before, NULL, err);
    if (status == MD_OK && (status = md_plumed_command(&run->plumed, "init", NULL, err)) != MD_OK)
        md_error_prefix(err, "%s: ", run->job->plumed.input);
    if (status == MD_OK)
        status = md_plumed_files_look(&run->files, &before, err);
    md_list_free(&before.files);
    for (size_t f = 0; f < run->files.files.count; f++) {
        const char *path = run->files.files.at[f].path, *extension = strrchr(path, '.');
        if (extension && strcmp(extension, ".gz") == 0 && run->job->checkpoints.path)
            md_job_warn(run->job, "%s is compressed, so it will be damaged if this run is killed", path);
    }
    return status;
}

static md_status copy_atoms(md_plumed_run *run, md_error *err)
{
    const md_system *system = &run->job->system;
    const size_t count = system->atoms.count;
    if (!(run->position = calloc(2 * count, sizeof(md_vec))) ||
        !(run->mass = calloc(2 * count, sizeof(double))))
        return md_out_of_memory(err);
    run->force = run->position + count, run->charge = run->mass + count;
    const int32_t *carrier = run->job->plumed.carrier;
    for (int32_t a = 0; a < (int32_t)count; a++) {
        run->mass[a] = system->atoms.at[carrier ? carrier[a] : a].mass;
        run->charge[a] = md_given_charge(system, a);
    }
    return MD_OK;
}

static md_status adapt_input(md_plumed_run *run, md_error *err)
{
    const md_job *job = run->job;
    const md_replica *replica = job->replica;
    if (!replica->first_folder)
        return md_fail(err, MD_BAD_INPUT, "these jobs would share PLUMED's output files; use --multidir");
    const md_plumed_place place = {replica->ranks->rank, replica->ranks->count, replica->first_folder,
                                   job->options.exchange.interval};
    return md_plumed_input_read(&run->own, job->plumed.input, &place, err);
}

md_status md_plumed_prepare(md_job *job, md_error *err)
{
    const md_section *saved = md_job_saved(job, SECTION);
    if (!job->plumed.input && saved)
        md_job_warn(job, "the saved run used PLUMED, and this one goes on without it");
    if (!job->plumed.input)
        return MD_OK;
    if (job->protocol.interactions.boost.part[MD_BOOST_TOTAL].acts)
        return md_fail(err, MD_BAD_INPUT, "PLUMED is not supported under a boost of the total energy");
    md_plumed_run *run = job->plumed.run = calloc(1, sizeof *run);
    if (!run)
        return md_out_of_memory(err);
    run->job = job, run->timestep = job->protocol.timestep;
    MD_TRY(copy_atoms(run, err));
    MD_TRY(job->replica ? adapt_input(run, err) : MD_OK);
    MD_TRY(look_at_input(run, err));
    return md_plumed_open(&run->plumed, job->plumed.runtime, err);
}

/* The other walkers would take the hills of an earlier run for this one's. */
md_status md_plumed_clear_way(md_job *job, md_error *err)
{
    md_plumed_run *run = job->plumed.run;
    const md_section *saved = md_job_saved(job, SECTION);
    if (!run)
        return MD_OK;
    MD_TRY(saved ? go_back(run, saved, err) : MD_OK);
    for (size_t h = 0; h < run->own.hills.count && !restarts(job) && !run->own.restarts; h++)
        MD_TRY(md_plumed_back_up(run->own.hills.at[h], err));
    if (!run->own.changed)
        return MD_OK;
    md_output own;
    MD_TRY(md_output_open(&own, OWN_INPUT, MD_OUTPUT_REPLACE, err));
    md_output_write(&own, run->own.text.at, run->own.text.count);
    md_job_note(job, "This replica's form of %s is " OWN_INPUT "%s", job->plumed.input,
                run->own.hills.count ? "; each walker has a file of hills, and reads the others'" : "");
    return md_output_close(&own, err);
}

md_status md_plumed_start(md_job *job, md_error *err)
{
    md_plumed_run *run = job->plumed.run;
    if (!run)
        return MD_OK;
    MD_TRY(describe_job(run, err));
    MD_TRY(read_input(run, err));
    md_job_note(job, "PLUMED has read %s; its log is " LOG_FILE, job->plumed.input);
    const md_host_force source = {"PLUMED", run, MD_E_PLUGIN, true, choose, compute};
    return md_simulation_set_host_force(job->simulation, &source, true, err);
}

md_status md_plumed_save(md_job *job, md_error *err)
{
    md_plumed_run *run = job->plumed.run;
    if (!run)
        return MD_OK;
    md_plumed_files_mark(&run->files);
    const size_t bytes = run->files.files.count * sizeof(md_plumed_file);
    MD_TRY(md_list_reserve(&run->section, sizeof run->last + bytes, err));
    memcpy(run->section.at, &run->last, sizeof run->last);
    if (bytes)
        memcpy(run->section.at + sizeof run->last, run->files.files.at, bytes);
    COMMAND("doCheckPoint", &(int){1}); /* its next update writes its grids and states */
    return md_job_keep(job, SECTION, run->section.at, sizeof run->last + bytes, err);
}

md_status md_plumed_finish(md_job *job, md_error *err)
{
    md_plumed_run *run = job->plumed.run;
    if (!run || job->plumed.skips_last_step)
        return MD_OK;
    COMMAND("doCheckPoint", &(int){1});
    return blame(run, update(run, err), err);
}

md_status md_plumed_close_step(md_job *job, md_error *err)
{
    md_plumed_run *run = job->plumed.run;
    const md_stage *stage = &job->course.stage;
    if (!run || run->step == stage->first_step + stage->steps)
        return md_plumed_finish(job, err);
    return blame(run, update(run, err), err);
}

void md_plumed_free(md_job *job)
{
    md_plumed_run *run = job->plumed.run;
    if (!run)
        return;
    md_plumed_close(&run->plumed);
    md_list_free(&run->files.files);
    md_list_free(&run->section);
    md_plumed_input_free(&run->own);
    free(run->position);
    free(run->mass);
    free(run);
    job->plumed.run = NULL;
}

bool md_plumed_wants_stop(const md_job *job)
{
    return job->plumed.run && job->plumed.run->stopped;
}

static md_status only_pause(void *context, md_simulation *simulation, int64_t step, md_error *err)
{
    (void)context, (void)simulation, (void)step, (void)err;
    return MD_OK;
}

md_observer md_plumed_observer(const md_job *job)
{
    return (md_observer){job->plumed.run && job->plumed.run->may_stop ? STOP_INTERVAL : 0,
                         .call = only_pause};
}
