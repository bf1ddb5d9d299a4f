#include "format/gromacs/cpt_tree.h"

#include "format/text.h"

#include <math.h>
#include <string.h>

enum { MOST_DEPTH = 16, NAME_SIZE = 64 };

/* Where the numbers under a name go, in their order and however they are nested. */
typedef struct {
    double *at;
    size_t room, count;
    double scale;
} target;

typedef struct {
    md_binary *in;
    md_cpt_couplings *couplings;
    target positions, velocities, box;
    md_chain *chains, *chain; /* of the part, and of the group, that is being read */
    int chain_count;
} walk;

static void read_name(md_binary *in, char name[NAME_SIZE])
{
    md_skip_bytes(in, 4); /* its length comes twice */
    md_get_string(in, name, NAME_SIZE);
}

static void note_chains(walk *w, const char *name, int depth)
{
    static const char group[] = "T-group #";
    int64_t number;
    if (depth == 0) {
        const bool of_baths = strcmp(name, "NoseHooverChainsData-System") == 0,
                   of_piston = strcmp(name, "NoseHooverChainsData-Barostat") == 0;
        w->chains = of_baths ? w->couplings->bath : &w->couplings->piston_bath;
        w->chain_count = of_baths ? MD_MAX_BATHS : of_piston;
        w->chain = NULL;
    } else if (strncmp(name, group, strlen(group)) == 0 &&
               md_word_integer(md_word_of(name + strlen(group)), &number)) {
        w->chain = number >= 0 && number < w->chain_count ? &w->chains[number] : NULL;
    }
}

/* `own` is room for a target that lasts only as long as its value. */
static target *target_of(walk *w, const char *name, target *own)
{
    if (strcmp(name, "positions") == 0)
        return &w->positions;
    if (strcmp(name, "velocities") == 0)
        return &w->velocities;
    if (strcmp(name, "box") == 0)
        return &w->box;
    if (strcmp(name, "box velocity") == 0)
        *own = (target){(double *)&w->couplings->edge_velocity, 9, 0, 10};
    else if (strcmp(name, "veta") == 0)
        *own = (target){&w->couplings->strain_rate, 1, 0, 1};
    else if (w->chain && strncmp(name, "xi", 2) == 0)
        *own = (target){name[2] ? w->chain->friction : w->chain->position, MD_LONGEST_CHAIN, 0, 1};
    else
        return NULL;
    return own;
}

static void take_number(md_binary *in, target *to, double value)
{
    if (!to)
        return;
    in->failed |= !(fabs(to->scale * value) < MD_MAX_COORDINATE);
    if (to->count < to->room)
        to->at[to->count] = to->scale * value;
    to->count++;
}

static void read_value(walk *w, int32_t tag, target *to, int depth)
{
    md_binary *in = w->in;
    char name[NAME_SIZE];
    in->failed |= depth > MOST_DEPTH || tag <= 0 || tag > 'z' || !strchr("OAsbcuilfd", tag);
    if (in->failed)
        return;
    if (tag == 'f' || tag == 'd')
        take_number(in, to, tag == 'f' ? md_get_float(in) : md_get_double(in));
    else if (tag == 's')
        read_name(in, name);
    else if (tag != 'O' && tag != 'A')
        md_skip_bytes(in, tag == 'l' ? 8 : 4);
    else
        for (size_t left = md_get_count(in, 8); left > 0 && !in->failed; left--) {
            target own, *inner = to;
            if (tag == 'O') {
                read_name(in, name);
                note_chains(w, name, depth);
                inner = to || depth == 0 ? to : target_of(w, name, &own);
            }
            read_value(w, md_get_int(in), inner, depth + 1);
        }
}

void md_cpt_read_trees(md_binary *in, md_cpt *cpt, md_state *state)
{
    const size_t numbers = 3 * state->atoms;
    md_cpt_couplings unused;
    read_value(&(walk){in, .couplings = &unused}, 'O', NULL, 0); /* that of the other modules */
    walk w = {in,
              &cpt->couplings,
              {(double *)state->position, numbers, 0, 10},
              {(double *)state->velocity, numbers, 0, 10},
              .box = {(double *)state->cell.edge, 9, 0, 10}};
    read_value(&w, 'O', NULL, 0);
    in->failed |= w.positions.count != numbers || w.velocities.count != numbers || w.box.count != 9 ||
                  !(md_cell_volume(&state->cell) > 0);
}
