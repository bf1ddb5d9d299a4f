/* Virtual sites in a GROMACS molecule: the geometry that its bonds and angles imply, and the terms that a
 * rigid construction makes constant. A site's term lists the site and then its parents. */
#include "format/gromacs/top_reader.h"

#include "model/units.h"

#include <math.h>
#include <strings.h>

typedef struct {
    top_molecule *molecule;
    md_map terms; /* sites, bonds, constraints and angles by their atoms */
} geometry;

enum { SITE = -1, LENGTH = -2, CONSTRAINED = -3, CENTRE = -4 };

/* `middle` is an angle's apex or one of the tags above. */
static md_key key_of(int32_t a, int32_t middle, int32_t b)
{
    return (md_key){(uint64_t)(a < b ? a : b) << 32 | (uint32_t)(a < b ? b : a), (uint64_t)(int64_t)middle};
}

static const top_term *find(const geometry *g, int32_t a, int32_t middle, int32_t b)
{
    const int32_t index = md_map_get(&g->terms, key_of(a, middle, b));
    return index < 0 ? NULL : &g->molecule->terms.at[index];
}

/* grompp removes no terms for the centres of [ virtual_sitesn ], so they have a tag of their own. */
static bool is_virtual(const geometry *g, int32_t atom)
{
    return find(g, atom, SITE, 0) || find(g, atom, CENTRE, 0);
}

static bool is_site(top_kind kind)
{
    return kind >= TOP_SITE_1 && kind <= TOP_SITE_4FDN;
}

static bool is_constraint(top_kind kind)
{
    return kind == TOP_CONSTRAINT || kind == TOP_CONSTRAINT_UNLINKED;
}

static bool has_length(top_kind kind)
{
    return kind < TOP_CONSTRAINT || is_constraint(kind);
}

static bool is_angle(top_kind kind)
{
    return kind >= TOP_ANGLE && kind <= TOP_UREY_BRADLEY;
}

/* Backward, so that the first of two equal terms is found. */
static md_status index_terms(geometry *g, md_error *err)
{
    for (int32_t i = (int32_t)g->molecule->terms.count; i-- > 0;) {
        const top_term *t = &g->molecule->terms.at[i];
        const bool centre = t->kind == TOP_SITE_N && t->p[1] != 0;
        if ((is_site(t->kind) || centre) && is_virtual(g, t->atom[0]))
            return md_fail(err, MD_BAD_INPUT, "atom %d is a virtual site twice over", t->atom[0] + 1);
        if (is_site(t->kind) || centre)
            MD_TRY(md_map_put(&g->terms, key_of(t->atom[0], centre ? CENTRE : SITE, 0), i, err));
        if (has_length(t->kind))
            MD_TRY(md_map_put(&g->terms, key_of(t->atom[0], LENGTH, t->atom[1]), i, err));
        if (is_constraint(t->kind))
            MD_TRY(md_map_put(&g->terms, key_of(t->atom[0], CONSTRAINED, t->atom[1]), i, err));
        if (is_angle(t->kind))
            MD_TRY(md_map_put(&g->terms, key_of(t->atom[0], t->atom[1], t->atom[2]), i, err));
    }
    return MD_OK;
}

/* These two give not a number for a term that is missing. */
static double length(const geometry *g, int32_t a, int32_t b)
{
    const top_term *term = find(g, a, LENGTH, b);
    return term ? term->p[0] : NAN;
}

static double angle(const geometry *g, int32_t a, int32_t apex, int32_t b)
{
    const top_term *term = find(g, a, apex, b);
    return term ? term->p[0] * (MD_PI / 180) : NAN;
}

static bool is_dummy_mass(const geometry *g, int32_t atom)
{
    const char *type = g->molecule->system.labels.at[atom].type;
    return strncasecmp(type, "MNH", 3) == 0 || strncasecmp(type, "MCH3", 4) == 0;
}

/* A CH3 or NH3 group that two dummy masses carry. Its heavy atom follows them and lies on the axis; one
 * hydrogen is in their plane, and two are a third of a turn from it. */
static void derive_rotor(const geometry *g, top_term *site)
{
    const int32_t base = site->atom[1], *mass = &site->atom[2],
                  heavy = (mass[0] > mass[1] ? mass[0] : mass[1]) + 1;
    const double arm = length(g, base, mass[0]) == length(g, base, mass[1]) ? length(g, base, mass[0]) : NAN;
    const double mass_radius = length(g, mass[0], mass[1]) / 2,
                 mass_height = sqrt(arm * arm - mass_radius * mass_radius);
    double height = length(g, base, heavy), radius = 0;
    if (site->atom[0] != heavy) {
        const double bond = length(g, heavy, site->atom[0]), bend = angle(g, base, heavy, site->atom[0]);
        height -= bond * cos(bend), radius = bond * sin(bend);
    }
    const double turn = site->kind == TOP_SITE_3OUT ? 2 * MD_PI / 3 : 0;
    site->p[0] = (height / mass_height + radius * cos(turn) / mass_radius) / 2;
    site->p[1] = (height / mass_height - radius * cos(turn) / mass_radius) / 2;
    site->p[2] = radius * sin(turn) / (2 * mass_height * mass_radius);
}

static void derive(const geometry *g, top_term *site)
{
    const int32_t *atom = site->atom;
    const double bond = length(g, atom[0], atom[1]);
    double arm[3] = {0}, bend[3] = {0}, *p = site->p;
    for (int i = 0; i + 2 < site->atoms; i++)
        arm[i] = length(g, atom[1], atom[i + 2]), bend[i] = angle(g, atom[0], atom[1], atom[i + 2]);
    if ((site->kind == TOP_SITE_3 || site->kind == TOP_SITE_3OUT) && is_dummy_mass(g, atom[2]) &&
        is_dummy_mass(g, atom[3])) {
        derive_rotor(g, site);
    } else if (site->kind == TOP_SITE_3FD) {
        p[0] = arm[0] * sin(bend[0]) / (arm[0] * sin(bend[0]) + arm[1] * sin(bend[1])), p[1] = -bond;
    } else if (site->kind == TOP_SITE_3FAD) {
        p[0] = (site->mirrored ? -180 : 180) / MD_PI * bend[0], p[1] = bond;
    } else if (site->kind == TOP_SITE_3OUT) {
        const double between = angle(g, atom[2], atom[1], atom[3]), c = cos(between), s = sin(between);
        const double along[2] = {bond * cos(bend[0]), bond * cos(bend[1])};
        const double u = (along[0] - c * along[1]) / (s * s), v = (along[1] - c * along[0]) / (s * s);
        p[0] = u / arm[0], p[1] = v / arm[1];
        p[2] = -sqrt(bond * bond - u * along[0] - v * along[1]) / (arm[0] * arm[1] * s);
    } else if (site->kind == TOP_SITE_4FDN) {
        for (int i = 0; i < 2; i++)
            p[i] = arm[0] * cos(bend[0]) / (arm[i + 1] * cos(bend[i + 1]));
        p[2] = bond;
    } else {
        p[0] = NAN;
    }
    if (site->kind == TOP_SITE_3OUT && site->mirrored)
        p[2] = -p[2];
}

/* Its place among the site's parents, or -1. */
static int parent_place(const top_term *site, int32_t atom)
{
    for (int p = 1; p < site->atoms; p++)
        if (site->atom[p] == atom)
            return p - 1;
    return -1;
}

static bool share_parents(const top_term *a, const top_term *b)
{
    bool same = a->atoms == b->atoms;
    for (int p = 1; p < a->atoms; p++)
        same &= parent_place(b, a->atom[p]) >= 0;
    return same;
}

static bool has_rigid_parents(const geometry *g, const top_term *site)
{
    bool rigid = true;
    for (int p = 1; p < site->atoms; p++)
        rigid &= find(g, site->atom[p], CONSTRAINED, site->atom[p + 1 < site->atoms ? p + 1 : 1]) != NULL;
    return rigid;
}

static bool keeps_distance(top_kind kind)
{
    return kind == TOP_SITE_3FD || kind == TOP_SITE_3FAD || kind == TOP_SITE_4FD || kind == TOP_SITE_4FDN;
}

/* Whether grompp takes the term for constant: its atoms are all sites of one set of parents, or those
 * parents, and the construction or constraints among the parents fix it. */
static bool is_constant(const geometry *g, const top_term *term)
{
    const top_term *first = NULL;
    bool one_frame = true, fixed_by_form = true;
    for (int a = 0; a < term->atoms; a++) {
        const top_term *site = find(g, term->atom[a], SITE, 0);
        if (!site)
            continue;
        const bool at_length =
            keeps_distance(site->kind) || (site->kind == TOP_SITE_3OUT && is_constraint(term->kind));
        if (term->atoms == 2 && at_length && term->atom[1 - a] == site->atom[1] &&
            !find(g, site->atom[1], SITE, 0))
            return true;
        first = first ? first : site;
        /* In a dihedral, it compares only sites that have equally many parents. */
        one_frame &= share_parents(first, site) || (term->atoms == 4 && first->atoms != site->atoms);
        fixed_by_form &= term->atoms == 2 ? keeps_distance(site->kind) : site->kind == TOP_SITE_3FAD;
    }
    for (int a = 0; first && a < term->atoms; a++)
        if (!find(g, term->atom[a], SITE, 0)) {
            one_frame &= parent_place(first, term->atom[a]) >= 0;
            fixed_by_form &= parent_place(first, term->atom[a]) < 2;
        }
    return first && one_frame && (term->atoms == 4 || fixed_by_form || has_rigid_parents(g, first));
}

static md_status settle(geometry *g, bool keeps_constant_terms, md_error *err)
{
    top_molecule *molecule = g->molecule;
    MD_TRY(index_terms(g, err));
    for (size_t i = 0; i < molecule->terms.count; i++) {
        top_term *term = &molecule->terms.at[i];
        if (term->derived)
            derive(g, term);
        if (term->derived && !isfinite(term->p[0] + term->p[1] + term->p[2]))
            return md_fail(err, MD_BAD_INPUT,
                           "virtual site %d has no parameters, and its bonds and angles do not give them",
                           term->atom[0] + 1);
        if ((has_length(term->kind) || is_angle(term->kind) || term->kind == TOP_PROPER ||
             term->kind == TOP_IMPROPER) &&
            !keeps_constant_terms && is_constant(g, term))
            term->kind = term->kind < TOP_CONNECTION ? TOP_CONNECTION : TOP_REMOVED;
        if (is_constraint(term->kind) && (is_virtual(g, term->atom[0]) || is_virtual(g, term->atom[1])))
            return md_fail(err, MD_BAD_INPUT, "the constraint between atoms %d and %d acts on a virtual site",
                           term->atom[0] + 1, term->atom[1] + 1);
    }
    return MD_OK;
}

md_status top_settle_sites(top_molecule *molecule, bool keeps_constant_terms, md_error *err)
{
    bool any = false;
    for (size_t i = 0; i < molecule->terms.count; i++)
        any |= is_site(molecule->terms.at[i].kind) || molecule->terms.at[i].kind == TOP_SITE_N;
    geometry g = {molecule, {0}};
    const md_status status = any ? settle(&g, keeps_constant_terms, err) : MD_OK;
    md_map_free(&g.terms);
    return status;
}
