/* keywords.h: NAMD's keywords, and the values that a script has given them so far. Units are NAMD's. */
#ifndef ANYMD_DIALECT_NAMD_KEYWORDS_H
#define ANYMD_DIALECT_NAMD_KEYWORDS_H

#include "dialect/spelling.h"
#include "format/text.h"
#include "model/list.h"
#include "model/vec.h"

/* To support a keyword, add a row here and take it out of the lists in unused_keywords.c.
 * A row is: identifier, spellings, kind, default (for a choice, all choices with the default first), and
 * whether it is FIXED once the system is built or may change between runs. */
// clang-format off
#define NAMD_KEYWORDS(X) \
    X(FOLDER,              "cwd",                           TEXT,        NULL,    FIXED) \
    X(STRUCTURE,           "structure",                     TEXT,        NULL,    FIXED) \
    X(COORDINATES,         "coordinates",                   TEXT,        NULL,    FIXED) \
    X(PARAMETERS,          "parameters",                    TEXTS,       NULL,    FIXED) \
    X(CHARMM_PARAMETERS,   "paraTypeCharmm",                SWITCH,      "off",   FIXED) \
    X(XPLOR_PARAMETERS,    "paraTypeXplor",                 SWITCH,      NULL,    FIXED) \
    X(AMBER,               "amber",                         SWITCH,      "off",   FIXED) \
    X(PARMFILE,            "parmfile",                      TEXT,        NULL,    FIXED) \
    X(AMBERCOOR,           "ambercoor",                     TEXT,        NULL,    FIXED) \
    X(READ_EXCLUSIONS,     "readExclusions",                SWITCH,      "on",    FIXED) \
    X(SCNB,                "scnb",                          POSITIVE,    "2",     FIXED) \
    X(IGNORE_MASS,         "ignoreMass",                    SWITCH,      "off",   FIXED) \
    X(BIN_COORDINATES,     "binCoordinates",                TEXT,        NULL,    FIXED) \
    X(VELOCITIES,          "velocities",                    TEXT,        NULL,    FIXED) \
    X(BIN_VELOCITIES,      "binVelocities",                 TEXT,        NULL,    FIXED) \
    X(TEMPERATURE,         "temperature",                   NONNEGATIVE, NULL,    FIXED) \
    X(SEED,                "seed",                          COUNT,       NULL,    FIXED) \
    X(EXTENDED_SYSTEM,     "extendedSystem",                TEXT,        NULL,    FIXED) \
    X(CELL_A,              "cellBasisVector1",              VECTOR,      "0 0 0", FIXED) \
    X(CELL_B,              "cellBasisVector2",              VECTOR,      "0 0 0", FIXED) \
    X(CELL_C,              "cellBasisVector3",              VECTOR,      "0 0 0", FIXED) \
    X(CELL_ORIGIN,         "cellOrigin",                    VECTOR,      "0 0 0", FIXED) \
    \
    X(EXCLUDE,             "exclude",                       CHOICE,      "none 1-2 1-3 1-4 scaled1-4", FIXED) \
    X(SCALING_14,          "1-4scaling oneFourScaling",     NONNEGATIVE, "1",     FIXED) \
    X(CUTOFF,              "cutoff",                        POSITIVE,    NULL,    FIXED) \
    X(SWITCHING,           "switching",                     SWITCH,      "on",    FIXED) \
    X(SWITCH_DISTANCE,     "switchdist",                    POSITIVE,    NULL,    FIXED) \
    X(FORCE_SWITCHING,     "vdwForceSwitching",             SWITCH,      "off",   FIXED) \
    X(GEOMETRIC_SIGMA,     "vdwGeometricSigma",             SWITCH,      "off",   FIXED) \
    X(LJ_CORRECTION,       "LJcorrection",                  SWITCH,      "off",   FIXED) \
    X(LJ_CORRECTION_ALT,   "LJcorrectionAlt",               SWITCH,      "off",   FIXED) \
    X(DIELECTRIC,          "dielectric",                    POSITIVE,    "1",     FIXED) \
    X(PME,                 "PME",                           SWITCH,      "off",   FIXED) \
    X(PME_TOLERANCE,       "PMETolerance",                  POSITIVE,    "1e-6",  FIXED) \
    X(PME_ORDER,           "PMEInterpOrder",                INTERVAL,    "4",     FIXED) \
    X(PME_SPACING,         "PMEGridSpacing",                POSITIVE,    NULL,    FIXED) \
    X(PME_GRID_X,          "PMEGridSizeX",                  COUNT,       "0",     FIXED) \
    X(PME_GRID_Y,          "PMEGridSizeY",                  COUNT,       "0",     FIXED) \
    X(PME_GRID_Z,          "PMEGridSizeZ",                  COUNT,       "0",     FIXED) \
    X(MSM,                 "MSM",                           SWITCH,      "off",   FIXED) \
    X(MSM_SPACING,         "MSMGridSpacing",                POSITIVE,    "2.5",   FIXED) \
    X(MSM_QUALITY,         "MSMQuality",                    COUNT,       "0",     FIXED) \
    X(MSM_APPROXIMATION,   "MSMApprox",                     COUNT,       "0",     FIXED) \
    X(WATER_MODEL,         "waterModel",                    CHOICE,      "tip3 tip4 swm4", FIXED) \
    X(DRUDE,               "drude",                         SWITCH,      "off",   FIXED) \
    X(DRUDE_TEMP,          "drudeTemp",                     NONNEGATIVE, NULL,    FREE) \
    X(DRUDE_DAMPING,       "drudeDamping",                  POSITIVE,    NULL,    FREE) \
    X(DRUDE_WALL,          "drudeBondLen",                  POSITIVE,    "0.25",  FIXED) \
    X(DRUDE_WALL_K,        "drudeBondConst",                POSITIVE,    "40000", FIXED) \
    X(DRUDE_HARD_WALL,     "drudeHardWall",                 SWITCH,      "on",    FIXED) \
    X(DRUDE_SCREENING,     "drudeNbtholeCut",               REAL,        "5",     FIXED) \
    \
    X(GBIS,                "GBIS",                          SWITCH,      "off",   FIXED) \
    X(SOLVENT_DIELECTRIC,  "solventDielectric",             POSITIVE,    "78.5",  FIXED) \
    X(ION_CONCENTRATION,   "ionConcentration",              NONNEGATIVE, "0.2",   FIXED) \
    X(RADIUS_OFFSET,       "intrinsicRadiusOffset",         NONNEGATIVE, "0.09",  FIXED) \
    X(GBIS_DELTA,          "GBISDelta",                     REAL,        "1",     FIXED) \
    X(GBIS_BETA,           "GBISBeta",                      REAL,        "0.8",   FIXED) \
    X(GBIS_GAMMA,          "GBISGamma",                     REAL,        "4.85",  FIXED) \
    X(ALPHA_CUTOFF,        "alphaCutoff",                   POSITIVE,    "15",    FIXED) \
    X(ALPHA_MAX,           "alphaMax",                      POSITIVE,    "30",    FIXED) \
    X(SURFACE,             "SASA",                          SWITCH,      "off",   FIXED) \
    X(SURFACE_TENSION,     "surfaceTension",                REAL,        "0.005", FIXED) \
    \
    X(TIMESTEP,            "timestep",                      POSITIVE,    "1",     FREE) \
    X(FIRST_STEP,          "firsttimestep",                 COUNT,       "0",     FREE) \
    X(LAST_STEP,           "numsteps",                      COUNT,       NULL,    FREE) \
    X(MINIMISATION,        "minimization",                  SWITCH,      "off",   FREE) \
    X(STEPS_PER_CYCLE,     "stepspercycle",                 INTERVAL,    "20",    FREE) \
    X(PAIR_INTERVAL,       "nonbondedFreq",                 INTERVAL,    "1",     FIXED) \
    X(MESH_INTERVAL,       "fullElectFrequency fmaFrequency", COUNT,       "0",     FIXED) \
    X(MTS_ALGORITHM,       "MTSAlgorithm",                  CHOICE,      "impulse verletI constant naive", FIXED) \
    X(LONG_SPLITTING,      "longSplitting",                 CHOICE,      "c1 c2 sharp xplor", FIXED) \
    X(RIGID_BONDS,         "rigidBonds",                    CHOICE,      "none water all", FIXED) \
    X(COM_MOTION,          "COMmotion",                     SWITCH,      "off",   FREE) \
    X(ZERO_MOMENTUM,       "zeroMomentum",                  SWITCH,      "off",   FIXED) \
    \
    X(FIXED_ATOMS,         "fixedAtoms",                    SWITCH,      "off",   FREE) \
    X(FIXED_FILE,          "fixedAtomsFile",                TEXT,        NULL,    FIXED) \
    X(FIXED_COLUMN,        "fixedAtomsCol",                 CHOICE,      "O B X Y Z", FIXED) \
    X(FIXED_FORCES,        "fixedAtomsForces",              SWITCH,      "off",   FIXED) \
    X(RESTRAINTS,          "constraints",                   SWITCH,      "off",   FIXED) \
    X(RESTRAINT_REFERENCE, "consref",                       TEXT,        NULL,    FIXED) \
    X(RESTRAINT_FILE,      "conskfile",                     TEXT,        NULL,    FIXED) \
    X(RESTRAINT_COLUMN,    "conskcol",                      CHOICE,      "O B X Y Z", FIXED) \
    X(RESTRAINT_EXPONENT,  "consexp",                       INTERVAL,    "2",     FIXED) \
    X(RESTRAINT_SCALE,     "constraintScaling",             NONNEGATIVE, "1",     FREE) \
    X(SELECT_AXES,         "selectConstraints",             SWITCH,      "off",   FIXED) \
    X(SELECT_X,            "selectConstrX",                 SWITCH,      "off",   FIXED) \
    X(SELECT_Y,            "selectConstrY",                 SWITCH,      "off",   FIXED) \
    X(SELECT_Z,            "selectConstrZ",                 SWITCH,      "off",   FIXED) \
    X(EXTRA_BONDS,         "extraBonds",                    SWITCH,      "off",   FIXED) \
    X(EXTRA_BONDS_FILE,    "extraBondsFile",                TEXTS,       NULL,    FIXED) \
    X(EXTRA_COSINES,       "extraBondsCosAngles",           SWITCH,      "on",    FIXED) \
    X(COLVARS,             "colvars",                       SWITCH,      "off",   FIXED) \
    X(COLVARS_CONFIG,      "colvarsConfig",                 TEXTS,       NULL,    FIXED) \
    X(COLVARS_INPUT,       "colvarsInput",                  TEXT,        NULL,    FIXED) \
    X(BOOST,               "accelMD",                       SWITCH,      "off",   FIXED) \
    X(BOOST_TORSIONS,      "accelMDdihe",                   SWITCH,      "on",    FIXED) \
    X(BOOST_DUAL,          "accelMDdual",                   SWITCH,      "off",   FIXED) \
    X(BOOST_E,             "accelMDE",                      REAL,        NULL,    FIXED) \
    X(BOOST_ALPHA,         "accelMDalpha",                  POSITIVE,    NULL,    FIXED) \
    X(BOOST_TOTAL_E,       "accelMDTE",                     REAL,        NULL,    FIXED) \
    X(BOOST_TOTAL_ALPHA,   "accelMDTalpha",                 POSITIVE,    NULL,    FIXED) \
    X(BOOST_FIRST,         "accelMDFirstStep",              COUNT,       "0",     FIXED) \
    X(BOOST_LAST,          "accelMDLastStep",               COUNT,       "0",     FIXED) \
    X(BOOST_INTERVAL,      "accelMDOutFreq",                INTERVAL,    "1",     FIXED) \
    X(GAMD,                "accelMDG",                      SWITCH,      "off",   FIXED) \
    X(GAMD_RULE,           "accelMDGiE",                    CHOICE,      "1 2",   FIXED) \
    X(GAMD_PLAIN_LEAD,     "accelMDGcMDPrepSteps",          COUNT,       "200000", FIXED) \
    X(GAMD_PLAIN,          "accelMDGcMDSteps",              COUNT,       "1000000", FIXED) \
    X(GAMD_SETTLING_LEAD,  "accelMDGEquiPrepSteps",         COUNT,       "200000", FIXED) \
    X(GAMD_SETTLING,       "accelMDGEquiSteps",             COUNT,       "1000000", FIXED) \
    X(GAMD_WINDOW,         "accelMDGStatWindow",            PERIOD,      "0",     FIXED) \
    X(GAMD_SIGMA_TOTAL,    "accelMDGSigma0P",               NONNEGATIVE, "6",     FIXED) \
    X(GAMD_SIGMA_TORSIONS, "accelMDGSigma0D",               NONNEGATIVE, "6",     FIXED) \
    X(GAMD_RESTART,        "accelMDGRestart",               SWITCH,      "off",   FIXED) \
    X(GAMD_FILE,           "accelMDGRestartFile",           TEXT,        NULL,    FIXED) \
    X(GAMD_RESET,          "accelMDGresetVaftercmd",        SWITCH,      "off",   FIXED) \
    X(SOLUTE,              "soluteScaling",                 SWITCH,      "off",   FIXED) \
    X(SOLUTE_FILE,         "soluteScalingFile",             TEXT,        NULL,    FIXED) \
    X(SOLUTE_COLUMN,       "soluteScalingCol",              CHOICE,      "O B X Y Z", FIXED) \
    X(SOLUTE_ALL,          "soluteScalingAll",              SWITCH,      "off",   FIXED) \
    X(SOLUTE_FACTOR,       "soluteScalingFactor",           NONNEGATIVE, "1",     FREE) \
    X(SOLUTE_CHARGE,       "soluteScalingFactorCharge",     NONNEGATIVE, NULL,    FREE) \
    X(SOLUTE_LJ,           "soluteScalingFactorVdw",        NONNEGATIVE, NULL,    FREE) \
    X(TCL_FORCES,          "tclForces",                     SWITCH,      "off",   FIXED) \
    X(TCL_FORCES_SCRIPT,   "tclForcesScript",               TEXTS,       NULL,    FIXED) \
    X(TCL_BOUNDARY,        "tclBC",                         SWITCH,      "off",   FIXED) \
    X(TCL_BOUNDARY_SCRIPT, "tclBCScript",                   TEXT,        NULL,    FIXED) \
    X(TCL_BOUNDARY_ARGUMENTS, "tclBCArgs",                  TEXT,        NULL,    FREE) \
    X(PLUMED,              "plumed",                        SWITCH,      "off",   FIXED) \
    X(PLUMED_FILE,         "plumedfile",                    TEXT,        NULL,    FIXED) \
    X(SMD,                 "SMD",                           SWITCH,      "off",   FIXED) \
    X(SMD_FILE,            "SMDFile",                       TEXT,        NULL,    FIXED) \
    X(SMD_K,               "SMDk",                          NONNEGATIVE, NULL,    FIXED) \
    X(SMD_K2,              "SMDk2",                         NONNEGATIVE, "0",     FIXED) \
    X(SMD_VELOCITY,        "SMDVel",                        REAL,        NULL,    FIXED) \
    X(SMD_DIRECTION,       "SMDDir",                        VECTOR,      NULL,    FIXED) \
    X(SMD_INTERVAL,        "SMDOutputFreq",                 INTERVAL,    "1",     FIXED) \
    X(TMD,                 "TMD",                           SWITCH,      "off",   FIXED) \
    X(TMD_FILE,            "TMDFile",                       TEXT,        NULL,    FIXED) \
    X(TMD_K,               "TMDk",                          NONNEGATIVE, NULL,    FIXED) \
    X(TMD_FIRST_STEP,      "TMDFirstStep",                  COUNT,       "0",     FIXED) \
    X(TMD_LAST_STEP,       "TMDLastStep",                   COUNT,       NULL,    FIXED) \
    X(TMD_FIRST_RMSD,      "TMDInitialRMSD",                REAL,        "-1",    FIXED) \
    X(TMD_LAST_RMSD,       "TMDFinalRMSD",                  NONNEGATIVE, "0",     FIXED) \
    X(TMD_INTERVAL,        "TMDOutputFreq",                 INTERVAL,    "1",     FIXED) \
    X(SPHERE,              "sphericalBC",                   SWITCH,      "off",   FIXED) \
    X(SPHERE_CENTRE,       "sphericalBCCenter",             VECTOR,      NULL,    FIXED) \
    X(SPHERE_RADIUS_1,     "sphericalBCr1",                 POSITIVE,    NULL,    FIXED) \
    X(SPHERE_K_1,          "sphericalBCk1",                 REAL,        "1",     FIXED) \
    X(SPHERE_EXPONENT_1,   "sphericalBCexp1",               INTERVAL,    "2",     FIXED) \
    X(SPHERE_RADIUS_2,     "sphericalBCr2",                 POSITIVE,    NULL,    FIXED) \
    X(SPHERE_K_2,          "sphericalBCk2",                 REAL,        "1",     FIXED) \
    X(SPHERE_EXPONENT_2,   "sphericalBCexp2",               INTERVAL,    "2",     FIXED) \
    X(CYLINDER,            "cylindricalBC",                 SWITCH,      "off",   FIXED) \
    X(CYLINDER_CENTRE,     "cylindricalBCCenter",           VECTOR,      NULL,    FIXED) \
    X(CYLINDER_AXIS,       "cylindricalBCAxis",             CHOICE,      "x y z", FIXED) \
    X(CYLINDER_RADIUS_1,   "cylindricalBCr1",               POSITIVE,    NULL,    FIXED) \
    X(CYLINDER_LENGTH_1,   "cylindricalBCl1",               POSITIVE,    NULL,    FIXED) \
    X(CYLINDER_K_1,        "cylindricalBCk1",               REAL,        NULL,    FIXED) \
    X(CYLINDER_EXPONENT_1, "cylindricalBCexp1",             INTERVAL,    "2",     FIXED) \
    X(CYLINDER_RADIUS_2,   "cylindricalBCr2",               POSITIVE,    NULL,    FIXED) \
    X(CYLINDER_LENGTH_2,   "cylindricalBCl2",               POSITIVE,    NULL,    FIXED) \
    X(CYLINDER_K_2,        "cylindricalBCk2",               REAL,        NULL,    FIXED) \
    X(CYLINDER_EXPONENT_2, "cylindricalBCexp2",             INTERVAL,    "2",     FIXED) \
    X(PUSHES,              "constantForce",                 SWITCH,      "off",   FIXED) \
    X(PUSH_FILE,           "consForceFile",                 TEXT,        NULL,    FIXED) \
    X(PUSH_SCALE,          "consForceScaling",              REAL,        "1",     FREE) \
    X(GRID,                "gridForce",                     SWITCH,      "off",   FIXED) \
    X(GRID_MAP,            "gridForcePotFile",              TEXT,        NULL,    FIXED) \
    X(GRID_FILE,           "gridForceFile",                 TEXT,        NULL,    FIXED) \
    X(GRID_COLUMN,         "gridForceCol",                  TEXT,        NULL,    FIXED) \
    X(GRID_CHARGE_COLUMN,  "gridForceChargeCol",            TEXT,        NULL,    FIXED) \
    X(GRID_SCALE,          "gridForceScale",                TEXT,        NULL,    FIXED) \
    X(GRID_VOLTS,          "gridForceVolts",                TEXT,        NULL,    FIXED) \
    X(GRID_ALONG_A,        "gridForceCont1",                TEXT,        NULL,    FIXED) \
    X(GRID_ALONG_B,        "gridForceCont2",                TEXT,        NULL,    FIXED) \
    X(GRID_ALONG_C,        "gridForceCont3",                TEXT,        NULL,    FIXED) \
    X(GRID_OFFSET,         "gridForceVOff",                 TEXT,        NULL,    FIXED) \
    X(GRID_LITE,           "gridForceLite",                 TEXT,        NULL,    FIXED) \
    X(GRID_CHECK_SIZE,     "gridForceCheckSize",            TEXT,        NULL,    FIXED) \
    X(GRIDS,               "mgridForce",                    SWITCH,      "off",   FIXED) \
    X(GRIDS_MAP,           "mgridForcePotFile",             TEXTS,       NULL,    FIXED) \
    X(GRIDS_FILE,          "mgridForceFile",                TEXTS,       NULL,    FIXED) \
    X(GRIDS_COLUMN,        "mgridForceCol",                 TEXTS,       NULL,    FIXED) \
    X(GRIDS_CHARGE_COLUMN, "mgridForceChargeCol",           TEXTS,       NULL,    FIXED) \
    X(GRIDS_SCALE,         "mgridForceScale",               TEXTS,       NULL,    FIXED) \
    X(GRIDS_VOLTS,         "mgridForceVolts",               TEXTS,       NULL,    FIXED) \
    X(GRIDS_ALONG_A,       "mgridForceCont1",               TEXTS,       NULL,    FIXED) \
    X(GRIDS_ALONG_B,       "mgridForceCont2",               TEXTS,       NULL,    FIXED) \
    X(GRIDS_ALONG_C,       "mgridForceCont3",               TEXTS,       NULL,    FIXED) \
    X(GRIDS_OFFSET,        "mgridForceVOff",                TEXTS,       NULL,    FIXED) \
    X(GRIDS_LITE,          "mgridForceLite",                TEXTS,       NULL,    FIXED) \
    X(GRIDS_CHECK_SIZE,    "mgridForceCheckSize",           TEXTS,       NULL,    FIXED) \
    X(ALCH,                "alch",                          SWITCH,      "off",   FIXED) \
    X(ALCH_TYPE,           "alchType",                      CHOICE,      "fep ti", FIXED) \
    X(ALCH_FILE,           "alchFile",                      TEXT,        NULL,    FIXED) \
    X(ALCH_COLUMN,         "alchCol",                       CHOICE,      "B X Y Z O", FIXED) \
    X(ALCH_LAMBDA,         "alchLambda",                    NONNEGATIVE, NULL,    FREE) \
    X(ALCH_LAMBDA_2,       "alchLambda2",                   NONNEGATIVE, NULL,    FREE) \
    X(ALCH_LAMBDA_BACK,    "alchLambdaIDWS",                REAL,        "-1",    FREE) \
    X(ALCH_OUTPUT,         "alchOutFile",                   TEXT,        NULL,    FIXED) \
    X(ALCH_INTERVAL,       "alchOutFreq",                   PERIOD,      "5",     FIXED) \
    X(ALCH_EQUILIBRATION,  "alchEquilSteps",                COUNT,       "0",     FREE) \
    X(ALCH_AVERAGES,       "alchEnsembleAvg",               SWITCH,      "on",    FIXED) \
    X(ALCH_SHIFT,          "alchVdwShiftCoeff",             NONNEGATIVE, "5",     FIXED) \
    X(ALCH_COULOMB_START,  "alchElecLambdaStart",           NONNEGATIVE, "0.5",   FIXED) \
    X(ALCH_LJ_END,         "alchVdwLambdaEnd",              NONNEGATIVE, "1",     FIXED) \
    X(ALCH_BOND_END,       "alchBondLambdaEnd",             NONNEGATIVE, "0",     FIXED) \
    X(ALCH_DECOUPLE,       "alchDecouple",                  SWITCH,      "off",   FIXED) \
    X(ALCH_BOND_DECOUPLE,  "alchBondDecouple",              SWITCH,      "off",   FIXED) \
    X(PAIR_ON,             "pairInteraction",               SWITCH,      "off",   FIXED) \
    X(PAIR_FILE,           "pairInteractionFile",           TEXT,        NULL,    FIXED) \
    X(PAIR_COLUMN,         "pairInteractionCol",            CHOICE,      "B X Y Z O", FIXED) \
    X(PAIR_GROUP_1,        "pairInteractionGroup1",         REAL,        NULL,    FIXED) \
    X(PAIR_GROUP_2,        "pairInteractionGroup2",         REAL,        NULL,    FIXED) \
    X(PAIR_SELF,           "pairInteractionSelf",           SWITCH,      "off",   FIXED) \
    X(FIELD_ON,            "eFieldOn",                      SWITCH,      "off",   FREE) \
    X(FIELD,               "eField",                        VECTOR,      NULL,    FREE) \
    X(FIELD_NORMALIZED,    "eFieldNormalized",              SWITCH,      "off",   FREE) \
    X(FIELD_FREQUENCY,     "eFieldFreq",                    REAL,        "0",     FREE) \
    X(FIELD_PHASE,         "eFieldPhase",                   REAL,        "0",     FREE) \
    \
    X(LANGEVIN,            "langevin",                      SWITCH,      "off",   FREE) \
    X(LANGEVIN_TEMP,       "langevinTemp",                  NONNEGATIVE, NULL,    FREE) \
    X(LANGEVIN_DAMPING,    "langevinDamping",               NONNEGATIVE, NULL,    FREE) \
    X(LANGEVIN_HYDROGEN,   "langevinHydrogen",              SWITCH,      "on",    FREE) \
    X(LANGEVIN_BAOAB,      "langevinBAOAB",                 SWITCH,      "off",   FREE) \
    X(STOCHASTIC,          "stochRescale",                  SWITCH,      "off",   FREE) \
    X(STOCHASTIC_TEMP,     "stochRescaleTemp",              NONNEGATIVE, NULL,    FREE) \
    X(STOCHASTIC_PERIOD,   "stochRescalePeriod",            POSITIVE,    NULL,    FREE) \
    X(STOCHASTIC_INTERVAL, "stochRescaleFreq",              INTERVAL,    NULL,    FREE) \
    X(STOCHASTIC_HEAT,     "stochRescaleHeat",              SWITCH,      "off",   FIXED) \
    X(RESCALE_INTERVAL,    "rescaleFreq",                   PERIOD,      "0",     FREE) \
    X(RESCALE_TEMP,        "rescaleTemp",                   NONNEGATIVE, NULL,    FREE) \
    X(REASSIGN_INTERVAL,   "reassignFreq",                  PERIOD,      "0",     FREE) \
    X(REASSIGN_TEMP,       "reassignTemp",                  NONNEGATIVE, NULL,    FREE) \
    X(REASSIGN_INCREMENT,  "reassignIncr",                  REAL,        "0",     FREE) \
    X(REASSIGN_HOLD,       "reassignHold",                  NONNEGATIVE, "0",     FREE) \
    \
    X(PISTON,              "langevinPiston",                SWITCH,      "off",   FREE) \
    X(PISTON_TARGET,       "langevinPistonTarget",          REAL,        NULL,    FREE) \
    X(PISTON_PERIOD,       "langevinPistonPeriod",          POSITIVE,    "200",   FREE) \
    X(PISTON_DECAY,        "langevinPistonDecay",           POSITIVE,    "100",   FREE) \
    X(PISTON_TEMP,         "langevinPistonTemp",            NONNEGATIVE, NULL,    FREE) \
    X(STRAIN_RATE,         "strainRate",                    VECTOR,      "0 0 0", FIXED) \
    X(BERENDSEN,           "BerendsenPressure",             SWITCH,      "off",   FREE) \
    X(BERENDSEN_TARGET,    "BerendsenPressureTarget",       REAL,        NULL,    FREE) \
    X(BERENDSEN_SOFTNESS,  "BerendsenPressureCompressibility", POSITIVE,    NULL,    FREE) \
    X(BERENDSEN_TIME,      "BerendsenPressureRelaxationTime", POSITIVE,    NULL,    FREE) \
    X(BERENDSEN_INTERVAL,  "BerendsenPressureFreq",         INTERVAL,    NULL,    FREE) \
    X(MONTE_CARLO,         "MonteCarloPressure",            SWITCH,      "off",   FREE) \
    X(MONTE_CARLO_TARGET,  "MonteCarloPressureTarget",      REAL,        NULL,    FREE) \
    X(MONTE_CARLO_TEMP,    "MonteCarloTemp",                NONNEGATIVE, NULL,    FREE) \
    X(MOVE_INTERVAL,       "MonteCarloPressureFreq",        INTERVAL,    NULL,    FREE) \
    X(MOVE_ACCEPTANCE,     "MonteCarloAcceptanceRate",      POSITIVE,    "0.5",   FREE) \
    X(MOVE_SIZE,           "MonteCarloMaxVolume",           VECTOR,      NULL,    FREE) \
    X(MOVES_TO_ADAPT,      "MonteCarloAdjustmentFreq",      INTERVAL,    "30",    FREE) \
    X(GROUP_PRESSURE,      "useGroupPressure",              SWITCH,      "off",   FREE) \
    X(FLEXIBLE_CELL,       "useFlexibleCell",               SWITCH,      "off",   FREE) \
    X(CONSTANT_RATIO,      "useConstantRatio",              SWITCH,      "off",   FREE) \
    X(CONSTANT_AREA,       "useConstantArea",               SWITCH,      "off",   FREE) \
    X(SURFACE_TARGET,      "surfaceTensionTarget",          REAL,        "0",     FREE) \
    X(FIX_CELL,            "fixCellDims",                   SWITCH,      "off",   FREE) \
    X(FIX_CELL_X,          "fixCellDimX",                   SWITCH,      "off",   FREE) \
    X(FIX_CELL_Y,          "fixCellDimY",                   SWITCH,      "off",   FREE) \
    X(FIX_CELL_Z,          "fixCellDimZ",                   SWITCH,      "off",   FREE) \
    \
    X(OUTPUT_NAME,         "outputName",                    TEXT,        NULL,    FREE) \
    X(BINARY_OUTPUT,       "binaryOutput",                  SWITCH,      "on",    FREE) \
    X(RESTART_NAME,        "restartName",                   TEXT,        NULL,    FREE) \
    X(RESTART_INTERVAL,    "restartFreq",                   PERIOD,      "0",     FREE) \
    X(RESTART_SAVE,        "restartSave",                   SWITCH,      "off",   FREE) \
    X(BINARY_RESTART,      "binaryRestart",                 SWITCH,      "on",    FREE) \
    X(DCD_FILE,            "DCDfile",                       TEXT,        NULL,    FREE) \
    X(DCD_INTERVAL,        "DCDfreq",                       PERIOD,      "0",     FREE) \
    X(DCD_CELL,            "DCDUnitCell",                   SWITCH,      "on",    FIXED) \
    X(VELOCITY_DCD_FILE,   "velDCDfile",                    TEXT,        NULL,    FREE) \
    X(VELOCITY_INTERVAL,   "velDCDfreq",                    PERIOD,      "0",     FREE) \
    X(XST_FILE,            "XSTfile",                       TEXT,        NULL,    FREE) \
    X(XST_INTERVAL,        "XSTfreq",                       PERIOD,      "0",     FREE) \
    X(ENERGY_INTERVAL,     "outputEnergies",                INTERVAL,    "1",     FREE) \
    X(SAMPLE_INTERVAL,     "computeEnergies",               INTERVAL,    NULL,    FREE) \
    X(TIMING_INTERVAL,     "outputTiming",                  PERIOD,      "0",     FREE) \
    X(NS_PER_DAY,          "nsPerDay",                      SWITCH,      "off",   FREE) \
    X(MOMENTA_INTERVAL,    "outputMomenta",                 PERIOD,      "0",     FREE) \
    X(PRESSURE_INTERVAL,   "outputPressure",                PERIOD,      "0",     FREE) \
    X(MERGE_CROSSTERMS,    "mergeCrossterms",               SWITCH,      "on",    FIXED) \
    X(ENERGY_DECIMALS,     "outputEnergiesPrecision",       INTERVAL,    "4",     FREE) \
    X(WRAP_ALL,            "wrapAll",                       SWITCH,      "off",   FREE) \
    X(WRAP_WATER,          "wrapWater",                     SWITCH,      "off",   FREE) \
    X(WRAP_NEAREST,        "wrapNearest",                   SWITCH,      "off",   FREE)
// clang-format on

#define NAMD_KEY(id, ...) NAMD_##id,
typedef enum { NAMD_KEYWORDS(NAMD_KEY) NAMD_KEY_COUNT } namd_key;

/* The order of the choices of `exclude`. */
enum { NAMD_EXCLUDE_14 = 3, NAMD_EXCLUDE_SCALED_14 };

/* `text` and `where` ("file:line") are NULL until the script gives a value. */
typedef struct {
    char *text, *where;
    double number; /* also a switch as 0 or 1, and a choice's place in its list */
    md_vec vector;
    namd_key key; /* among the repeated */
} namd_value;

/* A keyword without a row. */
typedef struct {
    char *name;
    namd_value value;
} namd_other;

typedef struct {
    const char *path; /* of the script */
    namd_value value[NAMD_KEY_COUNT];
    MD_LIST(namd_value) repeated; /* every value of the keywords that may repeat, in order */
    MD_LIST(namd_other) others;
    bool frozen; /* the system is built */
} namd_config;

void namd_config_init(namd_config *config, const char *path);
void namd_config_free(namd_config *config);

/* NAMD_KEY_COUNT if the name is not that of a supported keyword. */
namd_key namd_find_key(const char *name);
/* Blank-separated; the first is the usual one. */
const char *namd_spellings(namd_key key);
bool namd_parse_switch(const char *text, bool *on);
bool namd_parse_vector(const char *text, md_vec *vector);

/* The message of a failure does not hold `where`. */
md_status namd_config_set(namd_config *config, namd_key key, const char *text, const char *where,
                          md_error *err);
md_status namd_config_set_other(namd_config *config, const char *name, const char *text, const char *where,
                                md_error *err);
/* NULL unless the script has set it. */
namd_other *namd_config_other(const namd_config *config, const char *name);
/* The value as given, else the default; empty if there is neither. */
md_word namd_config_show(const namd_config *config, namd_key key);

bool namd_given(const namd_config *config, namd_key key);
bool namd_on(const namd_config *config, namd_key key);
double namd_real(const namd_config *config, namd_key key);
int64_t namd_integer(const namd_config *config, namd_key key);
const char *namd_text(const namd_config *config, namd_key key);

/* MSM is served by the mesh too. */
static inline bool namd_has_mesh(const namd_config *config)
{
    return namd_on(config, NAMD_PME) || namd_on(config, NAMD_MSM);
}

/* An error at the line that set `key`, which opens the message. */
void namd_key_locate(const namd_config *config, namd_key key, md_error *err);
#define namd_fail(config, key, err, ...) md_fail_at(namd_key_locate(config, key, err), err, __VA_ARGS__)

/* Fails unless `key` is given. `by` is the keyword that needs it, or NAMD_KEY_COUNT if every job does. */
md_status namd_need(const namd_config *config, namd_key key, namd_key by, md_error *err);

/* Fails, at `key`, if any of these switches is on. */
md_status namd_refuse_with(const namd_config *config, namd_key key, const namd_key *switches, md_error *err);
#define NAMD_SWITCHES(...) ((const namd_key[]){__VA_ARGS__, NAMD_KEY_COUNT})

/* Puts "where: " before the message of a failure, and passes the status on. */
md_status namd_locate(md_status status, const char *where, md_error *err);

#endif
