# Alanine dipeptide in vacuum at 300 K. The jobs beside this file each find the free energy along phi.

amber               on
parmfile            ala2.prmtop
ambercoor           ala2.rst7
temperature         300

exclude             scaled1-4
1-4scaling          0.833333333
scnb                2.0
switching           off
cutoff              30

rigidBonds          all
timestep            2
langevin            on
langevinTemp        300
langevinDamping     1

outputEnergies      100000

colvars             on
cv configfile       phi.colvars

set steps [expr {[info exists env(STEPS)] ? $env(STEPS) : 2160000}]
