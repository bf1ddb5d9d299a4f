/* trade.h: what simulations of the same atoms, at other temperatures or in other potentials, need to trade
 * their states. Every call may be made from an observer, on a step at which every level of force acts. */
#ifndef ANYMD_ENGINE_TRADE_H
#define ANYMD_ENGINE_TRADE_H

#include "engine/simulation.h"

typedef struct {
    double enthalpy;  /* the potential energy, and the work of making room for the cell */
    double allowance; /* an exponential deviate of mean one, from the simulation's own noise */
} md_bid;

md_status md_simulation_bid(md_simulation *simulation, md_bid *bid, md_error *err);

/* Whatever the protocol says, these states have the velocities of the step itself: those of the half step
 * hold a kick, which must not be scaled. `warming` is the taker's temperature over the giver's. The bath pays
 * for the change of energy. */
md_status md_simulation_give_state(md_simulation *simulation, md_state *state, md_error *err);
md_status md_simulation_take_state(md_simulation *simulation, md_state *state, double warming, md_error *err);

/* The enthalpy that the present state would have under other parameters. */
md_status md_simulation_enthalpy_under(md_simulation *simulation, const md_parameters *parameters,
                                       double *enthalpy, md_error *err);
/* That which another state would have here. The simulation then goes on from `own`, which it has given. */
md_status md_simulation_enthalpy_of(md_simulation *simulation, const md_state *other, const md_state *own,
                                    double *enthalpy, md_error *err);

#endif
