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
