/* tpr.h: the run input that grompp writes, of GROMACS 2020 to 2026 and in either precision. */
#ifndef ANYMD_FORMAT_GROMACS_TPR_H
#define ANYMD_FORMAT_GROMACS_TPR_H

#include "format/gromacs/cpt.h"
#include "format/gromacs/ndx.h"
#include "format/gromacs/top.h"
#include "model/state.h"

/* As a line of an .mdp file would give it. */
typedef struct {
    char *key, *value;
    double number; /* its last value, as the file has it */
} md_tpr_setting;

typedef MD_LIST(md_tpr_setting) md_tpr_settings;

/* The masses are repartitioned and the bonds constrained already, so no setting asks for that. */
typedef struct {
    md_tpr_settings settings;
    md_tpr_settings carried; /* the texts that Colvars reads, under the file's own keys */
    md_ndx groups;           /* that the settings name */
    md_system system;
    md_top_summary summary;
    md_state state;
    bool has_velocities;
    md_cpt_layout cpt_layout;
} md_tpr;

/* Of the request, only the path, the tables and the remarks count, and the last must be given. After a
 * failure, the settings are those that were read until then. The parts are freed one by one, whatever the
 * result. */
md_status md_tpr_read(md_tpr *tpr, const md_top_request *request, md_error *err);
void md_tpr_free_settings(md_tpr_settings *settings);

#endif
