/* ensemble.h: an expanded ensemble, in which a run jumps between states of lambda or temperature by Monte
 * Carlo moves, and may learn the weights that make it visit them evenly. Units: model/units.h; weights are in
 * kT. */
#ifndef ANYMD_MODEL_ENSEMBLE_H
#define ANYMD_MODEL_ENSEMBLE_H

#include <stdbool.h>
#include <stdint.h>

enum { MD_MAX_ENSEMBLE_STATES = 256 };

typedef enum {
    MD_MOVE_NONE,
    MD_MOVE_METROPOLIS, /* this and the next try one of the two neighbours */
    MD_MOVE_BARKER,
    MD_MOVE_GIBBS,             /* draws from all states within reach */
    MD_MOVE_METROPOLISED_GIBBS /* from all but its own, and then accepts or rejects */
} md_ensemble_move;

typedef enum {
    MD_LEARN_NOTHING,
    MD_LEARN_METROPOLIS, /* this and the next compare the mean acceptance of moves up and down */
    MD_LEARN_BARKER,
    MD_LEARN_WANG_LANDAU,
    MD_LEARN_WEIGHTED_WANG_LANDAU /* every state is counted by its probability */
} md_ensemble_learning;

/* When the learning ends, given `threshold`. */
typedef enum {
    MD_SETTLE_NEVER,
    MD_SETTLE_AT_ONCE,
    MD_SETTLE_BY_CHANGE, /* Wang and Landau's change is no larger */
    MD_SETTLE_BY_LEAST_VISITS,
    MD_SETTLE_BY_STEP,
    MD_SETTLE_BY_VISITS,
    MD_SETTLE_BY_FLATNESS /* of the visits, as for `flatness` */
} md_ensemble_settling;

typedef struct {
    int64_t interval; /* steps between moves; zero without an ensemble */
    int32_t first_state;
    md_ensemble_move move;
    md_ensemble_learning learning;
    md_ensemble_settling settling;
    int32_t repeats;       /* of each move */
    int32_t reach;         /* negative for any distance */
    int32_t forced_visits; /* if positive, the run first takes the states in turn, so often each */
    bool one_over_time;    /* the change ends up as the number of states over that of the moves */
    double threshold;
    double temperature; /* K; of states that have none */
    /* The change in a weight at each visit. It is scaled whenever all counts lie between `flatness` times
     * their mean and that over `flatness`. */
    double first_change, change_scale, flatness;
} md_ensemble;

/* As the run starts. */
typedef struct {
    double temperature; /* K; all are zero unless it changes */
    double weight, visits, count;
} md_ensemble_state;

/* What the run has learnt so far. */
typedef struct {
    int32_t states, state;
    bool settled;
    double change;
    double weight[MD_MAX_ENSEMBLE_STATES];
    double visits[MD_MAX_ENSEMBLE_STATES];  /* since the start, or since the learning ended */
    double count[MD_MAX_ENSEMBLE_STATES];   /* Wang and Landau's, since the change was last scaled */
    double samples[MD_MAX_ENSEMBLE_STATES]; /* in the next two, which add up the acceptance of moves */
    double upward[MD_MAX_ENSEMBLE_STATES], downward[MD_MAX_ENSEMBLE_STATES];
} md_ensemble_walk;

void md_walk_begin(md_ensemble_walk *walk, const md_ensemble *ensemble, const md_ensemble_state *state,
                   int states);

/* Learns from the states' energies, each over its kT, and moves. `chance` has two uniform random numbers for
 * each repeat. */
void md_walk_move(md_ensemble_walk *walk, const md_ensemble *ensemble, int64_t step, const double *energy,
                  const double *chance);

#endif
