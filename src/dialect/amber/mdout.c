/* The layout of mdout, which Amber's analysis tools read by its words and columns. */
#include "dialect/amber/session.h"

#include <inttypes.h>
#include <omp.h>

#define RULE "------------------------------------------------------------------------------"

const char *const amber_energy_names[MD_E_COUNT] = {[MD_E_BOND] = "BOND",
                                                    [MD_E_ANGLE] = "ANGLE",
                                                    [MD_E_UREY_BRADLEY] = "UB",
                                                    [MD_E_TORSION] = "DIHED",
                                                    [MD_E_TORSION_SERIES] = "DIHED",
                                                    [MD_E_IMPROPER] = "IMP",
                                                    [MD_E_IMPROPER_PERIODIC] = "DIHED",
                                                    [MD_E_CMAP] = "CMAP",
                                                    [MD_E_LJ_14] = "1-4 NB",
                                                    [MD_E_COULOMB_14] = "1-4 EEL",
                                                    [MD_E_LJ] = "VDWAALS",
                                                    [MD_E_LJ_TAIL] = "VDWAALS",
                                                    [MD_E_LJ_MESH] = "VDWAALS",
                                                    [MD_E_COULOMB] = "EELEC",
                                                    [MD_E_MESH] = "EELEC",
                                                    [MD_E_SOLVATION] = "EGB",
                                                    [MD_E_SURFACE] = "ESURF",
                                                    [MD_E_POSITION_RESTRAINT] = "RESTRAINT",
                                                    [MD_E_RESTRAINT] = "RESTRAINT",
                                                    [MD_E_EXTERNAL] = "EFIELD",
                                                    [MD_E_PULL] = "RESTRAINT",
                                                    [MD_E_BOND_QUARTIC] = "BOND",
                                                    [MD_E_ANGLE_COSINE] = "ANGLE",
                                                    [MD_E_TORSION_FOURIER] = "DIHED",
                                                    [MD_E_BOUNDARY] = "RESTRAINT",
                                                    [MD_E_BOND_MORSE... MD_E_SPRING_FLAT] = "BOND",
                                                    [MD_E_ANGLE_RESTRICTED... MD_E_BOND_ANGLE] = "ANGLE",
                                                    [MD_E_TORSION_RESTRICTED... MD_E_TORSION_TABLE] = "DIHED",
                                                    [MD_E_POSITION_FLAT... MD_E_TILT_RESTRAINT] = "RESTRAINT",
                                                    [MD_E_PLUGIN] = "PLUMED",
                                                    [MD_E_BOOST] = "GAMD"};

void amber_print_heading(md_job *job, const char *heading)
{
    fprintf(md_job_log(job), "\n--" RULE "\n   %s\n--" RULE "\n\n", heading);
}

/* Keys end with AMBER_KEY_COUNT. */
static void print_group(const amber_session *session, const char *title, const amber_key *keys)
{
    FILE *out = session->job->log;
    fprintf(out, "\n%s:", title);
    for (int k = 0; keys[k] != AMBER_KEY_COUNT; k++)
        fprintf(out, "%s%-7s = %9.10g", k % 4 ? ", " : "\n     ", amber_key_name(keys[k]),
                keys[k] == AMBER_NSTLIM ? (double)session->steps : session->mdin.value[keys[k]]);
    fputc('\n', out);
}

#define PRINT_GROUP(title, ...) print_group(session, title, (const amber_key[]){__VA_ARGS__, AMBER_KEY_COUNT})

void amber_print_settings(const amber_session *session)
{
    md_job *job = session->job;
    const double *value = session->mdin.value;
    fprintf(job->log, " NATOM  = %7zu\n", job->system.atoms.count);
    amber_print_heading(job, "2.  CONTROL  DATA  FOR  THE  RUN");
    fprintf(job->log, "%s\n", session->prmtop.title);
    PRINT_GROUP("General flags", AMBER_IMIN, AMBER_NMROPT);
    PRINT_GROUP("Nature and format of input", AMBER_NTX, AMBER_IREST);
    PRINT_GROUP("Nature and format of output", AMBER_NTXO, AMBER_NTPR, AMBER_IWRAP, AMBER_NTWX, AMBER_NTWV,
                AMBER_NTWE, AMBER_IOUTFM, AMBER_NTWPRT);
    PRINT_GROUP("Potential function", AMBER_NTF, AMBER_NTB, AMBER_IGB, AMBER_CUT, AMBER_DIELC, AMBER_FSWITCH);
    if (value[AMBER_IGB])
        PRINT_GROUP("Generalized Born", AMBER_INTDIEL, AMBER_EXTDIEL, AMBER_SALTCON, AMBER_RGBMAX);
    PRINT_GROUP("Frozen or restrained atoms", AMBER_IBELLY, AMBER_NTR);
    if (value[AMBER_IMIN]) {
        PRINT_GROUP("Energy minimization", AMBER_MAXCYC, AMBER_NCYC, AMBER_NTMIN, AMBER_DX0, AMBER_DRMS);
    } else {
        PRINT_GROUP("Molecular dynamics", AMBER_NSTLIM, AMBER_NSCM, AMBER_NRESPA, AMBER_T, AMBER_DT);
        PRINT_GROUP(value[AMBER_NTT] == 3 ? "Langevin dynamics temperature regulation"
                                          : "Settings of temperature regulation",
                    AMBER_NTT, AMBER_TEMP0, AMBER_TEMPI, AMBER_TAUTP, AMBER_GAMMA_LN);
    }
    if (value[AMBER_NTP])
        PRINT_GROUP("Pressure regulation", AMBER_NTP, AMBER_PRES0, AMBER_COMP, AMBER_TAUP);
    PRINT_GROUP("SHAKE", AMBER_NTC);
    if (value[AMBER_ICFE])
        PRINT_GROUP("Free energy options", AMBER_ICFE, AMBER_IFSC, AMBER_CLAMBDA, AMBER_SCALPHA, AMBER_SCBETA,
                    AMBER_GTI_ADD_SC);
    amber_print_lambdas(session);
    if (value[AMBER_NTB]) {
        PRINT_GROUP("Ewald parameters", AMBER_NFFT1, AMBER_NFFT2, AMBER_NFFT3, AMBER_ORDER, AMBER_VDWMETH);
        fprintf(job->log, "     Ewald Coefficient = %8.5f\n", job->protocol.interactions.ewald.beta);
    }
    amber_print_heading(job, "3.  ATOMIC COORDINATES AND VELOCITIES");
    fprintf(job->log, "%s\n begin time read from input coords = %9.3f ps\n\n", session->start.title,
            session->start.time);
    md_job_note(job, "%.0f degrees of freedom", job->protocol.degrees_of_freedom);
    if (value[AMBER_ICFE] && value[AMBER_LOGDVDL])
        md_job_warn(job, "logdvdl=1 prints no list of its own; DV/DL is printed every ntpr steps");
}

static bool has_field(const amber_session *session)
{
    const double *strength = session->job->protocol.parameters.field.strength;
    return strength[0] != 0 || strength[1] != 0 || strength[2] != 0;
}

/* Dynamics has first names of 7 letters and numbers of 14; minimisation has 8 and 13. */
static void print_row(FILE *out, int width, const char *const name[3], const double value[3])
{
    fprintf(out, " %-*s= %*.4f  %-8s= %*.4f  %-11s= %*.4f\n", 21 - width, name[0], width, value[0], name[1],
            width, value[1], name[2], width, value[2]);
}

#define ROW(width, a, x, b, y, c, z)                                                                         \
    print_row(out, width, (const char *const[]){a, b, c}, (const double[]){x, y, z})

static void print_bonded(FILE *out, const amber_session *session, int width, const double *v)
{
    ROW(width, "BOND", v[MD_E_BOND], "ANGLE", v[MD_E_ANGLE], "DIHED", v[AMBER_TORSIONS]);
    if (session->prmtop.chamber)
        ROW(width, "UB", v[MD_E_UREY_BRADLEY], "IMP", v[MD_E_IMPROPER], "CMAP", v[MD_E_CMAP]);
}

static void print_extras(FILE *out, const amber_session *session, int width, const char *unrestrained,
                         const double *v)
{
    const md_system *system = &session->job->system;
    if (system->cmaps.count && !session->prmtop.chamber)
        fprintf(out, " %-*s= %*.4f\n", 21 - width, "CMAP", width, v[MD_E_CMAP]);
    if (session->mdin.value[AMBER_GBSA])
        fprintf(out, " %s= %*.4f\n", width == 14 ? "ESURF" : "ESURF   ", width, v[MD_E_SURFACE]);
    if (v[AMBER_RESTRAINT] != 0)
        fprintf(out, " %s  = %*.4f\n", unrestrained, width, v[AMBER_UNRESTRAINED]);
    if (session->mdin.value[AMBER_ICFE])
        fprintf(out, " %-*s= %*.4f\n", 21 - width, "DV/DL", width, v[AMBER_DVDL]);
    if (session->job->protocol.interactions.boost.form)
        fprintf(out, " %-*s= %*.4f\n", 21 - width, "GAMD", width, v[MD_E_BOOST]);
    if (has_field(session))
        fprintf(out, " %-*s= %*.4f\n", 21 - width, "EFIELD", width, v[MD_E_EXTERNAL]);
}

void amber_print_block(FILE *out, const amber_session *session, int64_t step, const double *v)
{
    const double *setting = session->mdin.value;
    fprintf(out, "\n NSTEP = %8" PRId64 "   TIME(PS) = %11.3f  TEMP(K) = %8.2f  PRESS = %7.1f\n", step,
            amber_time(session, step), v[AMBER_TEMPERATURE], v[AMBER_PRESSURE]);
    ROW(14, "Etot", v[AMBER_TOTAL], "EKtot", v[AMBER_KINETIC], "EPtot", v[AMBER_POTENTIAL]);
    print_bonded(out, session, 14, v);
    ROW(14, "1-4 NB", v[MD_E_LJ_14], "1-4 EEL", v[MD_E_COULOMB_14], "VDWAALS", v[AMBER_VDWAALS]);
    ROW(14, "EELEC", v[AMBER_EELEC], setting[AMBER_IGB] ? "EGB" : "EHBOND", v[MD_E_SOLVATION], "RESTRAINT",
        v[AMBER_RESTRAINT]);
    print_extras(out, session, 14, "EAMBER (non-restraint)", v);
    if (setting[AMBER_NTP]) {
        ROW(14, "EKCMT", v[AMBER_EKCMT], "VIRIAL", v[AMBER_VIRIAL], "VOLUME", v[AMBER_VOLUME]);
        if (setting[AMBER_CSURFTEN])
            fprintf(out, "%52sSURFTEN    = %14.4f\n", "", v[AMBER_SURFTEN]);
        fprintf(out, "%52sDensity    = %14.4f\n", "", v[AMBER_DENSITY]);
    }
    fputs(" " RULE "\n\n", out);
}

void amber_print_minimisation(FILE *out, const amber_session *session, const md_measurement *m,
                              const double *v)
{
    fprintf(out,
            "\n\n   NSTEP       ENERGY          RMS            GMAX         NAME    NUMBER\n"
            " %6" PRId64 "    %13.4E  %13.4E  %13.4E     %-4s  %7d\n\n",
            m->step, m->potential, m->rms_force, m->largest_force,
            session->job->system.labels.at[m->largest_force_atom].name, m->largest_force_atom + 1);
    print_bonded(out, session, 13, v);
    ROW(13, "VDWAALS", v[AMBER_VDWAALS], "EEL", v[AMBER_EELEC],
        session->mdin.value[AMBER_IGB] ? "EGB" : "HBOND", v[MD_E_SOLVATION]);
    ROW(13, "1-4 VDW", v[MD_E_LJ_14], "1-4 EEL", v[MD_E_COULOMB_14], "RESTRAINT", v[AMBER_RESTRAINT]);
    print_extras(out, session, 13, "EAMBER", v);
}

void amber_print_wells(FILE *out, const md_measurement *m)
{
    fprintf(out,
            " NMR restraints: Bond =%9.3f   Angle = %9.3f   Torsion = %9.3f\n"
            "===============================================================================\n",
            m->energy[MD_E_DISTANCE_RESTRAINT], m->energy[MD_E_ANGLE_RESTRAINT], m->energy[MD_E_RESTRAINT]);
}

void amber_print_minimiser_end(md_job *job, md_minimiser_end end)
{
    static const char *const ends[] = {[MD_MINIMISER_OUT_OF_STEPS] =
                                           "Maximum number of minimization cycles reached.",
                                       [MD_MINIMISER_CONVERGED] = "The gradient is below drms.",
                                       [MD_MINIMISER_STALLED] = "The energy can be lowered no further."};
    fprintf(md_job_log(job), "\n\n  %s\n", ends[end]);
}

void amber_print_timing(FILE *out, const amber_session *session)
{
    const md_job *job = session->job;
    const double steps = (double)session->log.last_step, seconds = omp_get_wtime() - job->progress.began;
    const double timed = steps + 1 - (double)job->progress.first_step; /* since it was resumed */
    const double picoseconds = timed * job->protocol.timestep;
    if (session->mdin.value[AMBER_IMIN] || steps < 1 || timed < 1)
        return;
    fprintf(out,
            "| %s\n"
            "| Total steps : %9" PRId64 " | Completed : %9.0f | Remaining : %9.0f\n"
            "| Average timings for all steps:\n"
            "|     Elapsed(s) = %10.2f Per Step(ms) = %10.3f\n"
            "|         ns/day = %10.2f   seconds/ns = %10.2f\n",
            session->log.last_step < session->steps ? "Current Timing Info" : "Final Performance Info:",
            session->steps, steps, (double)session->steps - steps, seconds, 1000 * seconds / timed,
            MD_NS_PER_DAY * picoseconds / seconds, 1000 * seconds / picoseconds);
}
