#include "model/fields.h"

#include "model/measurement.h"
#include "model/protocol.h"
#include "model/system.h"

static const md_schema number = {.size = sizeof(double)};
static const md_schema atom =
    MD_SCHEMA(md_atom, MD_PLAIN(md_atom, mass), MD_PLAIN(md_atom, charge), MD_PLAIN(md_atom, lj_type),
              MD_PLAIN(md_atom, hydrogen), MD_PLAIN(md_atom, fixed), MD_PLAIN(md_atom, frozen_axes),
              MD_PLAIN(md_atom, bath), MD_PLAIN(md_atom, momentum_set), MD_IGNORED(md_atom, energy_group),
              MD_PLAIN(md_atom, drude), MD_PLAIN(md_atom, solute));
static const md_schema lj = MD_SCHEMA(md_lj, MD_PLAIN(md_lj, c12), MD_PLAIN(md_lj, c6), MD_PLAIN(md_lj, c4));
static const md_schema atom_pair = MD_SCHEMA(md_atom_pair, MD_PLAIN(md_atom_pair, atom));
static const md_schema bond =
    MD_SCHEMA(md_bond, MD_PLAIN(md_bond, atom), MD_PLAIN(md_bond, form), MD_PLAIN(md_bond, energy),
              MD_PLAIN(md_bond, k), MD_PLAIN(md_bond, length));
static const md_schema angle =
    MD_SCHEMA(md_angle, MD_PLAIN(md_angle, atom), MD_PLAIN(md_angle, form), MD_PLAIN(md_angle, energy),
              MD_PLAIN(md_angle, k), MD_PLAIN(md_angle, angle));
static const md_schema torsion = MD_SCHEMA(md_torsion, MD_PLAIN(md_torsion, atom), MD_PLAIN(md_torsion, form),
                                           MD_PLAIN(md_torsion, energy), MD_PLAIN(md_torsion, n),
                                           MD_PLAIN(md_torsion, k), MD_PLAIN(md_torsion, phase));
static const md_schema cmap_grid =
    MD_SCHEMA(md_cmap_grid, MD_PLAIN(md_cmap_grid, size), MD_PLAIN(md_cmap_grid, first));
static const md_schema cmap = MD_SCHEMA(md_cmap, MD_PLAIN(md_cmap, atom), MD_PLAIN(md_cmap, grid));
static const md_schema pair = MD_SCHEMA(md_pair, MD_PLAIN(md_pair, atom), MD_PLAIN(md_pair, charge_product),
                                        MD_PLAIN(md_pair, c12), MD_PLAIN(md_pair, c6));
static const md_schema position_restraint =
    MD_SCHEMA(md_position_restraint, MD_PLAIN(md_position_restraint, atom),
              MD_PLAIN(md_position_restraint, exponent), MD_PLAIN(md_position_restraint, axis),
              MD_PLAIN(md_position_restraint, k), MD_PLAIN(md_position_restraint, reference),
              MD_PLAIN(md_position_restraint, flat), MD_PLAIN(md_position_restraint, flat_bottomed),
              MD_PLAIN(md_position_restraint, diagonal_virial), MD_PLAIN(md_position_restraint, arm));
static const md_schema special = MD_SCHEMA(md_special, MD_PLAIN(md_special, atom), MD_PLAIN(md_special, form),
                                           MD_PLAIN(md_special, energy), MD_PLAIN(md_special, first_point),
                                           MD_PLAIN(md_special, points), MD_PLAIN(md_special, parameter));
static const md_schema table_point = {.size = sizeof(md_table_point)};
static const md_schema weight_point = {.size = sizeof(md_weight_point)};
static const md_schema well = MD_SCHEMA(md_well, MD_PLAIN(md_well, atom), MD_PLAIN(md_well, energy),
                                        MD_PLAIN(md_well, edge), MD_PLAIN(md_well, k));
static const md_schema drude =
    MD_SCHEMA(md_drude, MD_PLAIN(md_drude, atom), MD_PLAIN(md_drude, k), MD_PLAIN(md_drude, polarisability));
static const md_schema anisotropy =
    MD_SCHEMA(md_anisotropy, MD_PLAIN(md_anisotropy, atom), MD_PLAIN(md_anisotropy, k));
static const md_schema thole = MD_SCHEMA(md_thole, MD_PLAIN(md_thole, atom), MD_PLAIN(md_thole, range));
static const md_schema born_atom =
    MD_SCHEMA(md_born_atom, MD_PLAIN(md_born_atom, radius), MD_PLAIN(md_born_atom, offset),
              MD_PLAIN(md_born_atom, scale), MD_PLAIN(md_born_atom, alpha), MD_PLAIN(md_born_atom, beta),
              MD_PLAIN(md_born_atom, gamma));
static const md_schema surface_atom =
    MD_SCHEMA(md_surface_atom, MD_PLAIN(md_surface_atom, radius), MD_PLAIN(md_surface_atom, p));
static const md_schema push =
    MD_SCHEMA(md_push, MD_PLAIN(md_push, atom), MD_PLAIN(md_push, without_virial), MD_PLAIN(md_push, force));
static const md_schema grid =
    MD_SCHEMA(md_grid, MD_PLAIN(md_grid, points), MD_PLAIN(md_grid, linear), MD_PLAIN(md_grid, periodic),
              MD_PLAIN(md_grid, gap), MD_PLAIN(md_grid, offset), MD_PLAIN(md_grid, origin),
              MD_PLAIN(md_grid, step), MD_PLAIN(md_grid, first_value));
static const md_schema grid_value = {.size = sizeof(float)};
static const md_schema grid_atom = MD_SCHEMA(md_grid_atom, MD_PLAIN(md_grid_atom, atom),
                                             MD_PLAIN(md_grid_atom, grid), MD_PLAIN(md_grid_atom, weight));
static const md_schema member = MD_SCHEMA(md_member, MD_PLAIN(md_member, atom), MD_PLAIN(md_member, image),
                                          MD_PLAIN(md_member, weight), MD_PLAIN(md_member, reference));
static const md_schema fit =
    MD_SCHEMA(md_fit, MD_PLAIN(md_fit, frame), MD_PLAIN(md_fit, shifts), MD_PLAIN(md_fit, to_origin),
              MD_PLAIN(md_fit, turns), MD_PLAIN(md_fit, moves_frame));
static const md_schema selection = MD_SCHEMA(
    md_selection, MD_PLAIN(md_selection, first), MD_PLAIN(md_selection, count), MD_PLAIN(md_selection, point),
    MD_PLAIN(md_selection, imaging), MD_PLAIN(md_selection, anchor), MD_STRUCT(md_selection, fit, fit));
static const md_schema total_force =
    MD_SCHEMA(md_total_force, MD_PLAIN(md_total_force, wanted), MD_PLAIN(md_total_force, one_site),
              MD_PLAIN(md_total_force, without_biases), MD_PLAIN(md_total_force, hides_jacobian));
static const md_schema variable = MD_SCHEMA(
    md_variable, MD_PLAIN(md_variable, form), MD_PLAIN(md_variable, operands), MD_PLAIN(md_variable, operand),
    MD_PLAIN(md_variable, parameter), MD_PLAIN(md_variable, axis), MD_PLAIN(md_variable, nearest_image),
    MD_PLAIN(md_variable, blind), MD_PLAIN(md_variable, as_centre), MD_PLAIN(md_variable, expected),
    MD_PLAIN(md_variable, period), MD_PLAIN(md_variable, middle), MD_PLAIN(md_variable, bound),
    MD_PLAIN(md_variable, kt), MD_PLAIN(md_variable, virial), MD_STRUCT(md_variable, total, total_force),
    MD_PLAIN(md_variable, energy), MD_PLAIN(md_variable, sums_up));
static const md_schema timetable = MD_SCHEMA(
    md_timetable, MD_PLAIN(md_timetable, first_step), MD_PLAIN(md_timetable, steps),
    MD_PLAIN(md_timetable, stride), MD_PLAIN(md_timetable, resting), MD_PLAIN(md_timetable, first_share),
    MD_PLAIN(md_timetable, shares), MD_PLAIN(md_timetable, k_exponent), MD_PLAIN(md_timetable, reversed),
    MD_PLAIN(md_timetable, geometric), MD_PLAIN(md_timetable, from_value), MD_PLAIN(md_timetable, bounded),
    MD_PLAIN(md_timetable, acts), MD_PLAIN(md_timetable, drift));
static const md_schema grid_axis = MD_SCHEMA(
    md_grid_axis, MD_PLAIN(md_grid_axis, lower), MD_PLAIN(md_grid_axis, width), MD_PLAIN(md_grid_axis, bins),
    MD_PLAIN(md_grid_axis, sigma), MD_PLAIN(md_grid_axis, most_force));
static const md_schema bias = MD_SCHEMA(
    md_bias, MD_PLAIN(md_bias, kind), MD_PLAIN(md_bias, dimensions), MD_PLAIN(md_bias, variable),
    MD_PLAIN(md_bias, energy), MD_PLAIN(md_bias, k), MD_PLAIN(md_bias, place),
    MD_STRUCT(md_bias, time, timetable), MD_PLAIN(md_bias, weighted), MD_PLAIN(md_bias, trapezoid_work),
    MD_STRUCT(md_bias, axis, grid_axis), MD_PLAIN(md_bias, interval), MD_PLAIN(md_bias, height),
    MD_PLAIN(md_bias, tempering), MD_PLAIN(md_bias, samples), MD_PLAIN(md_bias, frozen),
    MD_PLAIN(md_bias, idle), MD_PLAIN(md_bias, two_grids));
static const md_schema constraint =
    MD_SCHEMA(md_constraint, MD_PLAIN(md_constraint, atom), MD_PLAIN(md_constraint, length));
static const md_schema site = MD_SCHEMA(md_site, MD_PLAIN(md_site, atom), MD_PLAIN(md_site, parent),
                                        MD_PLAIN(md_site, form), MD_PLAIN(md_site, parameter));

static const md_schema changing_atom =
    MD_SCHEMA(md_changing_atom, MD_PLAIN(md_changing_atom, atom), MD_PLAIN(md_changing_atom, lj_type),
              MD_PLAIN(md_changing_atom, soft), MD_PLAIN(md_changing_atom, charge));
static const md_schema changing_pair =
    MD_SCHEMA(md_changing_pair, MD_PLAIN(md_changing_pair, atom), MD_PLAIN(md_changing_pair, soft),
              MD_PLAIN(md_changing_pair, charge_product), MD_PLAIN(md_changing_pair, c12),
              MD_PLAIN(md_changing_pair, c6));
static const md_schema changing_term =
    MD_SCHEMA(md_changing_term, MD_PLAIN(md_changing_term, atom), MD_PLAIN(md_changing_term, form),
              MD_PLAIN(md_changing_term, energy), MD_PLAIN(md_changing_term, aspect),
              MD_PLAIN(md_changing_term, side), MD_PLAIN(md_changing_term, parameter));
static const md_schema changing_value =
    MD_SCHEMA(md_changing_value, MD_PLAIN(md_changing_value, item), MD_PLAIN(md_changing_value, value));
static const md_schema soft_core =
    MD_SCHEMA(md_soft_core, MD_PLAIN(md_soft_core, straightens), MD_PLAIN(md_soft_core, spares_repulsive),
              MD_PLAIN(md_soft_core, cuts_true_distance), MD_PLAIN(md_soft_core, softens_screened),
              MD_PLAIN(md_soft_core, by_sigma), MD_PLAIN(md_soft_core, power), MD_PLAIN(md_soft_core, alpha),
              MD_PLAIN(md_soft_core, least_sigma), MD_PLAIN(md_soft_core, default_sigma));
static const md_schema lambdas = {.size = sizeof(md_lambdas)};
static const md_schema ensemble_state = {.size = sizeof(md_ensemble_state)};
static const md_schema ensemble = MD_SCHEMA(
    md_ensemble, MD_PLAIN(md_ensemble, interval), MD_PLAIN(md_ensemble, first_state),
    MD_PLAIN(md_ensemble, move), MD_PLAIN(md_ensemble, learning), MD_PLAIN(md_ensemble, settling),
    MD_PLAIN(md_ensemble, repeats), MD_PLAIN(md_ensemble, reach), MD_PLAIN(md_ensemble, forced_visits),
    MD_PLAIN(md_ensemble, one_over_time), MD_PLAIN(md_ensemble, threshold),
    MD_PLAIN(md_ensemble, temperature), MD_PLAIN(md_ensemble, first_change),
    MD_PLAIN(md_ensemble, change_scale), MD_PLAIN(md_ensemble, flatness));
static const md_schema alchemy =
    MD_SCHEMA(md_alchemy, MD_LIST_OF(md_alchemy, atoms, changing_atom),
              MD_LIST_OF(md_alchemy, pairs, changing_pair), MD_LIST_OF(md_alchemy, terms, changing_term),
              MD_LIST_OF(md_alchemy, masses, changing_value), MD_LIST_OF(md_alchemy, lengths, changing_value),
              MD_LIST_OF(md_alchemy, stiffness, changing_value), MD_STRUCT(md_alchemy, core, soft_core),
              MD_PLAIN(md_alchemy, tail), MD_PLAIN(md_alchemy, keeps_inner_pairs),
              MD_LIST_OF(md_alchemy, path, lambdas), MD_PLAIN(md_alchemy, softness_power),
              MD_STRUCT(md_alchemy, ensemble, ensemble), MD_LIST_OF(md_alchemy, states, ensemble_state));

const md_schema md_system_schema = MD_SCHEMA(
    md_system,
    MD_LIST_OF(md_system, atoms, atom, .topic = "atoms (their number, masses, charges, types or groups)"),
    MD_IGNORED(md_system, labels), MD_IGNORED(md_system, charge_shift),
    MD_PLAIN(md_system, lj_type_count, .topic = "Lennard-Jones parameters"),
    MD_LIST_OF(md_system, lj, lj, .topic = "Lennard-Jones parameters"),
    MD_LIST_OF(md_system, constraints, constraint, .topic = "rigid bonds"),
    MD_LIST_OF(md_system, bonds, bond, .topic = "bonds"),
    MD_LIST_OF(md_system, angles, angle, .topic = "angles"),
    MD_LIST_OF(md_system, torsions, torsion, .topic = "torsions"),
    MD_LIST_OF(md_system, cmaps, cmap, .topic = "CMAP terms"),
    MD_LIST_OF(md_system, cmap_grids, cmap_grid, .topic = "CMAP terms"),
    MD_LIST_OF(md_system, cmap_values, number, .topic = "CMAP terms"),
    MD_LIST_OF(md_system, specials, special, .topic = "special bonded terms"),
    MD_LIST_OF(md_system, table_points, table_point, .topic = "bonded tables"),
    MD_LIST_OF(md_system, pairs, pair, .topic = "1-4 pairs"),
    MD_LIST_OF(md_system, position_restraints, position_restraint,
               .topic = "position restraints or their references"),
    MD_LIST_OF(md_system, wells, well, .topic = "restraints"),
    MD_LIST_OF(md_system, well_weights, weight_point, .topic = "restraints"),
    MD_LIST_OF(md_system, members, member, .topic = "collective variables"),
    MD_LIST_OF(md_system, variables, variable, .topic = "collective variables"),
    MD_LIST_OF(md_system, selections, selection, .topic = "collective variables"),
    MD_LIST_OF(md_system, biases, bias, .topic = "biases"),
    MD_LIST_OF(md_system, bias_shares, number, .topic = "biases"), MD_IGNORED(md_system, history),
    MD_LIST_OF(md_system, surface, surface_atom, .topic = "constants of the surface"),
    MD_LIST_OF(md_system, drudes, drude, .topic = "Drude terms"),
    MD_LIST_OF(md_system, anisotropies, anisotropy, .topic = "Drude terms"),
    MD_LIST_OF(md_system, tholes, thole, .topic = "Drude terms"),
    MD_LIST_OF(md_system, screening, number, .topic = "Drude terms"),
    MD_LIST_OF(md_system, pushes, push, .topic = "constant forces"),
    MD_LIST_OF(md_system, grids, grid, .topic = "grid forces"),
    MD_LIST_OF(md_system, grid_values, grid_value, .topic = "grid forces"),
    MD_LIST_OF(md_system, grid_atoms, grid_atom, .topic = "grid forces"),
    MD_LIST_OF(md_system, links, atom_pair, .topic = "bonds"),
    MD_LIST_OF(md_system, exclusions, atom_pair, .topic = "exclusions"),
    MD_LIST_OF(md_system, sites, site, .topic = "virtual sites"),
    MD_STRUCT(md_system, alchemy, alchemy, .topic = "terms that change with lambda"),
    MD_LIST_OF(md_system, born, born_atom, .topic = "Born radii"));

static const md_schema ewald = MD_SCHEMA(
    md_ewald, MD_PLAIN(md_ewald, beta), MD_PLAIN(md_ewald, grid), MD_PLAIN(md_ewald, order),
    MD_PLAIN(md_ewald, shift), MD_PLAIN(md_ewald, net_charge_term), MD_PLAIN(md_ewald, least_squares),
    MD_PLAIN(md_ewald, alias_excess), MD_PLAIN(md_ewald, one_sided), MD_PLAIN(md_ewald, last_wave));
static const md_schema dispersion =
    MD_SCHEMA(md_dispersion, MD_PLAIN(md_dispersion, rule), MD_STRUCT(md_dispersion, mesh, ewald));
static const md_schema solvent = MD_SCHEMA(
    md_solvent, MD_PLAIN(md_solvent, form), MD_PLAIN(md_solvent, dielectric_ratio),
    MD_PLAIN(md_solvent, kappa), MD_PLAIN(md_solvent, radius_cutoff), MD_PLAIN(md_solvent, max_radius),
    MD_PLAIN(md_solvent, neck_scale), MD_PLAIN(md_solvent, whole_reach));
static const md_schema wall =
    MD_SCHEMA(md_wall, MD_PLAIN(md_wall, radius), MD_PLAIN(md_wall, k), MD_PLAIN(md_wall, exponent));
static const md_schema sphere =
    MD_SCHEMA(md_sphere, MD_PLAIN(md_sphere, centre), MD_STRUCT(md_sphere, wall, wall));
static const md_schema surface =
    MD_SCHEMA(md_surface, MD_PLAIN(md_surface, tension), MD_PLAIN(md_surface, lone_atoms_count));
static const md_schema cylinder =
    MD_SCHEMA(md_cylinder, MD_PLAIN(md_cylinder, centre), MD_PLAIN(md_cylinder, axis),
              MD_STRUCT(md_cylinder, side, wall), MD_STRUCT(md_cylinder, end, wall));
static const md_schema planes =
    MD_SCHEMA(md_planes, MD_PLAIN(md_planes, form), MD_PLAIN(md_planes, lj_type),
              MD_PLAIN(md_planes, density), MD_PLAIN(md_planes, height), MD_PLAIN(md_planes, linear_below));
static const md_schema slab = MD_SCHEMA(md_slab, MD_PLAIN(md_slab, height));
static const md_schema boost_part =
    MD_SCHEMA(md_boost_part, MD_PLAIN(md_boost_part, acts), MD_PLAIN(md_boost_part, rule),
              MD_PLAIN(md_boost_part, alpha), MD_PLAIN(md_boost_part, largest_deviation),
              MD_PLAIN(md_boost_part, start));
static const md_schema boost = MD_SCHEMA(
    md_boost, MD_PLAIN(md_boost, form), MD_STRUCT(md_boost, part, boost_part), MD_PLAIN(md_boost, nested),
    MD_PLAIN(md_boost, with_cmap), MD_PLAIN(md_boost, with_tail), MD_PLAIN(md_boost, starts_anew),
    MD_PLAIN(md_boost, first_step), MD_PLAIN(md_boost, last_step), MD_PLAIN(md_boost, first_sampled),
    MD_PLAIN(md_boost, first_boosted), MD_PLAIN(md_boost, first_renewed), MD_PLAIN(md_boost, first_frozen),
    MD_PLAIN(md_boost, window));
static const md_schema drude_terms =
    MD_SCHEMA(md_drude_terms, MD_PLAIN(md_drude_terms, wall), MD_PLAIN(md_drude_terms, wall_k),
              MD_PLAIN(md_drude_terms, screening_cutoff));
static const md_schema interactions =
    MD_SCHEMA(md_interactions, MD_PLAIN(md_interactions, cutoff), MD_PLAIN(md_interactions, switch_distance),
              MD_PLAIN(md_interactions, lj_form), MD_PLAIN(md_interactions, tail_energy),
              MD_PLAIN(md_interactions, tail_constant), MD_PLAIN(md_interactions, tail_virial),
              MD_PLAIN(md_interactions, coulomb_cutoff), MD_PLAIN(md_interactions, coulomb_constant),
              MD_PLAIN(md_interactions, coulomb_form), MD_PLAIN(md_interactions, reaction_field_dielectric),
              MD_STRUCT(md_interactions, ewald, ewald), MD_STRUCT(md_interactions, solvent, solvent),
              MD_STRUCT(md_interactions, sphere, sphere), MD_STRUCT(md_interactions, surface, surface),
              MD_STRUCT(md_interactions, cylinder, cylinder), MD_STRUCT(md_interactions, planes, planes),
              MD_STRUCT(md_interactions, slab, slab), MD_STRUCT(md_interactions, drude, drude_terms),
              MD_PLAIN(md_interactions, pairs_follow_cutoff), MD_PLAIN(md_interactions, scales_solute_bonds),
              MD_PLAIN(md_interactions, skip_fixed_terms), MD_PLAIN(md_interactions, keeps_fixed_cmaps),
              MD_STRUCT(md_interactions, dispersion, dispersion), MD_STRUCT(md_interactions, boost, boost));

static const md_schema field = MD_SCHEMA(md_field, MD_PLAIN(md_field, strength), MD_PLAIN(md_field, per_cell),
                                         MD_PLAIN(md_field, without_virial), MD_PLAIN(md_field, pulse));
static const md_schema bias_centre =
    MD_SCHEMA(md_bias_centre, MD_PLAIN(md_bias_centre, given), MD_PLAIN(md_bias_centre, value));
const md_schema md_parameters_schema =
    MD_SCHEMA(md_parameters, MD_PLAIN(md_parameters, lambda), MD_PLAIN(md_parameters, solute),
              MD_PLAIN(md_parameters, restraint_scale), MD_STRUCT(md_parameters, field, field),
              MD_PLAIN(md_parameters, blend), MD_PLAIN(md_parameters, push_scale),
              MD_PLAIN(md_parameters, grid_scale), MD_STRUCT(md_parameters, bias_centre, bias_centre));

static const md_schema ramp_point =
    MD_SCHEMA(md_ramp_point, MD_PLAIN(md_ramp_point, step), MD_PLAIN(md_ramp_point, temperature));
static const md_schema ramp = MD_SCHEMA(md_ramp, MD_LIST_OF(md_ramp, point, ramp_point),
                                        MD_PLAIN(md_ramp, count), MD_PLAIN(md_ramp, period));
static const md_schema bath =
    MD_SCHEMA(md_bath, MD_PLAIN(md_bath, temperature), MD_PLAIN(md_bath, friction), MD_PLAIN(md_bath, time),
              MD_PLAIN(md_bath, degrees_of_freedom), MD_STRUCT(md_bath, ramp, ramp));
static const md_schema thermostat = MD_SCHEMA(
    md_thermostat, MD_PLAIN(md_thermostat, kind), MD_PLAIN(md_thermostat, temperature),
    MD_PLAIN(md_thermostat, friction), MD_PLAIN(md_thermostat, hydrogen_friction),
    MD_PLAIN(md_thermostat, time), MD_PLAIN(md_thermostat, interval), MD_STRUCT(md_thermostat, ramp, ramp),
    MD_PLAIN(md_thermostat, feels), MD_PLAIN(md_thermostat, offset), MD_PLAIN(md_thermostat, largest_scale),
    MD_PLAIN(md_thermostat, chain_length), MD_PLAIN(md_thermostat, with_kick),
    MD_PLAIN(md_thermostat, bath_count), MD_STRUCT(md_thermostat, bath, bath));
static const md_schema drude_motion =
    MD_SCHEMA(md_drude_motion, MD_PLAIN(md_drude_motion, temperature), MD_PLAIN(md_drude_motion, friction),
              MD_PLAIN(md_drude_motion, wall), MD_PLAIN(md_drude_motion, longest_rebound));
static const md_schema redrawing =
    MD_SCHEMA(md_redrawing, MD_PLAIN(md_redrawing, interval), MD_PLAIN(md_redrawing, temperature),
              MD_PLAIN(md_redrawing, increment), MD_PLAIN(md_redrawing, limit),
              MD_STRUCT(md_redrawing, ramp, ramp), MD_PLAIN(md_redrawing, keeps_drift));
static const md_schema mean_rescaling =
    MD_SCHEMA(md_mean_rescaling, MD_PLAIN(md_mean_rescaling, interval),
              MD_PLAIN(md_mean_rescaling, temperature), MD_PLAIN(md_mean_rescaling, keeps_drift));
static const md_schema volume_moves =
    MD_SCHEMA(md_volume_moves, MD_PLAIN(md_volume_moves, acceptance), MD_PLAIN(md_volume_moves, first_size),
              MD_PLAIN(md_volume_moves, tries_to_adapt));
static const md_schema barostat = MD_SCHEMA(
    md_barostat, MD_PLAIN(md_barostat, kind), MD_PLAIN(md_barostat, geometry),
    MD_PLAIN(md_barostat, pressure), MD_PLAIN(md_barostat, surface_tension),
    MD_PLAIN(md_barostat, temperature), MD_PLAIN(md_barostat, period), MD_PLAIN(md_barostat, decay),
    MD_PLAIN(md_barostat, time), MD_PLAIN(md_barostat, compressibility), MD_PLAIN(md_barostat, interval),
    MD_PLAIN(md_barostat, held), MD_PLAIN(md_barostat, follows_z), MD_PLAIN(md_barostat, particles),
    MD_PLAIN(md_barostat, mass), MD_PLAIN(md_barostat, shear_pressure),
    MD_PLAIN(md_barostat, shear_compressibility), MD_PLAIN(md_barostat, at_once),
    MD_PLAIN(md_barostat, feels_half_step), MD_PLAIN(md_barostat, counts_fixed_atoms),
    MD_PLAIN(md_barostat, begins_with_molecules), MD_STRUCT(md_barostat, moves, volume_moves));

const md_schema md_protocol_schema =
    MD_SCHEMA(md_protocol,
              MD_STRUCT(md_protocol, interactions, interactions,
                        .topic = "cutoffs, switching, electrostatics, solvent or walls"),
              MD_STRUCT(md_protocol, parameters, md_parameters_schema,
                        .topic = "electric field, scale of the restraints, centres of the biases or lambda"),
              MD_PLAIN(md_protocol, switching, .topic = "motion of lambda"),
              MD_PLAIN(md_protocol, reference_rule, .topic = "way in which restraints follow the cell"),
              MD_PLAIN(md_protocol, reference_cell, .topic = "cell of the restraints' references"),
              MD_PLAIN(md_protocol, timestep, .topic = "time step"),
              MD_PLAIN(md_protocol, pair_interval, .topic = "steps between slow forces"),
              MD_PLAIN(md_protocol, mesh_interval, .topic = "steps between slow forces"),
              MD_PLAIN(md_protocol, velocities_lag, .topic = "integrator"),
              MD_IGNORED(md_protocol, constrain_start), MD_PLAIN(md_protocol, boltzmann, .topic = "units"),
              MD_STRUCT(md_protocol, thermostat, thermostat, .topic = "kind of thermostat"),
              MD_STRUCT(md_protocol, redrawing, redrawing, .topic = "redrawing of velocities"),
              MD_STRUCT(md_protocol, mean_rescaling, mean_rescaling, .topic = "rescaling of velocities"),
              MD_STRUCT(md_protocol, barostat, barostat, .topic = "barostat"),
              MD_PLAIN(md_protocol, degrees_of_freedom, .topic = "removal of the centre-of-mass motion"),
              MD_PLAIN(md_protocol, momentum_interval, .topic = "removal of the centre-of-mass motion"),
              MD_PLAIN(md_protocol, rotation_interval, .topic = "removal of the centre-of-mass motion"),
              MD_PLAIN(md_protocol, momentum_after_kick, .topic = "removal of the centre-of-mass motion"),
              MD_PLAIN(md_protocol, keeps_z_momentum, .topic = "removal of the centre-of-mass motion"),
              MD_PLAIN(md_protocol, cancels_net_force, .topic = "removal of the centre-of-mass motion"),
              MD_STRUCT(md_protocol, drude, drude_motion, .topic = "bath or wall of the Drude particles"),
              MD_PLAIN(md_protocol, edge_velocity, .topic = "deformation of the cell"),
              MD_PLAIN(md_protocol, speed_limit, .topic = "limit of the velocities"),
              MD_PLAIN(md_protocol, seed, .topic = "seed"));

const md_schema md_measurement_schema =
    MD_SCHEMA(md_measurement, MD_PLAIN(md_measurement, step), MD_PLAIN(md_measurement, cell),
              MD_PLAIN(md_measurement, energy), MD_PLAIN(md_measurement, potential),
              MD_PLAIN(md_measurement, term_sum), MD_PLAIN(md_measurement, kinetic),
              MD_PLAIN(md_measurement, kinetic_before), MD_PLAIN(md_measurement, kinetic_after),
              MD_PLAIN(md_measurement, drude_kinetic), MD_PLAIN(md_measurement, bath_kinetic),
              MD_PLAIN(md_measurement, bath_half_step_kinetic), MD_PLAIN(md_measurement, bath_energy),
              MD_PLAIN(md_measurement, force_virial), MD_PLAIN(md_measurement, constraint_virial),
              MD_PLAIN(md_measurement, fixed_virial), MD_PLAIN(md_measurement, virial),
              MD_PLAIN(md_measurement, kinetic_tensor), MD_PLAIN(md_measurement, group_virial),
              MD_PLAIN(md_measurement, group_kinetic_tensor), MD_PLAIN(md_measurement, largest_force),
              MD_PLAIN(md_measurement, rms_force), MD_PLAIN(md_measurement, largest_force_atom));
