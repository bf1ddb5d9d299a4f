#!/usr/bin/env bash
# Trp-cage in water, as a GROMACS tutorial would do it. Run it in an empty folder. STEPS sets each stage's length.
set -euo pipefail
here=$(dirname "$(realpath "$0")")
steps=${STEPS:-1000}

# stage NAME LINE...: writes NAME.mdp, for dynamics.
stage() {
  printf '%s\n' "nsteps = $steps" "nstenergy = 10" "nstcalcenergy = 10" "nstxout-compressed = $((steps / 2))" "${@:2}" |
    cat "$here/common.mdp" "$here/dynamics.mdp" - >"$1.mdp"
}

grep '^ATOM' "$here/../protein/trpcage.pdb" | grep -v -e WAT -e Cl- >protein.pdb
gmx pdb2gmx -f protein.pdb -o protein.gro -ff oplsaa -water spce -ignh
gmx editconf -f protein.gro -o boxed.gro -c -d 0.6 -bt dodecahedron
gmx solvate -cp boxed.gro -cs spc216.gro -o solvated.gro -p topol.top
printf '%s\n' "integrator = steep" "nsteps = 200" "emtol = 1000" | cat "$here/common.mdp" - >em.mdp
gmx grompp -f em.mdp -c solvated.gro -p topol.top -o ions.tpr -maxwarn 1
echo SOL | gmx genion -s ions.tpr -o ions.gro -p topol.top -pname NA -nname CL -neutral

gmx grompp -f em.mdp -c ions.gro -p topol.top -o em.tpr
gmx mdrun -v -deffnm em
echo Potential | gmx energy -f em.edr -o potential.xvg

stage nvt "define = -DPOSRES" "gen-vel = yes" "gen-temp = 300"
gmx grompp -f nvt.mdp -c em.gro -r em.gro -p topol.top -o nvt.tpr
gmx mdrun -deffnm nvt

barostat=("continuation = yes" "tau-p = 5" "ref-p = 1" "compressibility = 4.5e-5")
stage npt "define = -DPOSRES" "refcoord-scaling = com" "pcoupl = C-rescale" "${barostat[@]}"
gmx grompp -f npt.mdp -c nvt.gro -r nvt.gro -t nvt.cpt -p topol.top -o npt.tpr
gmx mdrun -deffnm npt
echo Density | gmx energy -f npt.edr -o density.xvg

stage md "pcoupl = Parrinello-Rahman" "${barostat[@]}"
gmx grompp -f md.mdp -c npt.gro -t npt.cpt -p topol.top -o md.tpr
gmx mdrun -deffnm md

gmx convert-tpr -s md.tpr -nsteps $((2 * steps)) -o longer.tpr
gmx mdrun -s longer.tpr -deffnm md -cpi md.cpt

echo Protein System | gmx trjconv -s md.tpr -f md.xtc -o centred.xtc -pbc mol -center
echo Backbone Backbone | gmx rms -s md.tpr -f centred.xtc -o rmsd.xvg
gmx hbond -s md.tpr -f centred.xtc -r Protein -t Water -num hbonds.xvg
