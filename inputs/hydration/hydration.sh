#!/usr/bin/env bash
# The hydration free energy of butanol, by thermodynamic integration. It writes into the current folder.
# The arguments are the program and any options, as in: hydration.sh build/anymd --threads 4
# STEPS in the environment sets the length of each window.
set -euo pipefail
here=$(dirname "$0")
program=$1
shift
steps=${STEPS:-25000}
states=$(awk '$1 == "vdw-lambdas" { print NF - 2 }' "$here/window.mdp")

# The butanol example, with only the first of its eight butanols.
sed 's/^  BUT  8$/  BUT  1/' "$here/../butanol/topol.top" >topol.top
awk 'NR == 2 { print $1 - 42; next } NR <= 8 || NR > 50' "$here/../butanol/conf.gro" >conf.gro

"$program" gromacs -f "$here/../butanol/em.mdp" -c conf.gro -p topol.top -deffnm em "$@"
start=em
for state in settle $(seq -w 0 $((states - 1))); do
  cat "$here/window.mdp" - <<<"init-lambda-state = ${state/settle/0}"$'\n'"nsteps = $steps" >"run-$state.mdp"
  "$program" gromacs -f "run-$state.mdp" -c "$start.gro" -p topol.top -deffnm "run-$state" "$@"
  start=run-$state
done
"$program" plot run-[0-9]*.xvg -o windows.html >/dev/null

# The trapezoid rule on the means of dH/dlambda, without the first tenth of each window.
awk -v skipped="$((steps / 1000))" '
  FNR == 1 { w++ }
  /^@ s[01] legend/ { lambda[w, substr($2, 2) + 2] = $NF + 0 }
  /^[^#@]/ && ++rows[w] > skipped { count[w]++; sum[w, 2] += $2; sum[w, 3] += $3 }
  END {
    for (i = 1; i < w; i++)
      for (c = 2; c <= 3; c++)
        total -= (lambda[i + 1, c] - lambda[i, c]) * (sum[i, c] / count[i] + sum[i + 1, c] / count[i + 1]) / 2
    printf "Hydration free energy: %.1f kJ/mol. The windows are drawn in windows.html.\n", total
  }' run-[0-9]*.xvg
