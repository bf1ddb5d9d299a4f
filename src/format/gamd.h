/* gamd.h: the files in which Gaussian accelerated dynamics hands its statistics from one job to the next.
 * Readers set the start of each part of the boost that acts. */
#ifndef ANYMD_FORMAT_GAMD_H
#define ANYMD_FORMAT_GAMD_H

#include "format/output.h"
#include "model/boost.h"

/* NAMD's .gamd: a row D for the torsions and a row T for the total, with all their running statistics. */
md_status md_read_gamd_table(md_boost *boost, const char *path, md_error *err);
void md_write_gamd_table(md_output *file, const md_boost *boost, const md_boost_record *record);

/* Amber's gamd-restart.dat: the highest and lowest energy, the mean and the deviation of the total, and then
 * those of the torsions. */
md_status md_read_gamd_restart(md_boost *boost, const char *path, md_error *err);
void md_write_gamd_restart(md_output *file, const md_boost *boost, const md_boost_record *record);

#endif
