#!/bin/sh
# Stands in for another engine's program. It is installed under each such name, beside a link to anymd.
set -eu
self=$(realpath "$0")
name=${self##*/}
anymd=${self%/*}/anymd

# A launcher starts one process for each rank, but under these names a job is one process. The first does the work.
leave_to_first_rank() {
  rank=${OMPI_COMM_WORLD_RANK:-${PMIX_RANK:-${PMI_RANK:-${MV2_COMM_WORLD_RANK:-${PALS_RANKID:-${SLURM_PROCID:-0}}}}}}
  [ "$rank" != 1 ] || echo "anymd: $name runs once, on rank 0; the other ranks have nothing to do" >&2
  [ "$rank" = 0 ] || exit 0
}

# These take DIALECT ARGS... Replicas need every rank.
run_if_replicas() {
  for word; do
    case $word in -multidir | --multidir | --multidir=* | --windows | -groupfile) exec "$anymd" "$@" ;; esac
  done
}

run_own_job() {
  run_if_replicas "$@"
  export ANYMD_MPI=none
  exec "$anymd" "$@"
}

run_mpi_job() {
  run_if_replicas "$@"
  leave_to_first_rank
  # The one process takes the threads of all ranks.
  ranks=${OMPI_COMM_WORLD_SIZE:-${PMI_SIZE:-${MV2_COMM_WORLD_SIZE:-${SLURM_STEP_NUM_TASKS:-1}}}}
  case ${OMP_NUM_THREADS:-0}:$ranks in
    0* | *:0* | *[!0-9:]*) ;;
    *) export OMP_NUM_THREADS=$((OMP_NUM_THREADS * ranks)) ;;
  esac
  run_own_job "$@"
}

# Becomes the first real GROMACS on the PATH. ANYMD_PASSED lists the programs that the command has been through, so that
# neither a second copy of this script nor a wrapper that calls it makes a loop.
run_real_gromacs() {
  export ANYMD_PASSED="${ANYMD_PASSED:-}:$self"
  for wanted in "$name" gmx gmx_mpi; do
    rest=${PATH:-}:
    while [ "$rest" ]; do
      folder=${rest%%:*} rest=${rest#*:}
      program=${folder:-.}/$wanted
      if [ ! -f "$program" ] || [ ! -x "$program" ]; then continue; fi
      real=$(realpath "$program")
      case $ANYMD_PASSED: in *:"$real":*) continue ;; esac
      ANYMD_PASSED=$ANYMD_PASSED:$real
      [ "${real%/*}" != "${self%/*}" ] || continue
      [ "$name $wanted" != "gmx_mpi gmx" ] || leave_to_first_rank
      # shellcheck disable=SC2093
      exec "$program" "$@"
    done
  done
  echo "anymd: \"$name${1:+ $*}\" needs GROMACS, which is not on the PATH. anymd stands in only for $name mdrun." >&2
  exit 127
}

# As in GROMACS, the command is the first word that is not a flag.
run_gromacs() {
  command=
  for word; do
    case $word in
      -version | --version) run_real_gromacs "$@" ;;
      -*) ;;
      *) command=${command:-$word} ;;
    esac
  done
  [ "$command" = mdrun ] || run_real_gromacs "$@"
  for word; do
    shift
    if [ "$word" = "$command" ]; then command=/; else set -- "$@" "$word"; fi
  done
  case $name in
    gmx_mpi) run_mpi_job mdrun "$@" ;;
    gmx_d) run_own_job mdrun --precision double "$@" ;;
    *) run_own_job mdrun "$@" ;;
  esac
}

case $name in
  gmx*) run_gromacs "$@" ;;
esac
[ "$*" != --version ] || exec "$anymd" --version
case $name in
  namd*) run_mpi_job namd "$@" ;;
  *.MPI) run_mpi_job amber "$@" ;;
  *) run_own_job amber "$@" ;;
esac
