/* xsc.h: NAMD's extended system files: .xsc holds one cell, and .xst one per line. */
#ifndef ANYMD_FORMAT_XSC_H
#define ANYMD_FORMAT_XSC_H

#include "format/output.h"
#include "model/cell.h"

/* Reads the first record. Its step and strain rates are ignored. */
md_status md_read_xsc(const char *path, md_cell *cell, md_error *err);

/* `kind` completes the title, as in "trajectory". Only the periodic edges are written. */
void md_write_xsc_header(md_output *output, const char *kind, const md_cell *cell);
void md_write_xsc_record(md_output *output, int64_t step, const md_cell *cell);

#endif
