# What equilibration.namd and production.namd share. STEPS in the environment shortens every stage.

proc steps {usual} {
    expr {[info exists ::env(STEPS)] ? $::env(STEPS) : $usual}
}

set temp 300

amber               on
parmfile            trpcage.prmtop
coordinates         trpcage.pdb

exclude             scaled1-4
1-4scaling          0.833333333
switching           off
cutoff              9
LJcorrection        on
pairlistdist        11
PME                 yes
PMEInterpOrder      6
PMEGridSpacing      1.0

timestep            2
stepspercycle       20
rigidBonds          all
langevin            on
langevinTemp        $temp
langevinDamping     1
langevinHydrogen    off

wrapAll             on
restartfreq         5000
dcdfreq             5000
xstFreq             1000
outputEnergies      1000
