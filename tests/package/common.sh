# shellcheck shell=bash
# What the scripts of this folder share. CMakeLists.txt sets the variables in capitals.

set -euo pipefail

# shellcheck source=scripts/lib/launcher.sh
. "$SOURCE/scripts/lib/launcher.sh"
allow_any_launch

# shellcheck disable=SC2034
outside=$SOURCE/tests/package/outside
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"

fail() {
    echo "FAILED: $*" >&2
    exit 1
}

skip() {
    echo "skipped: $*"
    exit 77
}

# expect_output TEXT COMMAND...
expect_output() {
    local output
    output=$("${@:2}") || fail "${*:2} exited with $?"
    [[ $output == *"$1"* ]] || fail "${*:2} printed '$output', without '$1'"
}

# The tree is moved afterwards, so that no path in it can be absolute.
install_to() {
    "$CMAKE" --install "$BUILD" --prefix "$scratch/staged" >/dev/null
    mv "$scratch/staged" "$1"
}

# check_outside PROGRAM ON|OFF [slow]: whether its kernel is built for the GPU too, and not optimised.
check_outside() {
    expect_output "sum 2016, unfused, ${3:-optimised}, GPU code $2" "$MPIEXEC" -n 2 "$1"
}

# check_tools BIN: the Python tools find their modules, and leave nothing beside them.
check_tools() {
    hash python3 || return 0
    expect_output "--launcher" "$1/selvedge-tune" --help
    if python3 -c 'import h5py, matplotlib'; then
        "$1/selvedge-plot" "$SOURCE/tests/files/kept_output/beam" -o beam.png
        [[ -s beam.png ]] || fail "selvedge-plot drew nothing"
    fi
    [[ ! $(find "$1/.." -name __pycache__) ]] || fail "the tools wrote into the prefix"
}
