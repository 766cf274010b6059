#!/usr/bin/env bash
# The Fortran example has the exact answer of its scheme, and the same bits on any layout.
# Usage: fortran.sh built|installed
# shellcheck source=tests/package/common.sh
. "$(dirname "$0")/common.sh"

program=$BUILD/bin/fortran_heat
if [[ $1 == installed ]]; then
    prefix="$scratch/any prefix"
    install_to "$prefix"
    "$CMAKE" -S "$prefix/share/doc/Selvedge/examples/fortran" -B . -DCMAKE_PREFIX_PATH="$prefix"
    "$CMAKE" --build .
    program=./fortran_heat
fi

# The start is an eigenvector. Each of 163 whole steps, and 0.84 of one, takes its share from it.
peak=$(awk 'BEGIN { x = atan2(0, -1) / 64; loss = 1.5 * sin(x)^2
    printf "%.8f", (1 - loss)^163 * (1 - 0.84 * loss) * cos(x)^3 }')
alone=$("$program" --threads 1 --device cpu)
[[ $alone == "peak $peak,"* ]] || fail "it printed '$alone', but the peak is $peak"
expect_output "$alone" "$MPIEXEC" -n 2 "$program" --threads 2
