/* system.h: atoms and their interactions, as plain data that knows no dialect. Units: model/units.h.
 * Atom numbers start at zero. No energy has a factor of one half: readers convert. */
#ifndef ANYMD_MODEL_SYSTEM_H
#define ANYMD_MODEL_SYSTEM_H

#include "model/alchemy.h"
#include "model/drude.h"
#include "model/list.h"
#include "model/outer_forces.h"
#include "model/variables.h"

#include <stdbool.h>
#include <stdint.h>

#define MD_MAX_ATOMS 100000000

/* The parts in which the potential energy is reported. Dialects add them up under their own names. */
typedef enum {
    MD_E_BOND,
    MD_E_ANGLE,
    MD_E_UREY_BRADLEY,
    MD_E_TORSION,
    MD_E_TORSION_SERIES, /* torsions that were given as a power series */
    MD_E_IMPROPER,
    MD_E_IMPROPER_PERIODIC,
    MD_E_CMAP,
    MD_E_LJ_14,
    MD_E_COULOMB_14,
    MD_E_LJ,
    MD_E_LJ_TAIL,
    MD_E_COULOMB, /* pairs, with the self and exclusion terms */
    MD_E_MESH,    /* with the net-charge term */
    MD_E_SOLVATION,
    MD_E_POSITION_RESTRAINT,
    MD_E_RESTRAINT,
    MD_E_EXTERNAL, /* fields and biases */
    MD_E_BOND_QUARTIC,
    MD_E_ANGLE_COSINE,
    MD_E_TORSION_FOURIER, /* torsions that were given as a sum of cosines */
    MD_E_BOUNDARY,        /* walls around the system */
    MD_E_BOND_MORSE,
    MD_E_BOND_CUBIC,
    MD_E_BOND_FENE,
    MD_E_BOND_TABLE,
    MD_E_SPRING, /* this and the next two join atoms that are not chemically bonded */
    MD_E_SPRING_TABLE,
    MD_E_SPRING_FLAT,
    MD_E_ANGLE_RESTRICTED,
    MD_E_ANGLE_LINEAR,
    MD_E_ANGLE_QUARTIC,
    MD_E_ANGLE_TABLE,
    MD_E_BOND_BOND,
    MD_E_BOND_ANGLE,
    MD_E_TORSION_RESTRICTED,
    MD_E_TORSION_BENDING,
    MD_E_TORSION_TABLE,
    MD_E_POSITION_FLAT, /* position restraints with a flat bottom */
    MD_E_DISTANCE_RESTRAINT,
    MD_E_ANGLE_RESTRAINT,
    MD_E_TILT_RESTRAINT,
    MD_E_SURFACE,
    MD_E_PLUGIN, /* a bias that PLUMED adds */
    MD_E_BOOST,  /* see model/boost.h */
    MD_E_LJ_MESH,
    MD_E_PULL, /* biases, where a dialect reports them apart from fields */
    MD_E_COUNT
} md_energy;

enum { MD_FREE_TO_DRIFT = 254 }; /* the momentum set that is left alone */

typedef struct {
    double mass; /* zero for a virtual site */
    double charge;
    int32_t lj_type;
    bool hydrogen; /* joins the hydrogen group of the heavy atom that it is linked to */
    bool fixed;
    bool solute; /* see model/solute.h */
    /* A bit for each of x, y and z along which it does not move, unless that is all three. What constraints
     * would move it along those is dropped, so they hold only nearly. */
    uint8_t frozen_axes;
    uint8_t bath;         /* in md_thermostat.bath, if the thermostat has several */
    uint8_t momentum_set; /* each has its own drift removed */
    uint8_t energy_group; /* only for reports; see model/group_energy.h */
    bool drude;           /* a particle; see md_drude */
} md_atom;

/* What files and messages call an atom. No physics reads it. */
typedef struct {
    char name[9], type[9], residue_name[9], residue_id[9], segment[9];
    int32_t residue; /* counts residues from zero, in file order */
} md_label;

/* c12/r^12 - c6/r^6 - c4/r^4 */
typedef struct {
    double c12, c6, c4;
} md_lj;

typedef struct {
    int32_t atom[2];
} md_atom_pair;

typedef enum {
    MD_BOND_HARMONIC, /* k (r - length)^2 */
    MD_BOND_QUARTIC   /* k (r^2 - length^2)^2 */
} md_bond_form;

typedef struct {
    int32_t atom[2];
    md_bond_form form;
    md_energy energy;
    double k, length;
} md_bond;

typedef enum {
    MD_ANGLE_HARMONIC, /* k (theta - angle)^2 */
    MD_ANGLE_COSINE    /* k (cos theta - cos angle)^2 */
} md_angle_form;

typedef struct {
    int32_t atom[3];
    md_angle_form form;
    md_energy energy;
    double k, angle;
} md_angle;

typedef enum {
    MD_TORSION_PERIODIC, /* k (1 + cos(n phi - phase)); n = 0 gives a constant */
    MD_TORSION_HARMONIC  /* k (phi - phase)^2, the difference taken within half a turn */
} md_torsion_form;

/* phi is the IUPAC angle: zero for cis. Terms on the same atoms are cheapest when they are adjacent. */
typedef struct {
    int32_t atom[4];
    md_torsion_form form;
    md_energy energy;
    int32_t n;
    double k, phase;
} md_torsion;

/* size x size energies from cmap_values[first]. Both angles start at -pi and the second varies fastest.
 * Interpolation is bicubic, with derivatives from periodic splines. */
typedef struct {
    int32_t size;
    size_t first;
} md_cmap_grid;

typedef struct {
    int32_t atom[8]; /* two torsions */
    int32_t grid;
} md_cmap;

/* With (a, b, c, ...) the parameters, x the distance, angle or torsion of the term's atoms, rij the distance
 * between two of them, and u and v the vectors from atom 1 to atoms 0 and 2: */
typedef enum {
    MD_SPECIAL_POLYNOMIAL, /* b + c (x - a) + ... + f (x - a)^4, of a distance or an angle */
    MD_SPECIAL_MORSE,      /* a (1 - exp(-c (x - b)))^2 */
    MD_SPECIAL_FENE,       /* -a b^2 ln(1 - x^2/b^2); dynamics stops at x = b */
    MD_SPECIAL_BARE_PAIR,  /* a/x times Coulomb's constant in MD_E_COULOMB, and b/x^12 - c/x^6 */
    /* a times the cubic that has the table's values and slopes, which lie at x = b, b + c, b + 2c and so on.
     * Dynamics stops if a distance leaves the table. */
    MD_SPECIAL_TABLE,
    MD_SPECIAL_RESTRICTED, /* a (cos x - cos b)^2/sin^2 x, of an angle or a torsion */
    /* a (x - b)^2 for an angle whose cosine is held between -c and c. Beyond them, the force is still the
     * slope by the cosine at the limit, times the cosine's gradient. */
    MD_SPECIAL_CAPPED_ANGLE,
    MD_SPECIAL_LINEAR_ANGLE,    /* a |b u + (1 - b) v|^2 */
    MD_SPECIAL_BOND_BOND,       /* a (r01 - b) (r21 - c) */
    MD_SPECIAL_BOND_ANGLE,      /* a (r01 - b + r21 - c) (r02 - d) */
    MD_SPECIAL_BENDING_TORSION, /* (a + b cos x + ... + e cos^4 x) times the cubed sines of both angles */
    /* a (1 - cos(c (t - b))), where t is the angle between the vector from atom 0 to 1 and that from 2 to 3,
     * or else the z axis. c is a whole number. */
    MD_SPECIAL_ALIGNMENT,
    /* A well on R = (sum of r^-6)^(-1/6), over this pair and the further pairs after it: a (R - b)^2 below b,
     * and a (R - c)^2 above c, which goes on as a straight line beyond d. */
    MD_SPECIAL_PAIR_SET,
    MD_SPECIAL_EVEN_PAIR_SET, /* the same energy, but the pairs share its slope evenly, which does not
                                 conserve it */
    MD_SPECIAL_FURTHER_PAIR
} md_special_form;

/* The name of the sum of how far each pair set lies outside its flat part, in A. */
#define MD_SUM_VIOLATIONS "violations"

/* A bonded term of a form that few force fields have. */
typedef struct {
    int32_t atom[4]; /* -1 where unused */
    md_special_form form;
    md_energy energy;
    int32_t first_point, points; /* of its table, in md_system.table_points */
    double parameter[6];
} md_special;

typedef struct {
    double value, slope;
} md_table_point;

/* A 1-4 pair. It must also be among the exclusions. */
typedef struct {
    int32_t atom[2];
    double charge_product; /* e^2, already scaled */
    double c12, c6;
} md_pair;

/* k d^exponent, where d is the distance to the reference's nearest image along the chosen axes. In a skewed
 * cell, that image would jump sideways as the atom travels along a free axis. So a neighbouring image takes
 * its place if that is nearer along the chosen axes, and lies over a quarter of the cell's least width from
 * it along them. */
typedef struct {
    int32_t atom;
    int32_t exponent;
    bool axis[3];
    double k;
    md_vec reference;
    /* If positive, d counts only from this distance outward; if negative, from its size inward. */
    double flat;
    bool flat_bottomed;   /* reported in MD_E_POSITION_FLAT, even if `flat` is zero */
    bool diagonal_virial; /* it adds nothing to the rest of the tensor */
    md_vec arm; /* under MD_REFERENCES_SCALE, to the reference from the point that follows the cell */
} md_position_restraint;

/* A flat-bottomed well on the distance, angle or torsion x of two, three or four atoms. It is zero from
 * edge[1] to edge[2], k[0] (x - edge[1])^2 below and k[1] (x - edge[2])^2 above, and goes on as a straight
 * line beyond edge[0] and edge[3]. Edges ascend and may be infinite, except that a torsion is taken within
 * half a turn of the mean of edge[1] and edge[2]. */
typedef struct {
    int32_t atom[4]; /* -1 where unused */
    md_energy energy;
    double edge[4], k[2];
} md_well;

/* The factor on all wells is linear between such points, which are in order, and level beyond the ends. */
typedef struct {
    double step, weight;
} md_weight_point;

/* An atom in generalized Born solvent; see md_solvent. With r0 = radius - offset, it screens the other atoms
 * as a sphere of radius scale r0. The scale may be negative. */
typedef struct {
    double radius, offset, scale;
    double alpha, beta, gamma;
} md_born_atom;

/* An atom's part of the surface; see md_surface. */
typedef struct {
    double radius; /* with the probe's; zero for an atom that has no surface and hides none */
    double p[4];
} md_surface_atom;

/* A rigid water is three of these; the engine finds the triangle and uses SETTLE. */
typedef struct {
    int32_t atom[2];
    double length;
} md_constraint;

/* With r0 the first parent's position, u = r1 - r0, v = r2 - r0, and (a, b, c) the parameters: */
typedef enum {
    MD_SITE_LINEAR,       /* r0 + a u + b v + c u x v */
    MD_SITE_ALONG,        /* r0 + (a + b/|u|) u; two parents */
    MD_SITE_BISECTOR,     /* r0 + a w/|w|, w = u/|u| + v/|v| */
    MD_SITE_INTERNAL,     /* at distance a from r0, angle b to r1, and torsion c in (site, r0, r1, r2) */
    MD_SITE_MIDPOINT,     /* the same, with the point half way from r1 to r2 in place of r1 */
    MD_SITE_TOWARD,       /* r0 + b w/|w|, w = (1 - a) u + a v */
    MD_SITE_NORMAL,       /* r0 + c w/|w|, w = (a v - u) x (b (r3 - r0) - u); four parents */
    MD_SITE_TOWARD_PLANE, /* r0 + c w/|w|, w = (1 - a - b) u + a v + b (r3 - r0); four parents */
    /* r0 plus a, b and c along the directions of U + V, V - U and U x V, where U and V are those of u and v.
     * With a fourth parent, r3 - r0 is first added to u and to v. */
    MD_SITE_FRAME,
    MD_SITE_WEIGHTED, /* r0 + a u + b v + c (r3 - r0) */
    MD_SITE_FURTHER   /* adds a u + b v + c (r3 - r0) to the entry before, which has the same atom and r0 */
} md_site_form;

typedef struct {
    int32_t atom;
    int32_t parent[4]; /* -1 where unused; a parent may be another site */
    md_site_form form;
    double parameter[3];
} md_site;

typedef struct {
    MD_LIST(md_atom) atoms;
    MD_LIST(md_label) labels;    /* one per atom, or none */
    double charge_shift;         /* what a reader has added to every charge, to make their sum zero */
    MD_LIST(md_atom_pair) links; /* chemical bonds, rigid ones too; they define molecules and groups */

    int32_t lj_type_count;
    MD_LIST(md_lj) lj;                /* symmetric, lj_type_count squared */
    MD_LIST(md_atom_pair) exclusions; /* in any order; repeats are harmless */

    MD_LIST(md_bond) bonds; /* without those that a constraint replaces */
    MD_LIST(md_angle) angles;
    MD_LIST(md_torsion) torsions;
    MD_LIST(md_cmap) cmaps;
    MD_LIST(md_cmap_grid) cmap_grids;
    MD_LIST(double) cmap_values;
    MD_LIST(md_special) specials;
    MD_LIST(md_table_point) table_points;
    MD_LIST(md_pair) pairs;
    MD_LIST(md_position_restraint) position_restraints;
    MD_LIST(md_constraint) constraints;
    MD_LIST(md_site) sites;
    md_alchemy alchemy;

    MD_LIST(md_drude) drudes;
    MD_LIST(md_anisotropy) anisotropies;
    MD_LIST(md_thole) tholes;
    MD_LIST(double) screening; /* laid out as `lj`, or empty; see md_drude_terms */

    MD_LIST(md_born_atom) born;       /* one per atom, or none */
    MD_LIST(md_surface_atom) surface; /* the same */
    MD_LIST(md_push) pushes;
    MD_LIST(md_grid) grids;
    MD_LIST(float) grid_values;
    MD_LIST(md_grid_atom) grid_atoms;
    MD_LIST(md_well) wells;
    MD_LIST(md_weight_point) well_weights; /* none for a factor of one */
    MD_LIST(md_member) members;
    MD_LIST(md_selection) selections;
    MD_LIST(md_variable) variables;
    MD_LIST(md_bias) biases;
    MD_LIST(double) bias_shares;
    MD_LIST(double) history; /* the md_ledger that a simulation starts with, or none */
} md_system;

/* The atoms that are virtual sites. One may have several entries in `sites`. */
size_t md_count_sites(const md_system *system);

void md_system_free(md_system *system);

#endif
