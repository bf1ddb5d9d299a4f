/* energy_log.h: the energies in a log of NAMD, of sander or pmemd, of GROMACS, or of anymd in their dialects.
 * Units: model/units.h, with density in g/cm^3. */
#ifndef ANYMD_FORMAT_LOG_ENERGY_LOG_H
#define ANYMD_FORMAT_LOG_ENERGY_LOG_H

#include "model/list.h"

#include <stdbool.h>

typedef enum {
    MD_LOG_POTENTIAL,
    MD_LOG_KINETIC,
    MD_LOG_TOTAL,
    MD_LOG_CONSERVED,
    MD_LOG_TEMPERATURE,
    MD_LOG_PRESSURE,
    MD_LOG_GROUP_PRESSURE,
    MD_LOG_DENSITY,
    MD_LOG_VOLUME,
    MD_LOG_LARGEST_FORCE,
    MD_LOG_QUANTITIES
} md_log_quantity;

typedef enum { MD_LOG_NAMD, MD_LOG_AMBER, MD_LOG_GROMACS } md_log_layout;

/* NaN is what the log does not give, and infinity a field that overflowed or held no number. */
typedef struct {
    double step, time; /* counted on through all pieces */
    double clock;      /* the step or time that the log itself orders its samples by */
    double value[MD_LOG_QUANTITIES];
} md_log_sample;

/* Samples in order. Where a log's clock goes back into the current piece, as a resumed run's does, the later
 * samples replace the earlier ones. Where it goes back to the piece's start or before, a new piece follows.
 */
typedef struct {
    MD_LIST(md_log_sample) samples;
    size_t piece; /* where the last piece starts */
    double step_offset, time_offset;
    md_log_layout layout; /* of that piece */
} md_log_track;

/* A zeroed log is empty. */
typedef struct {
    md_log_track dynamics, minimisation;
    unsigned layouts;                   /* a bit for each that was met */
    size_t damaged, replaced, restarts; /* records that could not be read, that a resumed run took again, and
                                           that began a new piece */
    struct {
        double timestep, step, time; /* NAMD prints only steps; this is the pace since a known moment */
    } pace;
} md_energy_log;

/* Adds a file to the log, as the next part of one run. It fails only on a file that is not text or cannot be
 * read; averages and lines of any other kind are passed over. GROMACS prints no density, so that comes from
 * the run's .edr file, if one lies beside the log. Free the log even after a failure. */
md_status md_energy_log_read(md_energy_log *log, const char *path, md_error *err);
void md_energy_log_free(md_energy_log *log);

#endif
