/* sides.h: builds a system's alchemy, and looks at one side of it. */
#ifndef ANYMD_MODEL_SIDES_H
#define ANYMD_MODEL_SIDES_H

#include "model/protocol.h"
#include "model/system.h"

/* A Lennard-Jones type that meets nothing, which is added if there is none. */
md_status md_find_inert_type(md_system *system, int32_t *type, md_error *err);

/* These give the ordinary terms as changing ones, with both sets of parameters alike. */
md_changing_term md_changing_bond(const md_bond *bond);
md_changing_term md_changing_angle(const md_angle *angle);
md_changing_term md_changing_torsion(const md_torsion *torsion);

enum { MD_NO_SIDE = -1, MD_BOTH_SIDES = -2 };

/* The one side that some of these atoms are on, given each atom's. */
int md_side_of_atoms(const int8_t *side, const int32_t *atom, int count);

/* Makes each atom that has a side exist only there. All have a soft core if `soft` is NULL. */
md_status md_confine_atoms(md_system *system, const int8_t *side, const bool *soft, md_error *err);

/* The same for 1-4 pairs, and for bonds, angles and torsions. A term for which the rule gives no side stays
 * as it is. One that it finds on both is dropped, unless it is a bond. */
typedef int md_side_rule(const void *context, const int32_t *atom, int count);
md_status md_confine_pairs(md_system *system, md_side_rule *side_of, const void *context, bool soft,
                           md_error *err);
md_status md_confine_bonded(md_system *system, md_side_rule *side_of, const void *context, md_error *err);

/* Call it once the lists of md_alchemy are filled. Takes the changing atoms' parameters out of the system's
 * atoms. A constraint's tension can only be found with those of all that are joined to it, so it also adds
 * these to `lengths`. */
md_status md_alchemy_finish(md_system *system, md_error *err);

/* Gives the system the masses, lengths and stiffness of a blend. */
void md_alchemy_apply(md_system *system, const md_blend *blend);

/* An atom's charge as its topology has it, for plug-ins and scripts. Along a path of states that is the
 * first side's; a confined atom has only one. */
double md_given_charge(const md_system *system, int32_t atom);

enum { MD_LARGER_SIDE = -3 }; /* each atom takes the side on which it has more charge */

/* A copy in which the changing atoms have the parameters of one side. It shares every list but `atoms`, which
 * the caller frees. */
md_status md_system_of_side(md_system *copy, const md_system *system, int side, md_error *err);

typedef md_status md_tail_rule(md_interactions *interactions, const md_system *system, md_error *err);

/* Sets the long-range correction of the atoms that do not change, and what each side adds to that. */
md_status md_set_side_tails(md_system *system, md_interactions *interactions, md_tail_rule *set_tail,
                            md_error *err);

#endif
