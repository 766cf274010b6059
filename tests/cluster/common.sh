# shellcheck shell=bash
# What the scripts of this folder share. Their one argument is a build with Open MPI.

set -euo pipefail

source_folder=$(realpath "$(dirname "$0")/../..")
# shellcheck source=scripts/lib/launcher.sh
. "$source_folder/scripts/lib/launcher.sh"
allow_any_launch
export OMPI_MCA_mpi_yield_when_idle=1 SLV_DEVICE=cpu

bin=$(realpath "${1:?usage: $0 BUILD}")/bin
scratch=$(mktemp -d)
cd "$scratch"

fail() {
    echo "FAILED: $*" >&2
    exit 1
}

# Of the fields that an app has printed.
checksums() {
    grep -o 'checksum [0-9a-f]*' || fail "there is no checksum"
}

# alone APP FLAG...: those of one rank.
alone() {
    "$bin/$1" "${@:2}" --no-output --threads 1 | checksums
}
