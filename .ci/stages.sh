# shellcheck shell=bash disable=SC2154 # run sets $out
# The stages of .ci/run.

export CMAKE_GENERATOR=Ninja CTEST_PARALLEL_LEVEL=${CTEST_PARALLEL_LEVEL:-$(nproc)}
export OMPI_MCA_pml=ob1 # looking for fast networks slows each of the tests' many launches

# sources PATTERN...: the project's files, committed or not.
sources() {
    git ls-files --cached --others --exclude-standard -- "$@"
}

# scripts_for INTERPRETER: the executable files without an extension that it runs.
scripts_for() {
    sources | grep -E '(^|/)[^./]+$' | xargs grep -l "^#!/usr/bin/env $1"
}

# configure_cpu NAME [CMAKE_OPTION...]
configure_cpu() {
    configure . "$out/$1" -DSELVEDGE_CUDA=OFF "${@:2}"
}

# run_tests NAME [CTEST_ARGUMENT...]
run_tests() {
    ctest --test-dir "$out/$1" --output-on-failure --no-tests=error "${@:2}"
}

stage_style() {
    local status=0 python
    mapfile -t python < <(sources '*.py' && scripts_for python3)
    sources '*.'{c,h,cpp,cu,cuh} | xargs clang-format --dry-run --Werror || status=1
    { sources '*.sh' && scripts_for bash; } | xargs shellcheck || status=1
    python3 -m ruff check "${python[@]}" || status=1
    python3 -m ruff format --check "${python[@]}" || status=1
    python3 python/generate python/selvedge || status=1 # mypy reads the binding
    printf '%s\n' "${python[@]}" | grep -v '^tests/' | xargs python3 -m mypy || status=1
    scripts/check-layers || status=1
    return $status
}

stage_site() {
    BUILD_DIR=$out/site scripts/site
}

# All the C and C++ that this machine can build. clang-tidy 14 cannot parse the CUDA C++ of CUDA 13,
# but it can the C that calls the CUDA runtime.
stage_tidy() {
    local tidy=(clang-tidy --quiet) status=0
    # With its usual budget, the analyser takes half a minute on one file of kernels.
    tidy+=(--extra-arg={-Xclang,-analyzer-config,-Xclang,max-nodes=2500})
    tidy+=(--extra-arg=-UNDEBUG) # assertions tell it the invariants
    tidy+=(--extra-arg=-DSLV_COMPACT_LOOPS_) # tests/library/kernels.c has the other loops
    configure . "$out/tidy" -DSELVEDGE_BENCH=ON -DCMAKE_C_COMPILER=clang
    sed -nE 's/^ *"file": "(.*\.(c|cpp))",?$/\1/p' "$out/tidy/compile_commands.json" |
        sort -u >"$out/tidy/files"
    # The analyser takes half of the time, so it keeps to the code that is installed.
    local each=(xargs -d '\n' -n 1 -P "$(nproc)" "${tidy[@]}" -p "$out/tidy")
    local unshipped="^$PWD/\(tests\|bench\)/"
    grep -v "$unshipped" "$out/tidy/files" | "${each[@]}" || status=1
    grep "$unshipped" "$out/tidy/files" | "${each[@]}" '--checks=-clang-analyzer-*' || status=1

    local alone=(-I. -Iinclude -Itests/package/outside/include -DSCALE=1 -D_GNU_SOURCE) mpi
    read -ra mpi < <(pkg-config --cflags mpi-c | sed 's/-I/-isystem/g')
    "${tidy[@]}" .ci/*.c gpu/no_gpu.c tests/package/outside/{main,kernels/kernels}.c -- \
        -std=c11 "${alone[@]}" "${mpi[@]}" || status=1
    return $status
} 2> >(grep -v 'warnings\? generated' >&2)

# The build that users get, with CUDA if it is there, and all the tests, those of the package too.
stage_test() {
    local cuda=ON
    if ! hash nvcc 2>/dev/null; then
        echo "nvcc is not on PATH, so the CUDA build is skipped"
        cuda=OFF
    elif ! hash nvidia-smi 2>/dev/null; then
        # Nothing will run the GPU's code, so it is compiled for one card and not optimised.
        export CUDAARCHS=90-real
        [[ $(nvcc --help) != *Ofast-compile* ]] || export NVCC_APPEND_FLAGS=--Ofast-compile=max
    fi
    BUILD_DIR=$out/test scripts/test -DSELVEDGE_WERROR=ON -DSELVEDGE_BENCH=ON -DSELVEDGE_CUDA=$cuda
    BUILD_DIR=$out/test scripts/demo
}

# sanitized NAME SANITIZERS TARGET [CMAKE_OPTION...]
# Warnings are not errors here, since sanitizers make gcc raise false ones. Kernels would take more
# than twice as long to compile with -O1.
sanitized() {
    export PROPERTY_CASES=2 # the test stage runs the full number
    configure_cpu "$1" -DSELVEDGE_SANITIZE="$2" -DCMAKE_BUILD_TYPE=Debug -DCMAKE_C_FLAGS_DEBUG=-Og \
        "${@:4}"
    build "$out/$1" "$3"
}

stage_asan() {
    mpicc -D_GNU_SOURCE -O1 -Wall -Wextra -Werror -c .ci/ignore_mpi_leaks.c -o "$out/mpi_leaks.o"
    sanitized asan address,undefined all \
        -DCMAKE_EXE_LINKER_FLAGS="-fsanitize=address $out/mpi_leaks.o $(mpicc --showme:link)"
    export UBSAN_OPTIONS=print_stacktrace=1
    local damaging='files\.(faults|output)'
    # These are long runs of code that shorter tests reach too.
    local long='combinations|convergence|readers|files\.open|memory|answers|euler|apps\.(mpm|archive)'
    long+='|library\.(halos|fusion|solvers|over_nccl|wide|refinement|transfers|protection|skewing)'
    run_tests asan -E "$damaging|$long"
    # Only the slow unwinder sees far enough into HDF5 to match the suppression.
    LSAN_OPTIONS=suppressions=$PWD/.ci/lsan.supp:fast_unwind_on_malloc=0 \
        run_tests asan -R "$damaging"
}

stage_tsan() {
    sanitized tsan thread test_library
    # The property test reaches skewed and protected tiles too.
    PROPERTY_CASES=1 TSAN_OPTIONS=suppressions=$PWD/.ci/tsan.supp \
        run_tests tsan -L threads -E 'economy|protection|diagnostics|skewing'
}

# The other compiler, the other MPI, and a portable build without CUDA, all at once. Only kernels are
# optimised, which halves its time.
stage_mpich() {
    configure_cpu mpich -DCMAKE_C_COMPILER=clang -DMPI_EXECUTABLE_SUFFIX=.mpich \
        -DSELVEDGE_WERROR=ON -DSELVEDGE_PORTABLE=ON -DCMAKE_C_FLAGS_RELEASE=-DNDEBUG
    build "$out/mpich" selvedge {apps,tests/apps,tests/files}/all
    ldd "$out/mpich/lib/libselvedge.so" | grep libmpich
    run_tests mpich -R 'reference|files\.changes|package\.(headers|exports|installed|pkg_config|deb)'
}
