# One stage of the pipeline. The caller sets `stage`, which goes on from the one before, and the constants of the
# restraints on the head groups and on the dihedrals. STEPS in the environment shortens every stage.

proc steps {usual} {
    expr {[info exists ::env(STEPS)] ? $::env(STEPS) : $usual}
}

set temp 303.15
outputName              step$stage-out

exec gzip -dc < bilayer.prmtop.gz > bilayer-out.prmtop
amber                   on
parmfile                bilayer-out.prmtop
coordinates             bilayer.pdb

if {$stage == 1} {
    temperature         $temp
    cellBasisVector1    33.2 0 0
    cellBasisVector2    0 33.2 0
    cellBasisVector3    0 0 72
} else {
    set previous step[expr {$stage - 1}]-out
    binCoordinates      $previous.coor
    binVelocities       $previous.vel
    extendedSystem      $previous.xsc
}

exclude                 scaled1-4
1-4scaling              0.833333333
switching               off
cutoff                  10
LJcorrection            on
PME                     yes
PMEInterpOrder          6
PMEGridSpacing          1.0

timestep                [expr {$stage <= 3 ? 1 : 2}]
rigidBonds              all
langevin                on
langevinTemp            $temp
langevinDamping         1
langevinHydrogen        off

if {$stage <= 2} {
    reassignFreq        500
    reassignTemp        $temp
} else {
    useGroupPressure     yes
    useFlexibleCell      yes
    useConstantRatio     yes
    langevinPiston       on
    langevinPistonTarget 1.01325
    langevinPistonPeriod 50
    langevinPistonDecay  25
    langevinPistonTemp   $temp
}

if {$heads > 0} {
    exec sed -e "s/FC/$heads/" heads.colvars.in > step$stage-out.colvars
    colvars             on
    colvarsConfig       step$stage-out.colvars
}
if {$dihedrals > 0} {
    exec sed -e "s/FC/$dihedrals/" dihedrals.in > step$stage-out.dihedrals
    extraBonds          on
    extraBondsFile      step$stage-out.dihedrals
}

wrapAll                 on
restartfreq             5000
dcdfreq                 5000
xstFreq                 1000
outputEnergies          1000
