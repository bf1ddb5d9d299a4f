/* psf_terms.h: the half of the PSF reader that gives atoms and terms their parameters. */
#ifndef ANYMD_FORMAT_CHARMM_PSF_TERMS_H
#define ANYMD_FORMAT_CHARMM_PSF_TERMS_H

#include "format/charmm/psf.h"

typedef struct {
    int32_t atom[4];
    int32_t entry, copies;
    bool improper;
} md_psf_torsion;

typedef struct {
    double polarisability, thole;
    int32_t drude; /* in md_system.drudes, if the atom is a parent; or -1 */
} md_psf_polarity;

typedef struct {
    md_system *system;
    const md_charmm_parameters *parameters;
    const md_psf_rules *rules;
    const md_text *text; /* errors are at its current line */

    /* Until the end, an atom's lj_type is its type in the parameters. */
    MD_LIST(md_psf_torsion) torsions;
    md_map grid_by_entry;
    MD_LIST(md_psf_polarity) polarity; /* of each atom, if Drude particles are expected */
} md_psf_terms;

md_status md_psf_type_atom(md_psf_terms *terms, const char *type, md_atom *atom, md_error *err);
md_status md_psf_add_term(md_psf_terms *terms, md_parameter_kind kind, const int32_t *atom, md_error *err);
/* Adds the torsions, exclusions, 1-4 pairs and the Lennard-Jones table. */
md_status md_psf_finish(md_psf_terms *terms, md_error *err);
void md_psf_terms_free(md_psf_terms *terms);

#endif
