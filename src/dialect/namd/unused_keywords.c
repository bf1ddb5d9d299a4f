#include "dialect/namd/unused_keywords.h"

#include <strings.h>

/* The engine keeps its own pair list, solver tolerances and layout of the work. */
static const char ignored[] =
    "pairlistdist pairlistsPerCycle pairlistMinProcs pairlistShrink pairlistGrow pairlistTrigger "
    "outputPairlists usePairlists margin splitPatch hgroupCutoff fsMax "
    "useSettle rigidTolerance rigidIterations rigidDieOnError mshake lincs "
    "outputPerformance outputCudaTiming outputMaps outputPatchDetails benchmarkTime movingAverageWindowSize "
    "printExclusions mallocTest statsOn TimerBinWidth beginEventPatchID endEventPatchID beginEventStep "
    "endEventStep traceStartStep numTraceSteps papiMeasure papiMeasureStartStep numPapiMeasureSteps "
    "accelMDDebugOn printBadContacts auxFile useManyToMany lonepairs oldParmReader langevinPistonBarrier "
    "minTinyStep minBabyStep minLineGoal minVerbose "
    "CUDASOAintegrate SOAintegrate GPUResident deviceMigration GPUAtomMigration updateAtomMap GPUForceTable "
    "CUDAForceTable useCUDANonbondedForceTable useCUDA2 useCUDAdisable bondedCUDA bondedGPU usePMECUDA "
    "usePMEGPU PMEoffload GPUResidentSingleProcess useAVXTiles "
    "PMEProcessors PMEMinSlices PMEPencils PMEPencilsX PMEPencilsY PMEPencilsZ PMEPencilsYLayout "
    "PMEPencilsXLayout PMESendOrder PMEMinPoints PMEBarrier useOptPME useDPME useCkLoop "
    "ldBalancer ldbStrategy ldbPeriod firstLdbStep lastLdbStep ldbBackgroundScaling ldbPMEBackgroundScaling "
    "ldbHomeBackgroundScaling ldbUnloadPME ldbUnloadZero ldbUnloadOne ldbUnloadOutputPEs hybridGroupSize "
    "ldbRelativeGrainsize emptyPatchLoad computeMapFile storeComputeMap loadComputeMap disableTopology "
    "verboseTopology noPatchesOnZero noPatchesOnOne noPatchesOnOutputPEs maxPatches minAtomsPerPatch "
    "numAtomsSelf numAtomsSelf2 numAtomsPair numAtomsPair2 maxSelfPart maxPairPart proxySendSpanningTree "
    "proxyRecvSpanningTree proxyTreeBranchFactor maxExclusionFlags staticAtomAssignment "
    "replicaUniformPatchGrids numInputProcs numOutputProcs numOutputWriters "
    "MSMSplit MSMLevels MSMPadding MSMxmin MSMxmax MSMymin MSMymax MSMzmin MSMzmax MSMBlockSizeX "
    "MSMBlockSizeY MSMBlockSizeZ MSMSerial "
    "IMDon IMDport IMDfreq IMDwait IMDignore IMDignoreForces nonbondedScaling";
static const char *const ignored_prefixes[] = {"twoAway", "FFTW", "mic_"};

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
    {"langevinFile", "langevinCol"},
    {"tCouple", "tCoupleTemp tCoupleFile tCoupleCol"},
    {"loweAndersen", "loweAndersenTemp loweAndersenRate loweAndersenCutoff"},
    {"TMDDiffRMSD", "TMDFile2"},
    {"selectConstrSpherical sphericalConstraints", "sphericalConstrCenter"},
    {"movingConstraints", "movingConsVel"},
    {"rotConstraints", "rotConsAxis rotConsPivot rotConsVel"},
    {"groupRestraints", "groupResCenter groupResK groupResExp groupResUseMagnitude group1File group1List "
                        "group1RefPos group2File group2List groupResX groupResY groupResZ"},
    {"symmetryRestraints", "symmetryk symmetrykFile symmetryFile symmetryMatrixFile symmetryScaleForces "
                           "symmetryFirstStep symmetryLastStep symmetryFirstFullStep symmetryLastFullStep"},
    {"movDragOn", "movDragFile movDragCol movDragGlobVel movDragVelFile"},
    {"rotDragOn", "rotDragFile rotDragCol rotDragAxisFile rotDragPivotFile rotDragGlobVel rotDragVelFile "
                  "rotDragVelCol"},
    {"consTorqueOn", "consTorqueFile consTorqueCol consTorqueAxisFile consTorquePivotFile consTorqueGlobVal "
                     "consTorqueValFile consTorqueValCol"},
    {"stirOn", "stirFilename stirredAtomsCol stirStartingTheta stirK stirVel stirAxis stirPivot"},
    {"hbonds", "hbAntecedents hbAAexp hbHAexp hbDistAexp hbDistRexp hbCutoffAngle hbOnAngle hbOffAngle "
               "hbCutoffDist hbOnDist hbOffDist"},
    {"globalTest dihedral COLD test commOnly benchTimestep GBISSer", "COLDTemp COLDRate"},
    {"les", "lesFactor lesFile lesCol lesReduceTemp lesReduceMass"},
    {"adaptTempMD", "adaptTempFirstStep adaptTempLastStep adaptTempOutFreq adaptTempFreq adaptTempDebug "
                    "adaptTempTmin adaptTempTmax adaptTempBins adaptTempDt adaptTempAutoDt adaptTempCgamma "
                    "adaptTempLangevin adaptTempRescaling adaptTempInFile adaptTempRestartFile "
                    "adaptTempRestartFreq adaptTempRandom"},
    {"FullDirect FMA FMM LJPME molly limitdist martiniSwitching cosAngles tabulatedEnergies",
     "fmaTheta FMALevels FMAMp FMAFFT FMAFFTBlock FMMLevels FMMPadding mollyTolerance mollyIterations "
     "martiniDielAllow tabulatedEnergiesFile tableInterpType"},
    {"alchLambdaFreq alchWCA singleTopology",
     "alchRepLambdaEnd alchSwitchType sdBondScaling unperturbedBondFile"},
    {"gromacs", "grotopfile grocoorfile"},
    {"forceDCDfreq", "forceDCDfile fixedAtomsForceOutput"},
    {"zeroMomentumAlt usePluginIO binrefcoords fixedAtomListFile consAtomListFile", ""},
    {"qmForces", "QMSoftware QMExecPath QMChargeMode QMColumn QMBaseDir QMConfigLine QMParamPDB QMPrepProc "
                 "QMSecProc QMCharge QMChargeFromPSF QMMult QMLinkElement QMReplaceAll QMPCStride "
                 "QMNoPntChrg QMElecEmbed QMVdWParams QMBondGuess QMBondColumn QMBondDist QMBondValueType "
                 "QMBondScheme QMEnergyStride QMOutStride QMPositionOutStride QMSimsPerNode QMSwitching "
                 "QMSwitchingType QMPointChargeScheme QMCustomPCSelection QMCustomPCFile QMLiveSolventSel "
                 "QMLSSFreq QMLSSResname QMLSSMode QMLSSRef QMCSMD QMCSMDFile"},
    {"goForcesOn gromacsPair", "goParameters goCoordinates goMethod"},
    {"extForces", "extForcesCommand extCoordFilename extForceFilename"},
    {"freeEnergy miscForces", "freeEnergyConfig miscForcesScript"},
    {"openAtom", "openAtomDriverFile openAtomPhysicsFile openAtomPdbFile openAtomCol"},
    {"simulateInitialMapping", "simulatedPEs simulatedNodeSize"},
    {"genCompressedPsf useCompressedPsf restartSaveDCD", ""},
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

static bool is_number(const char *text, double wanted)
{
    double number;
    return md_word_real(md_word_of(text), &number) && number == wanted;
}

bool namd_other_is_on(const namd_config *config, const char *name)
{
    const namd_other *other = namd_config_other(config, name);
    bool on;
    return other && (namd_parse_switch(other->value.text, &on) ? on : !is_number(other->value.text, 0));
}

static bool lacks(const namd_config *config, const namd_other *other)
{
    if (md_is_among("nonbondedScaling", other->name))
        return !is_number(other->value.text, 1);
    const bool stops =
        is_switch(other->name) || (md_is_among("IMDwait", other->name) && namd_other_is_on(config, "IMDon"));
    return stops && namd_other_is_on(config, other->name);
}

/* Without multiple time steps, neither their scheme nor their splitting matters. */
static bool lacks_choice(const namd_config *config, namd_key key)
{
    const double choice = namd_real(config, key);
    const int64_t pair = namd_integer(config, NAMD_PAIR_INTERVAL);
    const bool slow_mesh = namd_has_mesh(config) && namd_integer(config, NAMD_MESH_INTERVAL) > pair;
    return (key == NAMD_LONG_SPLITTING && choice != 0 && slow_mesh) ||
           (key == NAMD_MTS_ALGORITHM && choice > 1 && (slow_mesh || pair > 1));
}

static void add_refusal(md_error *all, const char *where, const char *name, const char *choice)
{
    const md_error before = *all;
    md_error_set(all, "%s%s%s: %s%s%s is not supported", before.message, *before.message ? "; " : "", where,
                 name, *choice ? " " : "", choice);
}

md_status namd_check_support(const namd_config *config, md_error *err)
{
    md_error all = {""};
    for (size_t i = 0; i < config->others.count; i++)
        if (lacks(config, &config->others.at[i]))
            add_refusal(&all, config->others.at[i].value.where, config->others.at[i].name, "");
    for (namd_key key = 0; key < NAMD_KEY_COUNT; key++)
        if (namd_given(config, key) && lacks_choice(config, key))
            add_refusal(&all, config->value[key].where, namd_spellings(key), namd_text(config, key));
    return *all.message ? md_fail(err, MD_BAD_INPUT, "%s", all.message) : MD_OK;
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
