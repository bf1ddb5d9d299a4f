#!/bin/csh -ef
# Butanol in water, in the manner of CHARMM-GUI: each piece of production starts from the checkpoint of the last.
# Run it in an empty folder. STEPS sets each stage's length.
set script = `realpath "$0"`
cp "$script:h"/../butanol/{conf.gro,topol.top,*.mdp} .
if ( $?STEPS ) sed -i "s/^nsteps .*/nsteps = $STEPS/; s/^nstxout-compressed .*/nstxout-compressed = $STEPS/" nvt.mdp npt.mdp
printf 'q\n' | gmx make_ndx -f conf.gro -o index.ndx

gmx grompp -f em.mdp -o minimisation.tpr -c conf.gro -r conf.gro -p topol.top -n index.ndx
gmx_d mdrun -v -deffnm minimisation

gmx grompp -f nvt.mdp -o equilibration.tpr -c minimisation.gro -r conf.gro -p topol.top -n index.ndx
gmx mdrun -v -deffnm equilibration

set piece = 1
set start = ( -c equilibration.gro )
while ( $piece <= 2 )
    gmx grompp -f npt.mdp -o piece_$piece.tpr $start -p topol.top -n index.ndx
    gmx mdrun -v -deffnm piece_$piece
    set start = ( -c piece_$piece.gro -t piece_$piece.cpt )
    @ piece += 1
end

gmx convert-tpr -s piece_2.tpr -extend 0.04 -o longer.tpr
gmx -quiet mdrun -s longer.tpr -deffnm piece_2 -cpi

echo System | gmx trjconv -s piece_2.tpr -f piece_2.xtc -o whole.xtc -pbc mol
gmx hbond -s piece_2.tpr -f whole.xtc -r Water -t Water -num hbonds.xvg
