/* view.h: the atoms as kernels see them.
 *
 * Positions and velocities are double precision and keep one order for the whole run, in which each group (a
 * heavy atom and its hydrogens) is contiguous. Pair and mesh kernels work on a copy in spatial order, whose
 * places are called slots; forces are summed by slot, in fixed point. */
#ifndef ANYMD_ATOMS_VIEW_H
#define ANYMD_ATOMS_VIEW_H

#include "atoms/control.h"

enum { MD_GROUP_ATOMS = 5, MD_ZONE_NOTE_BYTES = 2560 };

typedef enum {
    MD_GROUP_FREE,
    MD_GROUP_STAR,
    MD_GROUP_WATER,
    MD_GROUP_SITE,
    MD_GROUP_NETWORKED
} md_group_kind;

typedef struct {
    int32_t size;
    md_group_kind kind;
    double mass[MD_GROUP_ATOMS];
    double inverse_mass[MD_GROUP_ATOMS]; /* zero if fixed */
    /* Squared constrained distances from member 0, or zero. Element 0 is between members 1 and 2. */
    double length2[MD_GROUP_ATOMS];
    /* Water's triangle: from its centre of mass to the apex and to the base, and half the base. */
    double apex, base, half_base, inverse_apex, inverse_base_length, hydrogen_share;
    float agility[MD_GROUP_ATOMS];     /* how far it strays, relative to the system's lightest atom */
    float persistence[MD_GROUP_ATOMS]; /* how long it keeps its course, relative to a hydrogen of water */
    uint32_t hydrogens;                /* a bit per member */
    uint8_t coupling_class[MD_GROUP_ATOMS];
    uint8_t drude;        /* the member that is the first one's Drude particle, which comes last; or zero */
    uint16_t frozen_axes; /* three bits for each member; see md_atom */
} md_group_type;

/* Coupled constraints; see networks.h. Their atoms are numbered from the first of them. */
enum { MD_NETWORK_COLOURS = 16 };

typedef struct {
    int32_t end[2];
    double length2, inverse_mass[2];
    md_vec bond; /* before the move */
    double pull; /* the second end has been moved by this times its inverse mass times the bond */
} md_network_link;

typedef struct {
    int32_t first_atom, end_atom, colours;
    int32_t first_link[MD_NETWORK_COLOURS + 1];
    int32_t first_seam, end_seam;
} md_network_batch;

/* See pieces.h. A piece has at most this many atoms, and as many links; it numbers both by itself. */
enum { MD_PIECE_ITEMS = 512, MD_PIECE_TUGS = 8 };

/* The atoms or links of a piece, for a team with so much memory. */
#define MD_PIECE_ROOM(team_bytes) ((team_bytes) > 8192 ? MD_PIECE_ITEMS : 64)

/* The links that move an atom, or an end (the side) of another link. Those that end there pull it forward. */
enum { MD_TUG_PRESENT = 1, MD_TUG_SIDE = 2, MD_TUG_FORWARD = 4, MD_TUG_LINK = 8 };

typedef struct __attribute__((aligned(16))) {
    uint16_t of[MD_PIECE_TUGS];
} md_tugs;

typedef struct {
    md_tugs tugs;
    double inverse_mass;
    int32_t atom;
} md_piece_atom;

typedef struct {
    md_tugs tugs;
    int32_t link, seam; /* among those of all networks; the seam may be -1 */
    int32_t end[2];
} md_piece_link;

typedef struct {
    int32_t batch, part, parts;
    int32_t first_atom, atoms, owned; /* its own atoms come first, and a link belongs with its first end */
    int32_t first_link, links;
    int32_t tugs; /* the most in any list */
} md_piece;

/* A link whose ends belong to different pieces. */
typedef struct {
    int32_t end[2];
    double length2;
    md_vec bond;
} md_seam;

typedef struct {
    int32_t batches, pieces, seams;
    int32_t first_group, first_atom; /* their groups lie just before the waters */
    int32_t teams;                   /* the last ones, which share the pieces */
    int32_t spared_teams;            /* those, or zero if they must help with a step's other groups too */
    GLOBAL md_network_batch *batch;
    GLOBAL md_network_link *link;
    GLOBAL md_piece *piece;
    GLOBAL md_piece_atom *piece_atom;
    GLOBAL md_piece_link *piece_link;
    GLOBAL md_seam *seam;
    GLOBAL md_vec *move, *piece_move; /* as solved by batch, and by piece */
    GLOBAL md_vec *undisturbed;       /* the move before friction and noise */
} md_network_view;

/* The cell edges by which an atom is brought into the cell. */
typedef struct __attribute__((aligned(8))) {
    int16_t at[4];
} md_image;

enum { MD_TYPE_FIXED = 1 << 30, MD_TYPE_MASK = MD_TYPE_FIXED - 1 };

/* A charge that only the mesh may see is stored times this, which leaves nothing of it for the pairs. */
#define MD_VEIL 0x1p-70
#define MD_LEAST_CHARGE 0x1p-60 /* of those that are not veiled */

MD_INLINE double md_plain_charge(double charge)
{
    return __builtin_fabs(charge) < 2 * MD_LEAST_CHARGE ? 0 : charge;
}

/* Force accumulators count these units per kcal/mol/A. */
#define MD_FORCE_SCALE(in_double) ((in_double) ? 0x1p34 : 0x1p15)
#define MD_WIDE_FORCE_SCALE 0x1p12

/* All that changes with the cell. */
typedef struct {
    md_vec edge[3], dual[3]; /* edges that are not periodic are zero, and so are their duals */
    md_vec origin, center;
    md_number near2; /* a vector whose square is less is its own nearest image */

    /* For the mesh. */
    md_number wave[3][3]; /* the wave vector of mode 1 along each axis */
    md_number per_volume;

    /* For the sort, whose own cells are small parts of this one. */
    md_vec to_cell[3]; /* to_cell[d] . position + cells[d]/2 is a cell coordinate */
    md_number cells_per_length[3];
    md_number longest_reach; /* A; beyond it, 27 images would not be enough */
} md_cell_view;

typedef struct {
    int32_t count, groups;
    int32_t first_water; /* the group; rigid waters come last */
    GLOBAL md_control *control;
    GLOBAL md_sum *team_sums; /* MD_SUMS for each team; they only grow, and may wrap */

    GLOBAL md_vec *position, *velocity;
    GLOBAL md_vec *output; /* on-step velocities or forces, on their way to the host */
    GLOBAL md_int2 *group; /* first atom, type */
    GLOBAL md_group_type *group_type;
    GLOBAL void *charge;
    GLOBAL int32_t *type; /* Lennard-Jones type, zero for none; with MD_TYPE_FIXED */

    /* Set by each sort. An atom may stray from its anchor (x, y, z) by its leash (w). */
    GLOBAL int32_t *slot;
    GLOBAL md_image *image;
    GLOBAL void *anchor;
    GLOBAL md_vec *sorted_position, *sorted_velocity; /* from which a resumed run builds the same list */

    int32_t slot_capacity;
    GLOBAL void *slot_xq; /* position about `center`, and charge */
    GLOBAL void *force;   /* on the host, a copy per thread */
    GLOBAL int64_t *wide_force;

    int32_t periodic_edges;
    md_cell_view cell; /* kernels read it through cell_of() */

    md_network_view networks;
    GLOBAL void *zone_notes; /* on the host, MD_ZONE_NOTE_BYTES per thread: where its copy may hold forces */
} md_atom_view;

#endif
