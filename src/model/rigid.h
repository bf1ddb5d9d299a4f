/* rigid.h: turning flexible bonds into constraints. */
#ifndef ANYMD_MODEL_RIGID_H
#define ANYMD_MODEL_RIGID_H

#include "model/system.h"

typedef enum { MD_RIGID_NONE, MD_RIGID_WATER, MD_RIGID_HYDROGEN } md_rigid;

/* Constraints replace the chosen bonds, and the angle of each water; without an angle, the H-H bond gives the
 * water's shape. Terms among fixed atoms stay as they are. Bonds without stiffness are then removed.
 * Hydrogens and fixed atoms must already be marked. */
md_status md_make_rigid(md_system *system, md_rigid rigid, md_error *err);

#endif
