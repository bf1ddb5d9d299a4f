#!/usr/bin/env bash
# Runs a few steps of the example jobs under NVIDIA's compute-sanitizer: gpu_sanitizers.sh PROGRAM
set -uo pipefail
anymd=$(realpath "$1")
inputs=$(dirname "$(realpath "$0")")/../inputs
scratch=$(mktemp -d)
trap 'rm -r "$scratch"' EXIT

butanol="-c conf.gro -r conf.gro -p topol.top -maxwarn 1"
jobs=(
  "water namd run.namd --steps 4"
  "water namd run.namd --steps 2 --precision double"
  "protein amber -i heat.mdin -p trpcage.prmtop -c trpcage.rst7 -ref trpcage.rst7 --steps 3"
  "implicit namd run.namd --steps 2"
  "butanol gromacs -f em.mdp $butanol -nsteps 2"
  "butanol gromacs -f npt.mdp $butanol --steps 3"
)

check() {
  local tool=$1 folder=$2 work
  shift 2
  work=$(mktemp -d -p "$scratch")
  cp "$inputs/$folder"/* "$work"
  if (cd "$work" && compute-sanitizer --tool "$tool" "$anymd" "$@" --device gpu >sanitizer.log 2>&1) &&
    grep -qE 'ERROR SUMMARY: 0 errors|RACECHECK SUMMARY: 0 hazards' "$work/sanitizer.log"; then
    echo "clean: $tool, $folder, $*"
  else
    echo "FAILED: $tool, $folder, $*"
    grep -E '^(=========|anymd:)' "$work/sanitizer.log" | head -n 12
    return 1
  fi
}

pids=()
for job in "${jobs[@]}"; do
  read -ra words <<<"$job"
  for tool in memcheck racecheck; do
    check "$tool" "${words[@]}" &
    pids+=($!)
  done
done
status=0
for pid in "${pids[@]}"; do
  wait "$pid" || status=1
done
exit $status
