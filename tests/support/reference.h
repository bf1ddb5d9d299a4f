/* reference.h: the model's potential in plain double-precision formulas, over all pairs and images.
 * It takes only data types and vector arithmetic from src/. Time grows with the square of the atoms. */
#ifndef ANYMD_TESTS_REFERENCE_H
#define ANYMD_TESTS_REFERENCE_H

#include "engine/simulation.h"

/* One kernel's share. Forces on sites are passed to their parents, and those on fixed atoms are zero. */
typedef struct {
    double energy;
    md_tensor virial;
    md_vec *force;
} reference_part;

typedef struct {
    const md_system *system;
    const md_protocol *protocol;
    md_cell cell;
    md_vec dual[3];   /* zero where the cell is not periodic */
    md_vec *position; /* with the sites rebuilt */

    double energy[MD_E_COUNT], potential;
    reference_part part[MD_KERNEL_COUNT]; /* the pairs have the self and tail terms */
    md_vec *force;                        /* as md_simulation_forces */
    md_tensor force_virial, fixed_virial; /* as md_measurement */
} reference;

/* The reciprocal sum is always converged. Ewald's real-space sum is either cut as the protocol says, or
 * converged as well, without a shift. */
typedef enum { REFERENCE_AS_CUT, REFERENCE_CONVERGED } reference_ewald;

void reference_evaluate(reference *r, const md_system *system, const md_protocol *protocol,
                        const md_state *state, reference_ewald ewald);
void reference_free(reference *r);

/* Geometry, which test systems are built with too. */
void reference_set_cell(reference *r, const md_cell *cell);
/* The shortest image of d, if that is under half the cell's least width. */
md_vec reference_nearest(const reference *r, md_vec d);
double reference_angle(md_vec a, md_vec b, md_vec c);
double reference_torsion(md_vec a, md_vec b, md_vec c, md_vec d);
/* The point x at `distance` from a, with `angle` in (x, a, b) and `torsion` in (x, a, b, c). */
md_vec reference_place(md_vec a, md_vec b, md_vec c, double distance, double angle, double torsion);
/* Of MD_SITE_FURTHER, only what it adds. A missing parent stands at the first. */
md_vec reference_site(const md_site *site, const md_vec parent[4]);

/* For the other reference_*.c. */
void reference_add_energy(reference *r, md_kernel kernel, md_energy term, double energy);
/* `lever` is where the force acts, from any point that the whole term shares. */
void reference_add_force(reference *r, md_kernel kernel, int32_t atom, md_vec force, md_vec lever);
bool reference_skips(const reference *r, const int32_t *atom, int count);
/* The atoms' positions, each in the image nearest to the one before. */
void reference_gather(const reference *r, const int32_t *atom, int count, md_vec *x);
/* The gradient with respect to x[which], by five-point differences: good to about ten digits. */
md_vec reference_gradient(double (*function)(const void *context, const md_vec *x), const void *context,
                          md_vec *x, int which);
/* Of a pair that is not excluded, without the mesh. */
double reference_pair_energy(const md_interactions *in, md_lj lj, double charges, double r);
void reference_add_solvent(reference *r);
void reference_add_outer(reference *r);
void reference_add_drudes(reference *r);
void reference_add_biases(reference *r, int64_t step);
void reference_add_variables(reference *r, int64_t step);
void reference_add_bonded(reference *r);
void reference_add_specials(reference *r);
void reference_add_pairs(reference *r, reference_ewald ewald);

#endif
