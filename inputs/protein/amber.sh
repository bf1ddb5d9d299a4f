#!/usr/bin/env bash
# Runs the four Amber stages. The arguments are the program, as in: amber.sh build/anymd amber
set -euo pipefail
here=$(dirname "$0")
start=$here/trpcage.rst7
for stage in minimise heat density production; do
  out=$here/$stage-out
  "$@" -O -i "$here/$stage.mdin" -p "$here/trpcage.prmtop" -c "$start" -ref "$start" \
    -o "$out.mdout" -r "$out.ncrst" -x "$out.nc" -inf "$out.mdinfo"
  start=$out.ncrst
done
