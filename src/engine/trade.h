/* trade.h: what simulations of the same atoms, at other temperatures or in other potentials, need to trade
 * their states. Every call may be made from an observer, on a step at which every level of force acts. */
#ifndef ANYMD_ENGINE_TRADE_H
#define ANYMD_ENGINE_TRADE_H

#include "engine/simulation.h"
#include "offload/memory.h"

typedef struct {
    double potential, kinetic;
    double enthalpy;  /* the potential energy, and the work of making room for the cell */
    double allowance; /* an exponential deviate of mean one, from the simulation's own noise */
} md_bid;

/* Whether the conserved energy needs the energies before and after a trade. */
bool md_simulation_books_trades(const md_simulation *simulation);
/* The energies are zero unless they are asked for, or the bath must book a trade. */
md_status md_simulation_bid(md_simulation *simulation, bool energies, md_bid *bid, md_error *err);

/* For a state that has just been taken, whose atoms may clash in a potential that they have not moved in. */
md_status md_simulation_enthalpy(md_simulation *simulation, double *enthalpy, md_error *err);

enum { MD_MOST_LEADS = 4 }; /* selections with MD_IMAGES_NEAR_CENTRE */

/* A state, with its atoms still on the device. Whatever the protocol says, the velocities are those of the
 * step itself: those of the half step hold a kick, which must not be scaled. */
typedef struct {
    md_buffer position, velocity;
    md_cell cell;
    md_vec strain_rate, lead[MD_MOST_LEADS];
} md_parcel;

/* Grows whenever the system may have changed. */
int64_t md_simulation_builds(const md_simulation *simulation);
/* Equal for two simulations of one process that can use each other's buffers. */
uint64_t md_simulation_layout(const md_simulation *simulation);

/* The parcel is good until the simulation's next launch. */
md_status md_simulation_wrap(md_simulation *simulation, md_parcel *parcel, md_error *err);
/* Copies nothing. Even if it fails, the other's buffers now belong to this simulation and its own do not, so
 * another must take those. */
md_status md_simulation_take_parcel(md_simulation *simulation, const md_parcel *own, const md_parcel *other,
                                    md_error *err);
/* The same through the host, with the same bits. `atoms` holds all positions and then all velocities. */
md_status md_simulation_read_parcel(md_simulation *simulation, const md_parcel *own, md_vec *atoms,
                                    md_error *err);
md_status md_simulation_write_parcel(md_simulation *simulation, const md_parcel *other, md_vec *atoms,
                                     md_error *err);

/* Readies a state that has been taken for its next step. `warming` is the taker's temperature over the
 * giver's. The bath pays for the change of energy since the simulation's own bid. */
md_status md_simulation_settle(md_simulation *simulation, const md_bid *own, double warming, md_error *err);

#endif
