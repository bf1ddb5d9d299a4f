/* random_system.h: seeded systems that hold every kind of term, loose enough to run without minimising. */
#ifndef ANYMD_TESTS_RANDOM_SYSTEM_H
#define ANYMD_TESTS_RANDOM_SYSTEM_H

#include "model/protocol.h"
#include "model/state.h"
#include "model/system.h"

typedef struct {
    unsigned short bits[3];
} random_stream;

random_stream random_seeded(unsigned seed);
double random_between(random_stream *random, double least, double most);
/* Each component is normal with this deviation. */
md_vec random_vector(random_stream *random, double deviation);

/* A skewed cell is also turned, and left-handed half of the time. The origin is random. */
md_cell random_cell(random_stream *random, int periodic_edges, const double width[3], bool skewed);

typedef struct {
    unsigned seed;
    md_cell cell;
    double extent; /* how far molecules spread along directions that are not periodic */
    int waters, chains, ions;
    bool rigid;      /* water, and bonds to hydrogen */
    bool sites;      /* on every second water, and one of each form on the longer chains */
    bool fixed;      /* every fifth molecule without sites, and the first atoms of the chains */
    bool restraints; /* of every exponent and choice of axes */
    bool c4;
    bool scattered; /* molecules lie up to three cells away */
    double temperature;
} random_recipe;

typedef struct {
    md_system system;
    md_state state;
    md_protocol protocol; /* NVE at 1 fs, with both potentials cut plainly at 7 A and a switch set at 5 A */
} random_system;

void random_system_build(random_system *built, const random_recipe *recipe);
void random_system_free(random_system *built);

/* Deforms the positions and the cell about its origin: component `row` gains `amount` times `column`. */
void strain_state(md_state *state, int row, int column, double amount);

#endif
