#!/usr/bin/env bash
# fetched.sh C|CXX ON|OFF Debug|None: an outside project builds through FetchContent, with or without
# CUDA. Neither build type optimises the library, which saves time, but the second must the kernels.
# shellcheck source=tests/package/common.sh
. "$(dirname "$0")/common.sh"

hash git || skip "FetchContent needs git"

# A repository of its own, so that changes not yet committed are tested too.
unset GIT_DIR GIT_WORK_TREE GIT_INDEX_FILE
git init -q -b main selvedge
cp -r "$SOURCE"/{CMakeLists.txt,cmake,include,runtime,datawarehouse,scheduler,gpu,solvers} selvedge
git -C selvedge add .
git -C selvedge -c user.name=test -c user.email=test@localhost -c commit.gpgsign=false \
    commit -qm "The library"

# The oldest GPU takes the paths in the headers that other builds leave out.
"$CMAKE" -S "$outside" -B build -DLANGUAGE="$1" -DURL="file://$scratch/selvedge" \
    -DCMAKE_BUILD_TYPE="$3" -DCMAKE_CUDA_ARCHITECTURES=75-virtual \
    -DSELVEDGE_CUDA="$2" -DMPI_C_COMPILER="$MPICC" ${NVCC:+-DCMAKE_CUDA_COMPILER="$NVCC"}
"$CMAKE" --build build --parallel "$(nproc)"
check_outside build/outside "$2" "$([[ $3 == Debug ]] && echo slow || echo optimised)"
