/* neck.h: the space between two atoms that water cannot enter, as a part of the Born integral:
 * height/(1 + x^2 + 0.3 x^6), with x the atoms' separation less `distance`, in Angstrom. */
#ifndef ANYMD_TERMS_SOLVENT_NECK_H
#define ANYMD_TERMS_SOLVENT_NECK_H

/* The tables hold radii from 1 to 2 A, and the nearest serves. */
enum { MD_NECK_RADII = 21, MD_NECK_RADII_PER_ANGSTROM = 20 };

/* A; a wider gap between the atoms' surfaces has no neck. */
#define MD_NECK_WIDEST_GAP 6.8

/* By the radius of the other atom, and then by that of the atom whose integral it is. */
extern const double md_neck_distance[MD_NECK_RADII][MD_NECK_RADII],
    md_neck_height[MD_NECK_RADII][MD_NECK_RADII];

#endif
