/* psf_drudes.h: the part of the PSF reader for Drude force fields. A particle follows its parent in the file.
 */
#ifndef ANYMD_FORMAT_CHARMM_PSF_DRUDES_H
#define ANYMD_FORMAT_CHARMM_PSF_DRUDES_H

#include "format/charmm/psf_terms.h"

/* For each atom, before it is added. `columns` are its polarisability and Thole factor, which may be empty.
 */
md_status md_psf_note_polarity(md_psf_terms *terms, const md_word columns[2], md_atom *atom, md_error *err);
/* A bond that has a particle at either end. */
md_status md_psf_add_spring(md_psf_terms *terms, const int32_t atom[2], md_error *err);
/* Once the exclusions and 1-4 pairs are there, and before the types are numbered anew. */
md_status md_psf_add_tholes(md_psf_terms *terms, md_error *err);
/* `used` lists the types in the parameters, by their new numbers. */
md_status md_psf_tabulate_screening(md_psf_terms *terms, const int32_t *used, md_error *err);

#endif
