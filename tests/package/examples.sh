#!/usr/bin/env bash
# The examples give the exact solutions' values, on one rank and on several.
# shellcheck source=tests/package/common.sh
. "$(dirname "$0")/common.sh"

for ranks in 1 2; do
    # exp(-3 pi^2 t) cos^3(pi / 96) = 0.5522, in the cells nearest the centre
    expect_output "peak 0.552" "$MPIEXEC" -n $ranks "$BUILD/bin/heat"
    # 2 tanh(pi / 2) / pi^2 = 0.1859, in the steady state
    expect_output "mean temperature 0.186" "$MPIEXEC" -n $ranks "$BUILD/bin/plate"
    # exp(-2 nu t) = 0.905, and the points nearest the peak have 0.999 of it
    expect_output "top speed 0.904" "$MPIEXEC" -n $ranks "$BUILD/bin/projection"
done
expect_output "top speed 0.904" "$MPIEXEC" -n 2 "$BUILD/bin/projection" --cells 32 --levels 3
# Within 0.02 of the table, where the base grid alone is off by 0.066.
expect_output "Ghia's table 0.01" "$BUILD/bin/projection" --threads 1 --cavity --cells 36 --levels 2

# dam_break RANKS BOUND FLAG... prints the checksum of a run that keeps the basin's volume of 1.5,
# and whose error against Stoker's solution is below the bound.
dam_break() {
    local output pattern='^error ([0-9.e-]+) on [0-9]+ cells, volume ([0-9.]+), checksum ([0-9a-f]+)$'
    output=$("$MPIEXEC" -n "$1" "$BUILD/bin/shallow_water" "${@:3}") || fail "${*:3} exited with $?"
    [[ $output =~ $pattern ]] || fail "${*:3} printed '$output'"
    awk "BEGIN { exit !(${BASH_REMATCH[1]} < $2 && (${BASH_REMATCH[2]} - 1.5)^2 < 1e-26) }" ||
        fail "${*:3} printed '$output'; the error must be below $2, and the volume 1.5"
    echo "${BASH_REMATCH[3]}"
}

# Water that stood still would be off by 0.075. The scheme is first order, and two more levels must
# do as well as four times the cells.
for case in "3.2e-3 --cells 64" "1.25e-3 --cells 256" "1.25e-3 --cells 64 --levels 3"; do
    read -ra words <<<"$case"
    alone=$(dam_break 1 "${words[@]}")
    shared=$(dam_break 2 "${words[@]}")
    [[ $alone == "$shared" ]] || fail "${words[*]:1} has checksum $alone on 1 rank and $shared on 2"
done

# vortex RANKS prints the checksum of a run that keeps the mass of 25 / (36 pi), and gets no divergence.
vortex() {
    local output pattern='mass ([0-9.]+), kinetic energy ([0-9.]+), divergence ([0-9.e-]+), checksum ([0-9a-f]+)$'
    output=$("$MPIEXEC" -n "$1" "$BUILD/bin/mhd" --cells 32 --levels 3) || fail "mhd exited with $?"
    [[ $output =~ $pattern ]] || fail "mhd printed '$output'"
    awk "BEGIN { exit !((${BASH_REMATCH[1]} - 0.221048532072077)^2 < 1e-26 && ${BASH_REMATCH[3]} < 1e-12) }" ||
        fail "mhd printed '$output'; the mass must stay, and the divergence be below 1e-12"
    echo "${BASH_REMATCH[4]}"
}
alone=$(vortex 1)
shared=$(vortex 2)
[[ $alone == "$shared" ]] || fail "mhd has checksum $alone on 1 rank and $shared on 2"
