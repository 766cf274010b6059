#!/usr/bin/env bash
# CPack makes a .deb that names its dependencies, and whose apps run. It takes only a portable build.
# shellcheck source=tests/package/common.sh
. "$(dirname "$0")/common.sh"

hash dpkg-shlibdeps file || skip "CPack needs dpkg-dev and file"
dpkg -S "$(realpath "$MPIEXEC")" || skip "this MPI is not from a Debian package"

pack=("$(dirname "$CMAKE")/cpack" --config "$BUILD/CPackConfig.cmake" -B "$scratch")
if [[ $PORTABLE == OFF ]]; then
    ! refusal=$("${pack[@]}" 2>&1) || fail "a build that is not portable was packed"
    [[ $refusal == *SELVEDGE_PORTABLE=ON* ]] || fail "CPack said: $refusal"
    exit
fi
"${pack[@]}"
expect_output libhwloc dpkg-deb --field selvedge_*.deb Depends
expect_output ./usr/include/selvedge/selvedge.h dpkg-deb --contents selvedge_*.deb
dpkg-deb --extract selvedge_*.deb root
expect_output "(Selvedge) $(dpkg-deb --field selvedge_*.deb Version)" \
    root/usr/bin/selvedge-poisson --version
check_tools root/usr/bin
