#!/usr/bin/env bash
# Runs other engines' scripts with nothing changed but the PATH. It needs GROMACS on the PATH, csh and mpirun.
#
#   tests/drop_in.sh PROGRAM
set -euo pipefail
drop_in=$("${1:?usage: tests/drop_in.sh PROGRAM}" --drop-in)
inputs=$(realpath "$(dirname "$0")/../inputs")
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
export PATH=$drop_in:$PATH STEPS=20

fail() { echo "drop-in: $*" >&2; exit 1; }
enter() { echo "$1 (at $SECONDS s)"; mkdir "$work/$1"; cd "$work/$1"; }
quietly() { "$@" &>log || fail "$* failed: $(tail -n 30 log)"; }
ranks() { quietly mpirun --allow-run-as-root --oversubscribe -np "$@"; }

ran_in_anymd() {
  local file
  for file; do grep -q anymd "$file" || fail "anymd did not write $file"; done
}

# has_bonds_until FRAMES PS: the analysis saw both parts of an extended run.
has_bonds_until() {
  awk -v frames="$1" -v end="$2" '/^[^#@]/ { n++; time = $1; if ($2 < 10) few = 1 }
    END { exit few || n != frames || (time - end) ^ 2 > 1e-8 }' hbonds.xvg || fail "wrong analysis: $(cat hbonds.xvg)"
}

enter routes
mkdir alone wrapper
ln -s "$(command -v realpath)" alone
printf '#!/bin/sh\nexec "%s/gmx" "$@"\n' "$drop_in" >wrapper/gmx
chmod +x wrapper/gmx
cp -r "$drop_in" copy
status=0
timeout 10 env PATH="$drop_in:$PWD/wrapper:$PWD/copy:$drop_in:$PWD/alone" gmx grompp 2>log || status=$?
if ((status != 127)) || ! grep -q 'needs GROMACS' log; then fail "without GROMACS, status $status: $(cat log)"; fi
quietly timeout 60 env PATH="$drop_in:$PWD/wrapper:$PWD/copy:$PATH" gmx_mpi --version
grep -q 'GROMACS version' log || fail "the real GROMACS was not reached"

enter tutorial
quietly "$inputs/drop-in/tutorial.sh"
ran_in_anymd {em,nvt,npt,md}.log
has_bonds_until 5 0.08
# Force fields are found beside the real gmx, though it is not the first.
quietly anymd gromacs -f md.mdp -c md.gro -p topol.top --single-point point.json

enter pieces
quietly "$inputs/drop-in/pieces.csh"
ran_in_anymd {minimisation,equilibration,piece_1,piece_2}.log
has_bonds_until 3 0.08

enter ranks
ranks 3 gmx_mpi -quiet mdrun -s ../pieces/piece_1.tpr -deffnm once
ran_in_anymd once.log
[[ ! -e '#once.log.1#' ]] || fail "gmx_mpi mdrun ran more than once"
mkdir a b
ranks 2 gmx_mpi mdrun -s ../../pieces/piece_1.tpr -multidir a b
ran_in_anymd {a,b}/md.log

enter amber
cp "$inputs"/protein/* .
sed -i -E "s/(nstlim|maxcyc)=[0-9]+/\1=$STEPS/" ./*.mdin
quietly ./amber.sh pmemd.cuda
ran_in_anymd {minimise,heat,density,production}-out.mdout
# Without -O, a second run would fail on the files of the first.
ranks 3 pmemd.MPI -i production.mdin -p trpcage.prmtop -c production-out.ncrst
ran_in_anymd mdout

enter namd
cp "$inputs"/peptide/* .
ranks 2 namd2 run.namd --steps 10
[[ $(grep -c '^End of program' log) == 1 ]] || fail "namd2 did not run once"
quietly namd3 +p8 +idlepoll +devices 0 run.namd --steps 10
grep -q '^End of program' log || fail "namd3 did not finish"
echo "done in $SECONDS s"
