/* The terms of a GROMACS topology that become the model's special terms. */
#include "format/gromacs/top_reader.h"

static const struct {
    md_special_form form;
    md_energy energy; /* zero for a kind that is not special */
} kinds[TOP_REMOVED + 1] = {
    [TOP_BOND_MORSE] = {MD_SPECIAL_MORSE, MD_E_BOND_MORSE},
    [TOP_BOND_CUBIC] = {MD_SPECIAL_POLYNOMIAL, MD_E_BOND_CUBIC},
    [TOP_BOND_FENE] = {MD_SPECIAL_FENE, MD_E_BOND_FENE},
    [TOP_BOND_TABLE] = {MD_SPECIAL_TABLE, MD_E_BOND_TABLE},
    [TOP_SPRING_TABLE] = {MD_SPECIAL_TABLE, MD_E_SPRING_TABLE},
    [TOP_PAIR_BARE] = {MD_SPECIAL_BARE_PAIR, MD_E_LJ},
    [TOP_BOND_BOND] = {MD_SPECIAL_BOND_BOND, MD_E_BOND_BOND},
    [TOP_BOND_ANGLE] = {MD_SPECIAL_BOND_ANGLE, MD_E_BOND_ANGLE},
    [TOP_ANGLE_TABLE] = {MD_SPECIAL_TABLE, MD_E_ANGLE_TABLE},
    [TOP_ANGLE_QUARTIC] = {MD_SPECIAL_POLYNOMIAL, MD_E_ANGLE_QUARTIC},
    [TOP_ANGLE_LINEAR] = {MD_SPECIAL_LINEAR_ANGLE, MD_E_ANGLE_LINEAR},
    [TOP_ANGLE_RESTRICTED] = {MD_SPECIAL_RESTRICTED, MD_E_ANGLE_RESTRICTED},
    [TOP_TORSION_TABLE] = {MD_SPECIAL_TABLE, MD_E_TORSION_TABLE},
    [TOP_TORSION_RESTRICTED] = {MD_SPECIAL_RESTRICTED, MD_E_TORSION_RESTRICTED},
    [TOP_BENDING_TORSION] = {MD_SPECIAL_BENDING_TORSION, MD_E_TORSION_BENDING},
    [TOP_DISTANCE_RESTRAINT] = {MD_SPECIAL_PAIR_SET, MD_E_DISTANCE_RESTRAINT},
    [TOP_ANGLE_RESTRAINT] = {MD_SPECIAL_ALIGNMENT, MD_E_ANGLE_RESTRAINT},
    [TOP_TILT_RESTRAINT] = {MD_SPECIAL_ALIGNMENT, MD_E_TILT_RESTRAINT},
};

bool top_is_special(top_kind kind)
{
    return kinds[kind].energy != 0;
}

#define WITH(...) ((md_special){.parameter = {__VA_ARGS__}})

/* Fills only the parameters, of any kind but a table. */
static md_special converted(const top_reader *reader, const top_term *t)
{
    const double *p = t->p, spring = 2 * HALF_SPRING, k = p[0] * KCAL;
    const md_lj lj = t->kind == TOP_PAIR_BARE ? top_lj(reader, p + 2) : (md_lj){0};
    switch (t->kind) {
    case TOP_BOND_MORSE:
        return WITH(p[1] * KCAL, 10 * p[0], p[2] / 10);
    case TOP_BOND_CUBIC:
        return WITH(10 * p[0], 0, 0, p[1] * spring, p[1] * spring * p[2] / 10);
    case TOP_BOND_FENE:
        return WITH(p[1] * HALF_SPRING, 10 * p[0]);
    case TOP_PAIR_BARE:
        return WITH(p[0] * p[1], lj.c12, lj.c6);
    case TOP_BOND_BOND:
        return WITH(p[2] * spring, 10 * p[0], 10 * p[1]);
    case TOP_BOND_ANGLE:
        return WITH(p[3] * spring, 10 * p[0], 10 * p[1], 10 * p[2]);
    case TOP_ANGLE_QUARTIC:
        return WITH(p[0] * RADIANS, p[1] * KCAL, p[2] * KCAL, p[3] * KCAL, p[4] * KCAL, p[5] * KCAL);
    case TOP_ANGLE_LINEAR:
        return WITH(p[1] * HALF_SPRING, p[0]);
    case TOP_BENDING_TORSION:
        return WITH(k * p[1], k * p[2], k * p[3], k * p[4], k * p[5]);
    case TOP_DISTANCE_RESTRAINT:
        return WITH(reader->request->distance_restraint_constant * p[5] * HALF_SPRING, 10 * p[2], 10 * p[3],
                    10 * p[4]);
    case TOP_ANGLE_RESTRAINT:
    case TOP_TILT_RESTRAINT:
        return WITH(p[1] * KCAL, p[0] * RADIANS, p[2]);
    default: /* restricted */
        return WITH(p[1] * KCAL / 2, p[0] * RADIANS);
    }
}

/* Adjacent pairs with one label are one restraint. */
static md_special_form restraint_form(const top_reader *reader, const top_term *t, const top_term *before)
{
    if (before && before->kind == t->kind && before->p[0] == t->p[0])
        return MD_SPECIAL_FURTHER_PAIR;
    return reader->request->spreads_restraints_evenly && t->p[1] != 2 ? MD_SPECIAL_EVEN_PAIR_SET
                                                                      : MD_SPECIAL_PAIR_SET;
}

md_status top_add_special(top_reader *reader, md_system *system, const top_term *t, const top_term *before,
                          md_error *err)
{
    md_special special = converted(reader, t);
    if (kinds[t->kind].form == MD_SPECIAL_TABLE) {
        top_table table;
        MD_TRY(top_find_table(reader, "bad"[t->atoms - 2], t -> p[0], &table, err));
        special = WITH(t->p[1], table.start, table.step);
        special.first_point = table.first_point, special.points = table.points;
    }
    special.form =
        t->kind == TOP_DISTANCE_RESTRAINT ? restraint_form(reader, t, before) : kinds[t->kind].form;
    special.energy = kinds[t->kind].energy;
    for (int a = 0; a < 4; a++)
        special.atom[a] = a < t->atoms ? t->atom[a] : -1;
    return md_list_push(&system->specials, err, special);
}
