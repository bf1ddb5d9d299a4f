/* imin=5: each frame of the trajectory of -y is minimised, and only its final results are printed. */
#include "dialect/amber/session.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

/* As Fortran's E format has it, which puts every digit after the point. The width is six more. */
static void print_fortran(FILE *out, int digits, double value)
{
    char text[32];
    snprintf(text, sizeof text, "%.*E", digits - 1, fabs(value));
    const char *exponent = strchr(text, 'E');
    if (exponent)
        fprintf(out, "%c.%c%.*sE%+03ld", value < 0 ? '-' : '0', text[0], digits - 1, text + 2,
                value != 0 ? strtol(exponent + 1, NULL, 10) + 1 : 0);
    else
        fputs(text, out);
}

/* MMPBSA.py and other scripts look for these words. */
static md_status write_frame(md_job *job, const md_stored_frame *frame, md_minimiser_end end, md_error *err)
{
    amber_session *session = job->session;
    md_measurement m;
    fprintf(md_job_log(job), "minimizing coord set #%6" PRId64 "\n", frame->number);
    amber_print_minimiser_end(job, end);
    MD_TRY(amber_log_end(session, err));
    MD_TRY(md_simulation_measure(job->simulation, &m, err));
    FILE *out = md_job_log(job);
    fputs("minimization completed, ENE= ", out);
    print_fortran(out, 8, m.potential);
    fputs(" RMS= ", out);
    print_fortran(out, 6, m.rms_force);
    fputc('\n', out);
    MD_TRY(*session->path[AMBER_MDCRD] ? amber_write_frame(session, MD_FRAME_POSITIONS, m.step, err) : MD_OK);
    return md_job_flush_log(job, err);
}

md_status amber_prepare_rerun(amber_session *session, md_error *err)
{
    const char *path = session->path[AMBER_INPTRAJ];
    const md_rerun_request request = {md_is_netcdf(path) ? &md_netcdf_format : &md_mdcrd_format, path,
                                      .minimises = true, .write = write_frame};
    *session->path[AMBER_MDINFO] = '\0';
    return md_job_prepare_rerun(session->job, &request, err);
}
