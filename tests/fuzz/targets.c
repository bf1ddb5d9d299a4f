#include "fuzz/targets.h"

#include "bench/bench.h"
#include "cli/batch_list.h"
#include "cli/options.h"
#include "dialect/amber/mask.h"
#include "dialect/namd/session.h"
#include "dialect/namd/unused_keywords.h"
#include "format/amber/amber_netcdf.h"
#include "format/amber/prmtop.h"
#include "format/gromacs/edr.h"
#include "format/gromacs/gro.h"
#include "format/gromacs/trr_reader.h"
#include "format/gromacs/xdr.h"
#include "format/namd/namd_binary.h"
#include "plot/plot.h"
#include "run/driver.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MOST_WORDS = 32 };

static FILE *quiet;
static bool saving; /* the seed of checkpoints */
static md_system amber_system;
static md_state amber_state;

char *fuzz_load(const char *path, size_t *size)
{
    struct stat about;
    const int file = open(path, O_RDONLY);
    char *bytes = file >= 0 && fstat(file, &about) == 0 ? calloc((size_t)about.st_size + 1, 1) : NULL;
    if (!bytes || read(file, bytes, *size = (size_t)about.st_size) != about.st_size || close(file) != 0)
        abort();
    return bytes;
}

static void save(const char *path, const void *bytes, size_t size)
{
    const int file = open(path, O_WRONLY | O_CREAT | O_TRUNC, 0600);
    if (file < 0 || write(file, bytes, size) != (ssize_t)size || close(file) != 0)
        abort();
}

/* The linker puts this around md_job_start. The job ends once it has its simulation, and that has no
 * mesh, since planning one takes long. */
md_status start(md_job *job, md_error *err) __asm__("__real_md_job_start");
md_status start_without_mesh(md_job *job, md_error *err) __asm__("__wrap_md_job_start");
md_status start_without_mesh(md_job *job, md_error *err)
{
    if (job->protocol.interactions.coulomb_form == MD_COULOMB_EWALD)
        job->protocol.interactions.coulomb_form = MD_COULOMB_CUT;
    job->options.verify = job->start.velocities_on_step = false;
    const md_status status = start(job, err);
    job->options.verify = true;
    MD_TRY(status);
    if (!saving)
        return md_job_catch_up(job, err);
    MD_TRY(md_simulation_measure(job->simulation, &(md_measurement){0}, err));
    job->checkpoints.path = strdup("saved.cpt");
    job->checkpoints.previous = strdup("older.cpt");
    return md_checkpoints_write(job, err);
}

static int split(char *line, char *words[MOST_WORDS])
{
    int count = 0;
    while (count < MOST_WORDS && (words[count] = strtok_r(line, " \n", &line)))
        count++;
    return count;
}

/* As a verification, a job writes no file. */
static md_status execute(const md_dialect *dialect, int count, char **words, md_error *err)
{
    md_job job = {.dialect = dialect,
                  .log = quiet,
                  .options = {.engine.device = {.choice = MD_DEVICE_HOST, .threads = 1},
                              .verify = true,
                              .has_seed = true,
                              .replicate = {1, 1, 1}}};
    return md_job_execute(&job, count, words, err);
}

static md_status amber(char *line, md_error *err)
{
    char *words[MOST_WORDS];
    return execute(&md_amber_dialect, split(line, words), words, err);
}

static md_status gromacs(char *line, md_error *err)
{
    char *words[MOST_WORDS];
    return execute(&md_gromacs_dialect, split(line, words), words, err);
}

static md_status mdrun(char *line, md_error *err)
{
    char *words[MOST_WORDS];
    return execute(&md_mdrun_dialect, split(line, words), words, err);
}

/* Gives each section of the checkpoint the checksum that its changed data need. */
static md_status resume(char *line, md_error *err)
{
    enum { START = 24, NAME = 16, HEADER = 32, PLAIN_SECTIONS = 7 };
    size_t size;
    unsigned char *bytes = (unsigned char *)fuzz_load("saved.cpt", &size);
    for (uint64_t at = START, length, n = 0; at + HEADER <= size; at += HEADER + length, n++) {
        uint64_t sum = 0xcbf29ce484222325U;
        memcpy(&length, bytes + at + NAME, sizeof length);
        if (length > size - at - HEADER)
            break;
        for (size_t i = n >= PLAIN_SECTIONS && memcmp(bytes + at, "end", 4) != 0 ? 0 : HEADER;
             i < HEADER + length; i++)
            sum = i < NAME || i >= HEADER ? (sum ^ bytes[at + i]) * 0x100000001b3U : sum;
        memcpy(bytes + at + NAME + sizeof length, &sum, sizeof sum);
    }
    save("saved.cpt", bytes, size);
    free(bytes);
    return gromacs(line, err);
}

static md_status set_keywords(namd_session *session, char *lines, md_error *err)
{
    for (char *value; (value = strtok_r(lines, ";\n", &lines));) {
        const char *name = strsep(&value, " ");
        const namd_key key = namd_find_key(name);
        if (key != NAMD_KEY_COUNT)
            MD_TRY(namd_config_set(&session->config, key, value ? value : "", "keywords", err));
        else if (namd_is_unused(name))
            MD_TRY(namd_config_set_other(&session->config, name, value ? value : "", "keywords", err));
        else
            namd_offer_keywords(&(md_spelling){.typed = name});
    }
    return namd_build_system(session, err);
}

/* Keywords go straight to the session. Tcl never sees these inputs, since it would run their commands. */
static md_status read_without_tcl(md_job *job, int count, char **lines, md_error *err)
{
    (void)count;
    namd_session *session = job->session;
    session->job = job;
    namd_config_init(&session->config, "keywords");
    return set_keywords(session, *lines, err);
}

static md_status namd(char *lines, md_error *err)
{
    md_dialect dialect = md_namd_dialect;
    dialect.read = read_without_tcl;
    return execute(&dialect, 1, &lines, err);
}

static md_status mask(char *text, md_error *err)
{
    bool *selected = calloc(amber_state.atoms, sizeof *selected);
    const md_status status =
        selected ? amber_select(md_word_of(text), &amber_system, amber_state.position, selected, err)
                 : md_out_of_memory(err);
    free(selected);
    return status;
}

static md_status options(char *line, md_error *err)
{
    char *words[MOST_WORDS];
    md_job_options taken = {0};
    const md_status status = md_take_options(&taken, &(int){split(line, words)}, words, err);
    md_free_options(&taken);
    return status;
}

static md_status batch(char *line, md_error *err)
{
    char *words[MOST_WORDS];
    md_batch_list list;
    const md_status status =
        md_batch_list_read(&list, &(md_job){.dialect = &md_amber_dialect}, split(line, words), words, err);
    for (int job = 0; status == MD_OK && job < (int)list.lines.count; job++)
        free((void *)md_batch_arguments(&list, job, &(int){0}));
    md_batch_list_free(&list);
    return status;
}

static md_status plot(char *log, md_error *err)
{
    return md_plot(&(md_plot_request){.logs = &log, .log_count = 1, .page = FUZZ_PAGE}, quiet, err);
}

static md_status bench(char *results, md_error *err)
{
    return md_bench(&(md_bench_request){.inputs = &results, .input_count = 1, .page = FUZZ_PAGE}, quiet, err);
}

static const struct {
    const char *path;
    const md_trajectory_format *format;
} trajectories[] = {{"frames.xtc", &md_xtc_format},   {"frames.trr", &md_trr_format},
                    {"frames.gro", &md_gro_format},   {"frames.nc", &md_netcdf_format},
                    {"frames.crd", &md_mdcrd_format}, {"frames.dcd", &md_dcd_format}};
enum { FRAME_ATOMS = 12 };

static md_status frames(char *path, md_error *err)
{
    size_t t = 0;
    while (strcmp(path, trajectories[t].path) != 0)
        t++;
    md_trajectory trajectory;
    md_stored_frame frame = {0};
    md_status status = md_trajectory_open(&trajectory, trajectories[t].format, path, FRAME_ATOMS, err);
    while (status == MD_OK && (status = md_trajectory_fetch(&trajectory, &frame, err)) == MD_OK &&
           !trajectory.ended)
        status = md_trajectory_decode(&trajectory, &frame, err);
    md_stored_frame_free(&frame);
    md_trajectory_close(&trajectory);
    md_vec position[FRAME_ATOMS], velocity[FRAME_ATOMS];
    md_state start = {.atoms = FRAME_ATOMS, .position = position, .velocity = velocity};
    if (trajectories[t].format == &md_trr_format)
        (void)md_trr_read_start(&(md_trr_start){-1, true}, &start, path, &(md_error){0});
    return status;
}

#define NAMD "exclude scaled1-4;cutoff 8;switchdist 6;temperature 9;rigidBonds all;"
#define FULL NAMD "structure psf;paraTypeCharmm on;parameters charmm;coordinates pdb;waterModel tip4;"
#define POLAR                                                                                                \
    NAMD "structure drude.psf;paraTypeCharmm on;parameters drude.prm;coordinates drude.pdb;drude on;"        \
         "drudeTemp 1;langevin on;langevinTemp 9;langevinDamping 1"
#define CHAIN NAMD "structure chain.psf;parameters xplor;coordinates chain.pdb;"
#define WRAPPED CHAIN "extendedSystem xsc;binCoordinates coor;colvars on;colvarsConfig colvars;"
#define ATOMS "-p atoms.prmtop "
#define GRO "-c conf.gro -r conf.gro -maxwarn 1 "
#define SPECIAL GRO "-f special.mdp -p special.top -tableb table_b0.xvg"

static const struct {
    const char *name;
    md_status (*read)(char *job, md_error *err);
    const char *job; /* NULL where the input itself is the job */
} targets[] = {
    {"psf", namd, FULL},
    {"charmm", namd, FULL},
    {"drude.psf", namd, POLAR},
    {"drude.prm", namd, POLAR},
    {"xplor", namd, CHAIN},
    {"pdb", namd, FULL "fixedAtoms on;constraints on;conskcol B"},
    {"xsc", namd, WRAPPED "PME on;PMEGridSpacing 1"},
    {"coor", namd, WRAPPED},
    {"map.dx", namd,
     CHAIN "mgridForce on;mgridForcePotFile g map.dx;mgridForceFile g chain.pdb;mgridForceCol g B"},
    {"extra-bonds", namd, CHAIN "extraBonds on;extraBondsFile extra-bonds"},
    {"colvars", namd, WRAPPED},
    {"colvars-state", namd, CHAIN "colvars on;colvarsConfig colvars;colvarsInput colvars-state"},
    {"shape.xyz", namd, CHAIN "colvars on;colvarsConfig shape.colvars"},
    {"gamd", namd, CHAIN "accelMD on;accelMDdual on;accelMDG on;accelMDGRestart on;accelMDGRestartFile gamd"},
    {"keywords", namd, NULL},
    {"prmtop", amber, "-i plain.mdin -p prmtop -c rst7 -ref rst7"},
    {"rst7", amber, ATOMS "-i plain.mdin -c rst7 -ref rst7"},
    {"ncrst", amber, ATOMS "-i plain.mdin -c ncrst -ref rst7"},
    {"mdin", amber, ATOMS "-i mdin -c rst7 -ref rst7"},
    {"nmr", amber, ATOMS "-i nmr.mdin -c rst7"},
    {"gamd-restart.dat", amber, ATOMS "-i gamd.mdin -c rst7"},
    {"mask", mask, NULL},
    {"groupfile", batch, "-ng 2 -groupfile groupfile"},
    {"full.top", gromacs, GRO "-f plain.mdp -p full.top"},
    {"changes.top", gromacs, GRO "-f changes.mdp -p changes.top"},
    {"changes.mdp", gromacs, GRO "-f changes.mdp -p changes.top"},
    {"edissoc.dat", gromacs, GRO "-f morse.mdp -p atoms.top -I ."},
    {"special.top", gromacs, SPECIAL},
    {"table_b0.xvg", gromacs, SPECIAL},
    {"conf.gro", gromacs, GRO "-f plain.mdp -p atoms.top"},
    {"conf.pdb", gromacs, "-c conf.pdb -r conf.pdb -maxwarn 1 -f plain.mdp -p atoms.top"},
    {"conf.g96", gromacs, "-c conf.g96 -r conf.g96 -maxwarn 1 -f plain.mdp -p atoms.top"},
    {"run.mdp", gromacs, GRO "-f run.mdp -p atoms.top"},
    {"pull.mdp", gromacs, GRO "-f pull.mdp -p atoms.top -n index.ndx"},
    {"index.ndx", gromacs, GRO "-f groups.mdp -p atoms.top -n index.ndx"},
    {"residuetypes.dat", gromacs, GRO "-f groups.mdp -p atoms.top -n index.ndx -I ."},
    {"saved.cpt", resume, GRO "-f plain.mdp -p full.top -cpi saved.cpt"},
    {"run.tpr", mdrun, "-s run.tpr"},
    {"theirs.cpt", mdrun, "-s run.tpr -cpi theirs.cpt"},
    {"modular.cpt", mdrun, "-s verlet.tpr -cpi modular.cpt"},
    {"frames.xtc", frames, "frames.xtc"},
    {"frames.trr", frames, "frames.trr"},
    {"frames.gro", frames, "frames.gro"},
    {"frames.nc", frames, "frames.nc"},
    {"frames.crd", frames, "frames.crd"},
    {"frames.dcd", frames, "frames.dcd"},
    {"log", plot, "log"},
    {"ener.edr", plot, "log"},
    {"table.xvg", plot, "table.xvg"},
    {"results", bench, "results"},
    {"options", options, NULL},
};
enum { TARGETS = sizeof targets / sizeof *targets };

const char *fuzz_target_name(size_t index)
{
    return index < TARGETS ? targets[index].name : NULL;
}

md_status fuzz_read(const char *target, const void *bytes, size_t size, md_error *err)
{
    size_t t = 0, seed_size;
    while (t < TARGETS && strcmp(target, targets[t].name) != 0)
        t++;
    if (t == TARGETS)
        abort();
    char *seed = fuzz_load(target, &seed_size);
    save(target, bytes, size);
    char *job = targets[t].job ? strdup(targets[t].job) : fuzz_load(target, &size);
    const md_status status = job ? targets[t].read(job, err) : md_out_of_memory(err);
    save(target, seed, seed_size);
    free(job);
    free(seed);
    return status;
}

static md_status write_energies(md_error *err)
{
    const md_edr_term terms[] = {{"Potential", "kJ/mol", -100, {-500, 4}},
                                 {"Density", "kg/m^3", 1000, {5000, 9}}};
    md_output edr;
    MD_TRY(md_output_open(&edr, "ener.edr", MD_OUTPUT_STREAM, err));
    md_edr_write_names(&edr, terms, 2);
    md_edr_write_frame(&edr, &(md_edr_frame){0, 1, 1, 0, 0.002, terms, 2});
    md_edr_write_frame(&edr, &(md_edr_frame){5, 5, 5, 0.01, 0.002, terms, 2});
    return md_output_close(&edr, err);
}

/* Two frames in each format. */
static md_status write_frames(md_error *err)
{
    enum { XTC, TRR, GRO_FILE, NETCDF, MDCRD, DCD };
    static md_label labels[FRAME_ATOMS];
    md_vec x[FRAME_ATOMS];
    for (int a = 0; a < FRAME_ATOMS; a++)
        x[a] = md_vec_of(0.1 * a, 0.2 * (a % 3), a - a % 4);
    const md_state state = {FRAME_ATOMS, x, x, .cell.edge = {{{20, 0, 0}}, {{0, 20, 0}}, {{5, 0, 20}}}};
    const md_xdr_frame frame = {1, 2, &state.cell, FRAME_ATOMS, x, x, NULL};
    md_netcdf_trajectory netcdf = {.path = trajectories[NETCDF].path, .title = ""};
    md_output file[DCD] = {0};
    md_dcd dcd;
    for (int t = 0; t < DCD; t++)
        MD_TRY(t == NETCDF ? MD_OK : md_output_open(&file[t], trajectories[t].path, MD_OUTPUT_STREAM, err));
    MD_TRY(md_dcd_open(&dcd, trajectories[DCD].path, &(md_dcd_layout){FRAME_ATOMS, .with_cell = true}, err));
    md_output_printf(&file[MDCRD], "title\n");
    for (int f = 0; f < 2; f++) {
        MD_TRY(md_xtc_write(&file[XTC], &frame, 1000, err));
        MD_TRY(md_trr_write(&file[TRR], &frame, err));
        MD_TRY(
            md_gro_write(&file[GRO_FILE], "t= 2 step= 1", &(md_system){.labels.at = labels}, &state, f, err));
        MD_TRY(md_netcdf_trajectory_write(&netcdf, &(md_amber_frame){FRAME_ATOMS, 2, {x}, .cell = state.cell},
                                          err));
        MD_TRY(md_mdcrd_write(&file[MDCRD], x, FRAME_ATOMS, 1, &state.cell, err));
        MD_TRY(md_dcd_write(&dcd, f, x, 1, &state.cell, err));
    }
    for (int t = 0; t < DCD; t++)
        MD_TRY(md_output_close(&file[t], err));
    MD_TRY(md_netcdf_trajectory_close(&netcdf, err));
    return md_dcd_close(&dcd, err);
}

md_status fuzz_prepare(md_error *err)
{
    md_prmtop prmtop;
    md_rst7 rst7;
    md_output coor;
    if (!(quiet = fopen("/dev/null", "w")))
        return md_fail(err, MD_FAILED, "cannot open /dev/null");
    MD_TRY(md_prmtop_read("atoms.prmtop", &(md_prmtop_options){0}, &amber_system, &prmtop, err));
    md_prmtop_free(&prmtop);
    MD_TRY(md_rst7_read("rst7", amber_system.atoms.count, &amber_state, &rst7, err));
    MD_TRY(md_ncrst_write("ncrst", &amber_state, &rst7, err));
    MD_TRY(write_energies(err));
    MD_TRY(write_frames(err));
    saving = true;
    MD_TRY(gromacs((char[]){GRO "-f plain.mdp -p full.top"}, err));
    saving = false;
    MD_TRY(md_output_open(&coor, "coor", MD_OUTPUT_STREAM, err));
    md_write_namd_binary(&coor, 4, 1, amber_state.position);
    return md_output_close(&coor, err);
}
