#!/usr/bin/env bash
# The installed apps run, and outside projects build with find_package.
# shellcheck source=tests/package/common.sh
. "$(dirname "$0")/common.sh"

prefix="$scratch/any prefix"
install_to "$prefix"

for app in poisson burgers euler; do
    expect_output "2 ranks" "$MPIEXEC" -n 2 "$prefix/bin/selvedge-$app" --cells 16 --steps 2
    expect_output "$prefix/" ldd "$prefix/bin/selvedge-$app"
done
check_tools "$prefix/bin"

for language in C CXX; do
    "$CMAKE" -S "$outside" -B $language -DLANGUAGE=$language -DCMAKE_PREFIX_PATH="$prefix"
    "$CMAKE" --build $language
    check_outside $language/outside "$HAS_CUDA"
done
"$CMAKE" -S "$outside" -B C -DCMAKE_BUILD_TYPE=Debug
"$CMAKE" --build C
check_outside C/outside "$HAS_CUDA" slow

# As the tutorial has it.
"$CMAKE" -S "$prefix/share/doc/Selvedge/examples/heat" -B heat -DCMAKE_PREFIX_PATH="$prefix"
"$CMAKE" --build heat
expect_output "peak 0.552" heat/heat

# A component of a user's own, on the installed reader.
"$CMAKE" -S "$SOURCE/tests/apps/own_component" -B dye -DCMAKE_PREFIX_PATH="$prefix"
"$CMAKE" --build dye
expect_output "8 cells, diffusivity 0.5, origin dyed 1" dye/dye "$SOURCE/tests/apps/own_component/dye.ups"
