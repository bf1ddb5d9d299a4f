/* xsc.h: NAMD's extended system files: .xsc holds one cell, and .xst one per line. */
#ifndef ANYMD_FORMAT_NAMD_XSC_H
#define ANYMD_FORMAT_NAMD_XSC_H

#include "format/output.h"
#include "model/cell.h"

/* Reads the first record. Its step and shear rates are ignored; without strain rates, `strain_rate` (1/ps) is
 * left as it is. */
md_status md_read_xsc(const char *path, md_cell *cell, md_vec *strain_rate, md_error *err);

/* `kind` completes the title, as in "trajectory". Only the periodic edges are written, and `strain_rate` may
 * be NULL. */
void md_write_xsc_header(md_output *output, const char *kind, const md_cell *cell, bool with_rate);
void md_write_xsc_record(md_output *output, int64_t step, const md_cell *cell, const md_vec *strain_rate);

#endif
