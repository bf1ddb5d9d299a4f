#include "dialect/namd/unused_keywords.h"

#include "dialect/namd/keywords.h"

#include <strings.h>

/* The engine keeps its own pair list, solver tolerances and layout of the work. */
static const char ignored[] =
    "pairlistdist pairlistsPerCycle pairlistMinProcs pairlistShrink pairlistGrow pairlistTrigger "
    "outputPairlists "
    "usePairlists margin splitPatch hgroupCutoff useSettle rigidTolerance rigidIterations rigidDieOnError "
    "outputTiming outputPerformance outputMomenta outputCudaTiming outputMaps computeEnergies benchmarkTime "
    "lonepairs oldParmReader ignoreMass stochRescaleHeat langevinPistonBarrier "
    "minTinyStep minBabyStep minLineGoal minVerbose "
    "MonteCarloPressureFreq MonteCarloAcceptanceRate MonteCarloMaxVolume MonteCarloAdjustmentFreq "
    "CUDASOAintegrate SOAintegrate GPUResident deviceMigration GPUAtomMigration updateAtomMap GPUForceTable "
    "CUDAForceTable useCUDANonbondedForceTable useCUDA2 useCUDAdisable bondedCUDA bondedGPU usePMECUDA "
    "usePMEGPU "
    "PMEoffload GPUResidentSingleProcess useAVXTiles "
    "PMEProcessors PMEMinSlices PMEPencils PMEPencilsX PMEPencilsY PMEPencilsZ PMEPencilsYLayout "
    "PMEPencilsXLayout "
    "PMESendOrder PMEMinPoints PMEBarrier useOptPME useDPME useCkLoop "
    "ldBalancer ldbStrategy ldbPeriod firstLdbStep lastLdbStep ldbBackgroundScaling ldbPMEBackgroundScaling "
    "ldbHomeBackgroundScaling ldbUnloadPME ldbUnloadZero ldbUnloadOne ldbUnloadOutputPEs hybridGroupSize "
    "noPatchesOnZero noPatchesOnOne noPatchesOnOutputPEs maxPatches minAtomsPerPatch numAtomsSelf "
    "numAtomsPair "
    "numAtomsPair2 maxSelfPart maxPairPart proxySendSpanningTree proxyRecvSpanningTree maxExclusionFlags "
    "staticAtomAssignment replicaUniformPatchGrids numInputProcs numOutputProcs numOutputWriters";
static const char *const ignored_prefixes[] = {"twoAway", "FFTW"};

/* A feature stops the run unless its switches are off or zero, when its settings are harmless. */
static const struct {
    const char *switches, *settings;
} unsupported[] = {
    {"velocityQuenching maximumMove", ""},
    {"multigrator", "multigratorPressureTarget multigratorTemperatureTarget multigratorPressureFreq "
                    "multigratorPressureRelaxationTime multigratorTemperatureRelaxationTime "
                    "multigratorTemperatureFreq multigratorNoseHooverChainLength"},
    {"excludeFromPressure", "excludeFromPressureFile excludeFromPressureCol"},
    {"pressureProfile", "pressureProfileSlabs pressureProfileFreq pressureProfileEwald pressureProfileEwaldX "
                        "pressureProfileEwaldY pressureProfileEwaldZ pressureProfileAtomTypes "
                        "pressureProfileAtomTypesFile pressureProfileAtomTypesCol"},
    {"langevinFile langevinBAOAB", "langevinCol"},
    {"tCouple", "tCoupleTemp tCoupleFile tCoupleCol"},
    {"loweAndersen", "loweAndersenTemp loweAndersenRate loweAndersenCutoff"},
    {"SASA", "surfaceTension"},
    {"SMD", "SMDFile SMDk SMDk2 SMDVel SMDDir SMDOutputFreq"},
    {"TMD",
     "TMDk TMDOutputFreq TMDFile TMDFile2 TMDFirstStep TMDLastStep TMDInitialRMSD TMDFinalRMSD TMDDiffRMSD"},
    {"constantForce", "consForceFile consForceScaling"},
    {"selectConstrSpherical", "sphericalConstrCenter"},
    {"movingConstraints", "movingConsVel"},
    {"rotConstraints", "rotConsAxis rotConsPivot rotConsVel"},
    {"groupRestraints symmetryRestraints movDragOn rotDragOn consTorqueOn stirOn", ""},
    {"cylindricalBC", "cylindricalBCCenter cylindricalBCAxis cylindricalBCr1 cylindricalBCl1 cylindricalBCk1 "
                      "cylindricalBCexp1 cylindricalBCr2 cylindricalBCl2 cylindricalBCk2 cylindricalBCexp2"},
    {"MSM",
     "MSMGridSpacing MSMQuality MSMApprox MSMSplit MSMLevels MSMPadding MSMxmin MSMxmax MSMymin MSMymax "
     "MSMzmin MSMzmax MSMBlockSizeX MSMBlockSizeY MSMBlockSizeZ MSMSerial"},
    {"FullDirect FMA FMM LJPME molly limitdist martiniSwitching cosAngles LJcorrectionAlt tabulatedEnergies",
     "mollyTolerance mollyIterations martiniDielAllow tabulatedEnergiesFile tableInterpType"},
    {"tclForces", "tclForcesScript"},
    {"tclBC", "tclBCScript tclBCArgs"},
    {"gridForce mgridForce",
     "gridForceFile gridForceCol gridForceChargeCol gridForcePotFile gridForceScale "
     "gridForceCont1 gridForceCont2 gridForceCont3 gridForceVolts gridForceLite "
     "gridForceCheckSize mgridForceFile mgridForceCol mgridForceChargeCol mgridForcePotFile "
     "mgridForceScale mgridForceCont1 mgridForceCont2 mgridForceCont3 mgridForceVolts "
     "mgridForceVOff mgridForceLite mgridForceCheckSize"},
    {"IMDon", "IMDport IMDfreq IMDwait IMDignore IMDignoreForces"},
    {"alch",
     "alchType alchLambda alchLambda2 alchLambdaIDWS alchLambdaFreq alchFile alchCol alchOutFile alchOutFreq "
     "alchEquilSteps alchVdwShiftCoeff alchElecLambdaStart alchVdwLambdaEnd alchBondLambdaEnd alchDecouple "
     "alchBondDecouple alchEnsembleAvg alchWCA"},
    {"soluteScaling",
     "soluteScalingFactor soluteScalingFactorCharge soluteScalingFactorVdw soluteScalingFile "
     "soluteScalingCol soluteScalingAll"},
    {"accelMD", "accelMDdihe accelMDdual accelMDE accelMDalpha accelMDTE accelMDTalpha accelMDFirstStep "
                "accelMDLastStep accelMDOutFreq accelMDG"},
    {"drude", "drudeTemp drudeDamping drudeBondLen drudeBondConst drudeHardWall drudeNbtholeCut"},
    {"pairInteraction", "pairInteractionFile pairInteractionCol pairInteractionSelf pairInteractionGroup1 "
                        "pairInteractionGroup2"},
    {"gromacs", "grotopfile grocoorfile"},
    {"forceDCDfreq", "forceDCDfile"},
    {"qmForces les adaptTempMD goForcesOn freeEnergy extForces genCompressedPsf useCompressedPsf cwd", ""},
};
enum { FEATURES = sizeof unsupported / sizeof *unsupported };

static bool is_switch(const char *name)
{
    for (int f = 0; f < FEATURES; f++)
        if (md_is_among(unsupported[f].switches, name))
            return true;
    return false;
}

bool namd_is_unused(const char *name)
{
    for (size_t p = 0; p < sizeof ignored_prefixes / sizeof *ignored_prefixes; p++)
        if (strncasecmp(name, ignored_prefixes[p], md_word_of(ignored_prefixes[p]).length) == 0)
            return true;
    for (int f = 0; f < FEATURES; f++)
        if (md_is_among(unsupported[f].settings, name))
            return true;
    return md_is_among(ignored, name) || is_switch(name);
}

md_status namd_check_unused(const char *name, const char *value, md_error *err)
{
    bool on;
    double number;
    if (!is_switch(name) || (namd_parse_switch(value, &on) && !on) ||
        (md_word_real(md_word_of(value), &number) && number == 0))
        return MD_OK;
    return md_fail(err, MD_BAD_INPUT, "%s is not supported", name);
}

void namd_offer_keywords(md_spelling *spelling)
{
    for (namd_key key = 0; key < NAMD_KEY_COUNT; key++)
        md_spelling_offer(spelling, namd_spellings(key));
    md_spelling_offer(spelling, ignored);
    for (int f = 0; f < FEATURES; f++) {
        md_spelling_offer(spelling, unsupported[f].switches);
        md_spelling_offer(spelling, unsupported[f].settings);
    }
}
