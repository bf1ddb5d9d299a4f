/* psf.h: protein structure files: the standard, EXT, NAMD and X-PLOR layouts, with type names or numbers. */
#ifndef ANYMD_FORMAT_CHARMM_PSF_H
#define ANYMD_FORMAT_CHARMM_PSF_H

#include "format/charmm/parameters.h"

typedef struct {
    bool terms_need_copies; /* X-PLOR: a torsion type has as many terms as its most repeated torsion has
                               copies */
    bool geometric_sigma;   /* in place of the arithmetic mean */
    int excluded_links;     /* atoms up to this many links apart are excluded: 0 to 3 */
    bool pairs;             /* those three links apart are 1-4 pairs */
    double pair_coulomb_scale;
    bool four_site_water; /* a massless atom after O, H and H needs no !NUMLP entry */
    /* Of the first so many atoms, as md_side_of_atoms takes them. A term on both sides needs no parameters.
     */
    const int8_t *sides;
    size_t side_count;
    bool drude; /* Drude particles are expected */
} md_psf_rules;

/* Fills an empty system, which the caller frees even after a failure. Bonds without stiffness are kept for
 * md_make_rigid but are not links. Hydrogens are not marked. */
md_status md_read_psf(md_system *system, const char *path, const md_charmm_parameters *parameters,
                      const md_psf_rules *rules, md_error *err);

#endif
