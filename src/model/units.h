/* units.h: the model's units are Angstrom, picosecond, kcal/mol, amu, e, kelvin, bar and radian. */
#ifndef ANYMD_MODEL_UNITS_H
#define ANYMD_MODEL_UNITS_H

#define MD_PI 3.14159265358979323846
#define MD_KJ_PER_KCAL 4.184
#define MD_FS_PER_PS 1000.0
#define MD_ACCELERATION 418.4         /* A/ps^2 from kcal/mol/A per amu */
#define MD_BOLTZMANN 0.00198720425864 /* kcal/mol/K */
#define MD_COULOMB 332.0637133        /* kcal A/mol/e^2 */
#define MD_BAR 69476.95457            /* bar from kcal/mol/A^3 */

#endif
