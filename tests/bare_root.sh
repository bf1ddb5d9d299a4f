#!/usr/bin/env bash
# Runs the demo from the tarball and from the wheel, in a minimal Debian that has no compiler. Needs root and debootstrap.
#
#   ./bootstrap dist && tests/bare_root.sh build/dist [ROOT]
#
# ROOT is made if it does not exist, and is kept for the next time.
set -euo pipefail
dist=$(realpath "${1:?usage: tests/bare_root.sh DIST_FOLDER [ROOT]}")
root=${2:-$HOME/.cache/anymd/bare-root}
old_glibc=$HOME/.cache/anymd/tools/x86_64-conda-linux-gnu/sysroot/lib64

fail() { echo "bare_root: $*" >&2; exit 1; }

# inside COMMAND: as a user without rights, in /home/user.
inside() {
  unshare --mount --pid --fork --mount-proc="$root/proc" chroot --userspec=1000:1000 "$root" \
    env -i -C /home/user PATH=/usr/bin HOME=/home/user OMP_WAIT_POLICY=passive sh -ec "$1"
}

# use PROGRAM TREE: the demo, Tcl's scripts, and an Amber job that writes NetCDF, under Amber's name.
use() {
  inside "rm -rf job && cp -r $2/share/anymd/examples/protein job && cd job
    $1 namd run.namd --threads 1 >log
    grep '^End of program' log
    echo 'puts [clock format 0 -gmt 1 -format year%Y]' >clock.namd
    $1 namd clock.namd 2>&1 | grep year1970
    \$($1 --drop-in)/pmemd.cuda -i heat.mdin -p trpcage.prmtop -c trpcage.rst7 -ref trpcage.rst7 -r rst --steps 2 >log
    head -c 3 rst | grep CDF"
  local outside
  outside=$(inside "ldd $2/bin/anymd $2/lib/*.so*" | grep -E '=> (not found|/lib|/usr)' |
    grep -vE '^\s*lib(c|m|dl|rt|pthread|resolv|util)\.so' || true)
  [[ ! $outside ]] || fail "$2 needs $outside"
}

[[ -d $root ]] || debootstrap --variant=minbase --include=python3-venv bookworm "$root"
install -d -m 1777 "$root/dev/shm"
rm -rf "${root:?}/home/user"
mkdir -p "$root/home/user/wheels"
cp "$dist"/anymd-*.tar.gz "$root/home/user"
cp "$dist"/anymd-*.whl "$root/home/user/wheels"
python3 -m pip download --quiet --only-binary=:all: --python-version 3.11 --dest "$root/home/user/wheels" numpy
chown -R 1000:1000 "$root/home/user"
inside '! which cc && ! which gcc && ! which clang'

inside 'mkdir tree && tar -xf anymd-*.tar.gz -C tree --strip-components=1'
use /home/user/tree/bin/anymd /home/user/tree
mkdir "$root/home/user/old"
cp "$old_glibc"/ld-2.28.so "$old_glibc"/lib{c,m,dl,rt,pthread,util}.so.? "$root/home/user/old"
cp "$root/home/user/tree/lib/libomp.so.5" "$root/home/user/old/libomp.so" # as a cluster's modules may put on the path
# shellcheck disable=SC2016
inside 'anymd="old/ld-2.28.so --library-path old tree/bin/anymd"
  $anymd namd job/run.namd --threads 1 --steps 10 | grep "^End of program"
  $anymd devices >log
  ! grep "runtime is missing" log || exit 1
  rm -r tree'

inside 'python3 -m venv env && env/bin/pip install --quiet --no-compile --no-index --find-links wheels anymd'
package=/home/user/env/lib/python3.11/site-packages/anymd
use /home/user/env/bin/anymd $package
inside "cp -r $package/share/anymd/examples/protein from-python
  env/bin/python -c 'import anymd; anymd.open(\"namd\", \"from-python/run.namd\", \"--threads\", 1, \"--steps\", 10).finish()'
  cp $package/lib/libomp.so.5 another.so
  env/bin/python -c 'import anymd, ctypes; ctypes.CDLL(\"./another.so\").omp_get_max_threads(); anymd.load(\"namd\", \"job/run.namd\")'
  test -s from-python/trpcage-out.coor"
echo "bare_root: the tarball and the wheel work"
