#!/usr/bin/env bash
# Packs a bundle as a tarball and as a wheel.
#
#   src/package/archives.sh BUNDLE FOLDER TOOLS
set -euo pipefail
bundle=$(realpath "$1") folder=$(realpath -m "$2") tools=$(realpath "$3")
cd "$(dirname "$(realpath "$0")")/../.."
version=$("$tools/bin/hatchling" version)
name=anymd-$version-linux-$(uname -m)
mkdir -p "$folder"
tar --create --gzip --owner=0 --group=0 --file "$folder/$name.tar.gz" --directory "$bundle" --transform "s|^\.|$name|S" .
ANYMD_BUNDLE=$bundle "$tools/bin/hatchling" build --target wheel --directory "$folder"
