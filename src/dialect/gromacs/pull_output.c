/* The pullx and pullf files, and what GROMACS stops for while it pulls. */
#include "dialect/gromacs/session.h"

#include "model/bias.h"

#include <inttypes.h>
#include <stdarg.h>

enum { POSITIONS, FORCES };

/* One pass over a file's columns: it counts them, or writes their legends or their values. */
typedef struct {
    gromacs_session *session;
    md_output *output; /* NULL to count */
    bool legends, averages;
    double *sums, steps; /* up to the last row, and since */
    int column;
} pass;

/* `before` is the sum over all earlier steps. */
__attribute__((format(printf, 4, 5))) static void column(pass *p, double now, double before,
                                                         const char *legend, ...)
{
    if (p->output && p->legends) {
        char text[64];
        va_list arguments;
        va_start(arguments, legend);
        vsnprintf(text, sizeof text, legend, arguments);
        va_end(arguments);
        md_output_printf(p->output, "@ s%d legend \"%s\"\n", p->column, text);
    } else if (p->output) {
        md_output_printf(p->output, "\t%g",
                         p->averages ? (before + now - p->sums[p->column]) / p->steps : now);
        p->sums[p->column] = before + now;
    }
    p->column++;
}

static double reference_at(const pull_coordinate *c, double time)
{
    const double place = c->init + c->rate * time;
    return c->geometry == PULL_DIHEDRAL ? md_turned_toward(place, 0) : place;
}

static void position_columns(pass *p, size_t i, double time)
{
    const gromacs_mdp *mdp = &p->session->mdp;
    const md_ledger *ledger = &p->session->job->ledger;
    const pull_coordinate *c = &p->session->pulling.coordinates.at[i];
    const md_variable *variable = &p->session->job->system.variables.at[c->variable];
    const md_variable_record *record = &ledger->variable[c->variable];
    const int groups = c->geometry == PULL_TRANSFORMATION ? 0 : variable->operands;
    const bool averages = p->averages;
    column(p, c->printed_unit * record->value[0], c->printed_unit * record->value_sum, "%zu", i + 1);
    p->averages = false;
    if (mdp->pull_print_reference)
        column(p, c->printed_unit * reference_at(c, time - (averages ? 0.5 * (p->steps - 1) * mdp->dt : 0)),
               0, "%zu ref", i + 1);
    p->averages = averages;
    for (int k = 0; mdp->pull_print_components && k < 3 * groups / 2; k++) {
        const int arm = k / 3, d = k % 3;
        const double now = 0.1 * record->arm[arm].at[d], before = 0.1 * record->arm_sum[arm].at[d];
        if (!variable->blind[d] && groups == 2)
            column(p, now, before, "%zu d%c", i + 1, 'X' + d);
        else if (!variable->blind[d])
            column(p, now, before, "%zu g %d-%d d%c", i + 1, 2 * arm + 1, 2 * arm + 2, 'X' + d);
    }
    for (int k = 0; mdp->pull_print_com && k < 3 * groups; k++) {
        const int g = k / 3, d = k % 3, behind = c->geometry == PULL_CYLINDER && !g;
        const md_selection_record *group = &ledger->selection[variable->operand[g + behind]];
        const double unit = c->group[g] ? 0.1 : 0;
        if (!variable->blind[d])
            column(p, unit * (group->centre.at[d] - behind * record->arm[0].at[d]),
                   unit * (group->centre_sum.at[d] - behind * record->arm_sum[0].at[d]), "%zu g %d %c", i + 1,
                   g + 1, 'X' + d);
    }
}

/* Returns their number. */
static int go_through_columns(pass p, int kind, double time)
{
    const gromacs_pulling *pulling = &p.session->pulling;
    for (size_t i = 0; i < pulling->coordinates.count; i++) {
        const pull_coordinate *c = &pulling->coordinates.at[i];
        const md_variable_record *record = &p.session->job->ledger.variable[c->variable];
        const double unit = MD_KJ_PER_KCAL / c->unit;
        if (kind == FORCES)
            column(&p, unit * record->force[0], unit * record->force_sum, "%zu", i + 1);
        else
            position_columns(&p, i, time);
    }
    return p.column;
}

static void write_heading(gromacs_session *session, int kind, md_output *output)
{
    static const char *const titles[2][2] = {{"COM", "Average COM"}, {"force", "Average force"}};
    static const char *const labels[2][2] = {{"Position (nm)", "Position (nm, deg)"},
                                             {"Force (kJ/mol/nm)", "Force (kJ/mol/nm, kJ/mol/rad)"}};
    bool angles = false;
    for (size_t i = 0; i < session->pulling.coordinates.count; i++)
        angles |= session->pulling.coordinates.at[i].printed_unit > 1;
    md_output_printf(output,
                     "# Written by anymd\n@    title \"Pull %s\"\n@    xaxis  label \"Time (ps)\"\n"
                     "@    yaxis  label \"%s\"\n@TYPE xy\n",
                     titles[kind][session->mdp.pull_averages[kind]], labels[kind][angles]);
    if (session->pulling.sums[kind].count <= 2)
        return;
    md_output_printf(output,
                     "@ view 0.15, 0.15, 0.75, 0.85\n@ legend on\n@ legend box on\n@ legend loctype view\n"
                     "@ legend 0.78, 0.8\n@ legend length 2\n");
    (void)go_through_columns((pass){session, output, .legends = true}, kind, 0);
}

static md_status write_row(gromacs_session *session, int kind, int64_t step, md_error *err)
{
    md_output *output = &session->stream[GROMACS_PULLX + kind];
    double *sums = session->pulling.sums[kind].at;
    const double time = gromacs_time(session, step);
    if (!md_output_size(output))
        write_heading(session, kind, output);
    gromacs_note_frame(session, GROMACS_PULLX + kind, step);
    md_output_printf(output, "%.4f", time);
    (void)go_through_columns((pass){session, output,
                                    .averages = session->mdp.pull_averages[kind] && !gromacs_reruns(session),
                                    sums + 1, (double)step - sums[0]},
                             kind, time);
    sums[0] = (double)step;
    md_output_printf(output, "\n");
    return md_output_flush(output, err);
}

/* The square of the longest arm that still has one nearest image. */
static double longest_arm2(const md_variable *variable, const md_cell *cell, const bool counts[3],
                           bool directed)
{
    double least = INFINITY;
    for (int m = 0; m < 3; m++) {
        double square = cell->edge[m].at[m] * cell->edge[m].at[m];
        for (int d = 0; d < 3; d++)
            square += directed ? -(d > m) * cell->edge[d].at[m] * cell->edge[d].at[m]
                               : (d < m && !variable->blind[d]) * cell->edge[m].at[d] * cell->edge[m].at[d];
        least = counts[m] && m < md_cell_periodic_edges(cell) ? fmin(least, square) : least;
    }
    return 0.49 * 0.49 * least;
}

static bool has_long_arm(const pull_coordinate *c, const md_variable *variable,
                         const md_variable_record *record, const md_cell *cell)
{
    const bool directed = variable->form == MD_VARIABLE_PROJECTION || variable->form == MD_VARIABLE_CYLINDER;
    const md_vec direction = variable->operands == 2 ? variable->axis : record->arm[1];
    bool counts[3], any = false;
    for (int d = 0; d < 3; d++)
        counts[d] = !variable->blind[d] && !(directed && direction.at[d] == 0);
    for (int a = 0; 2 * a < variable->operands; a++) {
        double square = 0;
        for (int d = 0; d < 3; d++)
            square += counts[d] * record->arm[a].at[d] * record->arm[a].at[d];
        any |= square > longest_arm2(variable, cell, counts, directed);
    }
    return any && c->geometry != PULL_DIRECTION_PERIODIC;
}

md_status gromacs_check_pulling(const gromacs_session *session, const md_ledger *ledger, const md_state *now,
                                md_status failure, md_error *err)
{
    for (size_t i = 0; i < session->pulling.coordinates.count; i++) {
        const pull_coordinate *c = &session->pulling.coordinates.at[i];
        const md_variable *variable = &session->job->system.variables.at[c->variable];
        const md_variable_record *record = &ledger->variable[c->variable];
        const double place = reference_at(c, session->mdp.tinit + (double)now->step * session->mdp.dt);
        const char *fault =
            !isfinite(record->value[0]) ? "has no value"
            : (variable->form == MD_VARIABLE_DISTANCE && place < 0) ||
                    (variable->form == MD_VARIABLE_ANGLE && !(place >= 0 && place <= MD_PI))
                ? "has a reference that it can never reach"
            : c->geometry == PULL_TRANSFORMATION ? NULL
            : c->geometry == PULL_CYLINDER && record->pair_sum[1] == 0
                ? "has no atom of its first group in the cylinder"
            : has_long_arm(c, variable, record, &now->cell)
                ? "has groups more than 0.49 of the box apart; use a larger box, or direction-periodic"
                : NULL;
        if (fault)
            return md_fail(err, failure, "at step %" PRId64 ", pull coordinate %zu %s", now->step, i + 1,
                           fault);
    }
    return MD_OK;
}

bool gromacs_writes_pulling(const gromacs_session *session, gromacs_file file)
{
    return session->mdp.pull && !gromacs_minimises(session) &&
           session->mdp.pull_interval[file - GROMACS_PULLX];
}

md_status gromacs_write_pulling(void *context, md_simulation *simulation, int64_t step, md_error *err)
{
    gromacs_session *session = context;
    md_state now;
    if (!session->mdp.pull || (step == session->pulling.last_step && !gromacs_reruns(session)))
        return MD_OK;
    session->pulling.last_step = step;
    md_simulation_get_cell(simulation, &now);
    MD_TRY(md_job_fetch_ledger(session->job, false, err));
    MD_TRY(gromacs_check_pulling(session, &session->job->ledger, &now, MD_FAILED, err));
    const double clock = session->mdp.tinit + (double)step * session->mdp.dt;
    for (size_t i = 0; i < session->pulling.coordinates.count; i++)
        if (session->pulling.coordinates.at[i].rate != 0 &&
            fabs(gromacs_time(session, step) - clock) > 1e-3 + 1e-6 * fabs(clock))
            return md_fail(err, MD_BAD_INPUT,
                           "pull coordinate %zu moves, so each frame needs the step of its time", i + 1);
    for (int kind = POSITIONS; kind <= FORCES; kind++)
        if (md_is_due(step, session->mdp.pull_interval[kind]))
            MD_TRY(write_row(session, kind, step, err));
    return MD_OK;
}

md_status gromacs_prepare_pull_output(gromacs_session *session, md_error *err)
{
    md_job *job = session->job;
    const int64_t start = session->foreign ? job->checkpoints.read.state.step : job->state.step;
    if (!session->mdp.pull)
        return MD_OK;
    session->pulling.last_step = -1;
    MD_TRY(md_job_reshape_ledger(job, err));
    for (int kind = POSITIONS; kind <= FORCES; kind++) {
        const int columns = go_through_columns((pass){.session = session}, kind, 0);
        for (int c = 0; c <= columns; c++)
            MD_TRY(md_list_push(&session->pulling.sums[kind], err, c ? 0 : (double)(start - 1)));
        MD_TRY(md_job_keep(job, kind == POSITIONS ? "gmx pullx" : "gmx pullf", session->pulling.sums[kind].at,
                           session->pulling.sums[kind].count * sizeof(double), err));
    }
    return MD_OK;
}

int gromacs_pull_observers(gromacs_session *session, md_observer *observers)
{
    enum { CHECK_INTERVAL = 1000 };
    const int64_t intervals[] = {session->mdp.pull_interval[POSITIONS], session->mdp.pull_interval[FORCES],
                                 CHECK_INTERVAL};
    int count = 0;
    for (; session->mdp.pull && count < 3; count++)
        observers[count] = (md_observer){intervals[count], .at_start = true, .call = gromacs_write_pulling,
                                         .context = session};
    return count;
}
