#!/usr/bin/env bash
# Packs a finished build, and uses the packages as a stranger would: elsewhere, and with an empty environment.
#
#   tests/packages.sh BUILD_FOLDER [--install]
#
# It uses the files of the .deb, moved to another folder. With --install, which needs root, it also uses the
# tarball that ./bootstrap dist has made, and installs, uses and removes the .deb.
set -euo pipefail
build=$(realpath "${1:?usage: tests/packages.sh BUILD_FOLDER [--install]}")
source=$(realpath "$(dirname "$0")/..")
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"

fail() { echo "packages: $*" >&2; exit 1; }
bare() { env -i PATH=/usr/bin:/bin "$@"; }

# use_program PREFIX: the demo job, and an Amber job that writes NetCDF, under Amber's name.
use_program() {
  rm -rf job
  cp -r "$1/share/anymd/examples/protein" job
  env -i "$1/bin/anymd" namd job/run.namd --steps 10 --device host >log
  grep -q '^End of program' log || fail "the example did not finish"
  ! grep 'script library is not installed' log || fail "Tcl is incomplete"
  bare "$("$1/bin/anymd" --drop-in)/pmemd.cuda" -i job/heat.mdin -p job/trpcage.prmtop -c job/trpcage.rst7 -ref job/trpcage.rst7 \
    -o job/out -r job/rst -x job/nc -inf job/info --steps 2 --device host >log
  [[ $(head -c 3 job/rst) == CDF ]] || fail "no NetCDF restart was written"
}

# use_library PREFIX: from CMake and from pkg-config with GCC, and from Python.
use_library() {
  local examples=$1/share/anymd/examples folder flags
  folder=$(dirname "$(find "$1"/lib* -maxdepth 2 -name libanymd.so -print -quit)")
  rm -rf user
  bare cmake -S "$examples/library" -B user -G Ninja -DCMAKE_C_COMPILER=gcc -DCMAKE_PREFIX_PATH="$1" >log
  bare cmake --build user >log
  env -i user/sph 5000
  env -i user/step 2 5 namd "$examples/peptide/run.namd" --device host | grep '^step 10:'
  read -ra flags < <(bare PKG_CONFIG_PATH="$folder/pkgconfig" pkg-config --cflags --libs anymd)
  bare gcc -std=c11 -Wpedantic -Werror "$examples/library/sph.c" "${flags[@]}" -o sph
  env -i ./sph 1000
  bare clang++-19 -fsyntax-only -Wall -Wextra -Wpedantic -Werror -x c++ "$1/include/anymd/pair_list.h"
  bare python3 -c 'import ctypes, sys; sys.exit(ctypes.CDLL(sys.argv[1]).anymd_step(None, 1) != 2)' \
    "$folder/libanymd.so.0"
  ! nm -D --defined-only "$folder/libanymd.so" | grep -iv ' anymd_' || fail "the library exports those too"
}

check_manual() {
  local option text
  text=$(sed 's/\\-/-/g' "$1/share/man/man1/anymd.1")
  for option in $("$1/bin/anymd" --help | grep -oE -- '--[a-z-]+|^  anymd [a-z]+' | sed 's/  anymd //'); do
    grep -q -- "$option" <<<"$text" || fail "docs/anymd.1 does not mention $option"
  done
  grep -q 'General Public License' "$1/share/doc/anymd/copyright" || fail "the licence note is missing"
}

# archs_for CAPABILITIES COMMAND: what bootstrap asks of CMake on a machine with those NVIDIA GPUs.
archs_for() {
  mkdir -p stand-ins
  printf '#!/bin/sh\nprintf "%%s\\n" %s\n' "$1" >stand-ins/nvidia-smi
  printf '#!/bin/sh\necho "$*"\nexit 1\n' >stand-ins/cmake
  chmod +x stand-ins/*
  PATH=$work/stand-ins:$PATH "$source/bootstrap" "$2" | grep -oP '(?<=-DANYMD_GPU_ARCHS=)\S+' || true
}

check_bootstrap() {
  [[ $(ANYMD_GPU_ARCHS='' archs_for '9.0 9.0' build) == sm_90 ]] || fail "bootstrap does not build for the GPU alone"
  [[ $(ANYMD_GPU_ARCHS='' archs_for '8.9 7.5 6.1' demo) == 'sm_70;sm_86' ]] || fail "bootstrap mistakes the GPUs"
  [[ $(ANYMD_GPU_ARCHS=sm_80 archs_for 9.0 build) == sm_80 ]] || fail "bootstrap ignores ANYMD_GPU_ARCHS"
  [[ ! $(ANYMD_GPU_ARCHS=all archs_for 9.0 build)$(ANYMD_GPU_ARCHS='' archs_for 9.0 dist) ]] ||
    fail "bootstrap leaves out other GPUs"
}

pack() { cpack --config "$build/CPackConfig.cmake" -B packed "$@" &>log || fail "$(cat log)"; }

check_bootstrap
pack -G DEB -D CPACK_DEBIAN_COMPRESSION_TYPE=none
dpkg-deb -x packed/anymd_*.deb .
mv usr moved
use_program "$work/moved"
use_library "$work/moved"
check_manual "$work/moved"

depends=$(dpkg-deb -f packed/anymd_*.deb Depends)
echo "Depends: $depends"
for package in libfftw3-single3 libnetcdf libtcl8.6 'libg\?omp'; do
  grep -q "$package" <<<"$depends" || fail "the .deb does not depend on $package"
done
if [[ ${2:-} == --install ]]; then
  tar -xf "$build"/dist/anymd-*.tar.gz
  use_program "$work"/anymd-*
  use_library "$work"/anymd-*
  ! dpkg -s anymd &>/dev/null || fail "anymd is installed already"
  trap 'dpkg --purge anymd; rm -rf "$work"' EXIT
  dpkg -i packed/anymd_*.deb
  use_program /usr
  use_library /usr
fi
