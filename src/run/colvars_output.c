/* colvars_output.c: when the Colvars module writes which of its files. */
#include "run/colvars.h"

#include "model/bias.h"

#include <inttypes.h>
#include <string.h>

typedef struct {
    char text[PATH_MAX + 2 * MD_COLVARS_NAME];
} file_name;

static md_status fetch(md_job_colvars *module, bool grids, md_colvars_moment *now, md_error *err)
{
    md_job *job = module->job;
    md_state state;
    md_simulation_get_cell(job->simulation, &state);
    *now =
        (md_colvars_moment){&module->files, &job->system, &job->ledger, state.step, job->protocol.timestep};
    return md_job_fetch_ledger(job, grids, err);
}

md_status md_job_colvars_name_outputs(md_job_colvars *module, const char *prefix, int64_t restart_interval,
                                      md_error *err)
{
    if (!module->job)
        return MD_OK;
    module->restart_interval =
        module->files.restart_interval < 0 ? restart_interval : module->files.restart_interval;
    if (strcmp(module->prefix, prefix) == 0)
        return MD_OK;
    MD_TRY(module->trajectory.file ? md_output_sync(&module->trajectory, err) : MD_OK);
    MD_TRY(md_output_close(&module->trajectory, err));
    if (*module->prefix)
        memset(module->written.size, 0, sizeof module->written.size), module->written.has_tables = false;
    snprintf(module->prefix, sizeof module->prefix, "%s", prefix);
    snprintf(module->path, sizeof module->path, "%s.colvars.traj", module->prefix);
    md_job_add_stream(module->job,
                      (md_stream){"colvars", module->path, &module->trajectory, .opens_late = true});
    return MD_OK;
}

static md_status write_row(void *context, md_simulation *simulation, int64_t step, md_error *err)
{
    md_job_colvars *module = context;
    const md_colvars *files = &module->files;
    (void)simulation;
    if (!files->trajectory_interval ||
        (module->trajectory.file && step == module->last_step && !module->needs_titles))
        return MD_OK;
    module->needs_titles |= !module->trajectory.file;
    if (!module->trajectory.file)
        MD_TRY(md_job_open_stream(module->job, &module->trajectory, module->path, err));
    if (module->needs_titles)
        md_colvars_write_titles(&module->trajectory, files);
    module->needs_titles = false;
    if (!md_is_due(step + files->steps_ahead, files->trajectory_interval))
        return md_output_flush(&module->trajectory, err);
    module->last_step = step;
    bool grids = false;
    for (size_t b = 0; b < files->biases.count; b++)
        grids |= files->biases.at[b].kind == MD_COLVARS_ABF && files->biases.at[b].writes_energy;
    md_colvars_moment now;
    MD_TRY(fetch(module, grids, &now, err));
    md_colvars_write_row(&module->trajectory, &now);
    return md_output_flush(&module->trajectory, err);
}

md_status md_job_colvars_write_state(md_job_colvars *module, md_output *file, md_error *err)
{
    md_colvars_moment now;
    MD_TRY(fetch(module, true, &now, err));
    md_colvars_write_state(file, &now);
    return md_output_flush(file, err);
}

/* Only the job's first version of a file moves an older one aside. */
static md_status finish_file(md_job_colvars *module, md_output *file, md_status status, md_error *err)
{
    if (status == MD_OK)
        return module->written.has_tables ? md_output_close(file, err)
                                          : md_job_put_in_place(module->job, file, err);
    md_output_abandon(file);
    return status;
}

md_status md_job_colvars_save(md_job_colvars *module, const char *prefix, md_error *err)
{
    static const char ending[] = ".colvars.state";
    file_name name;
    md_output file;
    snprintf(name.text, sizeof name.text, "%.*s%s", PATH_MAX, prefix,
             md_ends_with(prefix, ending) ? "" : ending);
    MD_TRY(md_output_open(&file, name.text, MD_OUTPUT_REPLACE, err));
    return finish_file(module, &file, md_job_colvars_write_state(module, &file, err), err);
}

/* A file that grows, but too seldom to stay open. It is cut back to the length that the checkpoint knows. */
static md_status open_growing(md_job_colvars *module, int place, const char *path, md_output *file,
                              md_error *err)
{
    if (place >= MD_COLVARS_GROWING_FILES)
        return md_fail(err, MD_BAD_INPUT, "Colvars writes at most %d histories and lists of hills",
                       MD_COLVARS_GROWING_FILES);
    if (!module->written.size[place] || !md_path_exists(path))
        return md_job_open_stream(module->job, file, path, err);
    MD_TRY(md_output_open(file, path, MD_OUTPUT_APPEND, err));
    if (md_output_size(file) <= module->written.size[place] ||
        md_output_trim(file, module->written.size[place], err) == MD_OK)
        return MD_OK;
    md_output_abandon(file);
    return MD_FAILED;
}

static md_status close_growing(md_job_colvars *module, int place, md_output *file, md_status status,
                               md_error *err)
{
    module->written.size[place] = md_output_size(file);
    if (status == MD_OK)
        return md_output_close(file, err);
    md_output_abandon(file);
    return status;
}

/* The bias's name is part of a file's only if several biases could write it. */
static file_name table_name(const md_job_colvars *module, const md_colvars_bias *bias, const char *middle,
                            const char *ending)
{
    const size_t *of_kind = module->files.of_kind;
    const bool named =
        bias->kind == MD_COLVARS_HISTOGRAM || of_kind[MD_COLVARS_ABF] + of_kind[MD_COLVARS_METADYNAMICS] > 1;
    file_name name;
    if (*bias->file)
        snprintf(name.text, sizeof name.text, "%s", bias->file);
    else
        snprintf(name.text, sizeof name.text, "%s%s%s%.32s%.16s", module->prefix, named ? "." : "",
                 named ? bias->name : "", middle, ending);
    return name;
}

static md_status write_tables(md_job_colvars *module, const md_colvars_moment *now,
                              const md_colvars_bias *bias, int history, md_error *err)
{
    char number[32] = "";
    if (bias->numbers_pmf)
        snprintf(number, sizeof number, ".%" PRId64, now->step + module->files.steps_ahead);
    for (int table = 0; table < MD_COLVARS_TABLES; table++) {
        const char *ending = md_colvars_table_ending(now->system, bias, (md_colvars_table)table);
        md_output file;
        if (!ending || strcmp(bias->file, "none") == 0)
            continue;
        const file_name name = table_name(module, bias, history < 0 ? number : ".hist", ending);
        MD_TRY(history < 0 ? md_output_open(&file, name.text, MD_OUTPUT_REPLACE, err)
                           : open_growing(module, history + table, name.text, &file, err));
        const md_status status = md_colvars_write_table(&file, now, bias, (md_colvars_table)table, err);
        md_output_printf(&file, "%s", history < 0 ? "" : "\n");
        MD_TRY(history < 0 ? finish_file(module, &file, status, err)
                           : close_growing(module, history + table, &file, status, err));
    }
    return MD_OK;
}

static md_status write_hill(md_job_colvars *module, const md_colvars_moment *now, const md_colvars_bias *bias,
                            int place, md_error *err)
{
    file_name name;
    md_output file;
    snprintf(name.text, sizeof name.text, "%s.colvars.%s.hills.traj", module->prefix, bias->name);
    MD_TRY(open_growing(module, place, name.text, &file, err));
    md_colvars_write_hill(&file, now, bias);
    return close_growing(module, place, &file, MD_OK, err);
}

static void report_stage(const md_job_colvars *module, const md_colvars_moment *now,
                         const md_colvars_bias *bias)
{
    const md_timetable *time = &now->system->biases.at[bias->first].time;
    const int64_t done = now->step - time->first_step;
    double slope = 0;
    if (!md_is_due(done, time->stride) || done <= 0 || done > time->steps + time->stride)
        return;
    for (size_t i = 0; i < bias->count; i++)
        slope += now->ledger->bias[bias->first + i].stride_slope;
    md_job_note(module->job,
                "Colvars: restraint \"%s\" end of stage %" PRId64 " at step %" PRId64
                ", lambda= %g : dA/dlambda= %g",
                bias->name, done / time->stride - 1, now->step + module->files.steps_ahead,
                md_bias_share(time, now->system->bias_shares.at, now->step - 1, 0),
                slope * module->files.host.energy);
}

static int64_t table_interval(const md_job_colvars *module, const md_colvars_bias *bias)
{
    return !md_colvars_has_grid(bias)  ? 0
           : bias->output_interval < 0 ? module->restart_interval
                                       : bias->output_interval;
}

static int64_t hill_interval(const md_job_colvars *module, const md_colvars_bias *bias)
{
    return bias->writes_hills ? module->job->system.biases.at[bias->first].interval : 0;
}

/* What is due besides the trajectory. */
static md_status write_rest(void *context, md_simulation *simulation, int64_t step, md_error *err)
{
    md_job_colvars *module = context;
    md_job *job = module->job;
    const md_colvars *files = &module->files;
    const int64_t own_step = step + files->steps_ahead;
    const bool last = md_stage_steps_left(job) == 0, stepped = step > job->course.stage.first_step;
    bool grids = false;
    (void)simulation;
    for (const md_colvars_bias *bias = files->biases.at;
         bias && bias < files->biases.at + files->biases.count; bias++)
        grids |= md_colvars_has_grid(bias) && (last || md_is_due(own_step, table_interval(module, bias)) ||
                                               md_is_due(own_step, bias->history_interval));
    md_colvars_moment now;
    MD_TRY(fetch(module, grids, &now, err));
    int place = 0;
    for (const md_colvars_bias *bias = files->biases.at;
         bias && bias < files->biases.at + files->biases.count; bias++) {
        if (stepped)
            report_stage(module, &now, bias);
        if (stepped && md_is_due(own_step, hill_interval(module, bias)))
            MD_TRY(write_hill(module, &now, bias, place, err));
        if (stepped && md_is_due(own_step, bias->history_interval))
            MD_TRY(write_tables(module, &now, bias, place, err));
        place += bias->history_interval ? MD_COLVARS_TABLES : bias->writes_hills;
        if (md_colvars_has_grid(bias) && (last || md_is_due(own_step, table_interval(module, bias))))
            MD_TRY(write_tables(module, &now, bias, -1, err));
        const double strays = job->ledger.bias[bias->first].strays;
        if (last && bias->kind == MD_COLVARS_METADYNAMICS && strays > 0)
            md_job_note(job,
                        "Warning: %s felt no hills for %.0f steps, far outside its boundaries; widen them or "
                        "add walls",
                        bias->name, strays);
    }
    const bool saves = module->writes_states && (last || md_is_due(own_step, module->restart_interval));
    MD_TRY(saves ? md_job_colvars_save(module, module->prefix, err) : MD_OK);
    module->written.has_tables |= grids || saves;
    return MD_OK;
}

static int64_t common_divisor(int64_t a, int64_t b)
{
    while (b) {
        const int64_t rest = a % b;
        a = b, b = rest;
    }
    return a < 0 ? -a : a;
}

int md_job_colvars_observers(md_job_colvars *module, md_observer *observers)
{
    const md_colvars *files = &module->files;
    if (!files->variables.count)
        return 0;
    int64_t interval = module->writes_states ? module->restart_interval : 0;
    for (size_t b = 0; b < files->biases.count; b++) {
        const md_colvars_bias *bias = &files->biases.at[b];
        const md_timetable *time = &module->job->system.biases.at[bias->first].time;
        const int64_t own[] = {table_interval(module, bias), hill_interval(module, bias),
                               bias->history_interval, time->stride,
                               time->stride ? time->first_step + files->steps_ahead : 0};
        for (size_t i = 0; i < sizeof own / sizeof *own; i++)
            interval = common_divisor(interval, own[i]);
    }
    observers[0] =
        (md_observer){files->trajectory_interval, -files->steps_ahead,
                      .at_start = files->trajectory_interval > 0, .call = write_row, .context = module};
    observers[1] =
        (md_observer){interval, -files->steps_ahead, .at_end = true, .call = write_rest, .context = module};
    return MD_COLVARS_OBSERVERS;
}
