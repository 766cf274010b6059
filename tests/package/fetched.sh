#!/usr/bin/env bash
# An outside project that enables only C++ builds through FetchContent. Its build type does not
# optimise the library, which saves time, but the kernels must be optimised all the same.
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
"$CMAKE" -S "$outside" -B build -DLANGUAGE=CXX -DURL="file://$scratch/selvedge" \
    -DCMAKE_BUILD_TYPE=None -DCMAKE_C_FLAGS=-DSLV_COMPACT_LOOPS_ \
    -DCMAKE_CUDA_ARCHITECTURES=75-virtual -DSELVEDGE_CUDA="$HAS_CUDA" \
    -DMPI_C_COMPILER="$MPICC" ${NVCC:+-DCMAKE_CUDA_COMPILER="$NVCC"}
"$CMAKE" --build build --parallel "$(nproc)"
check_outside build/outside "$HAS_CUDA"
