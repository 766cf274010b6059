# shellcheck shell=bash
# Finds what is missing and, on Debian or Ubuntu, installs it. Each need is probed and not looked up
# in dpkg, so that a library from a module, Spack or conda counts.

missing=()

# need PACKAGE PROBE...: notes the Debian package if the command PROBE fails.
need() {
    "${@:2}" &>/dev/null || missing+=("$1")
}

is_debian() {
    hash apt-get dpkg 2>/dev/null
}

has_c_library() {
    echo '#include <stdio.h>' | "${CC:-cc}" -E -
}

mpi_name() {
    if echo '#include <mpi.h>' | mpicc -E -dM -x c - 2>/dev/null | grep 'MPICH_VERSION' >/dev/null; then
        echo mpich
    else
        echo openmpi
    fi
}

has_mpi_headers() {
    echo '#include <mpi.h>' | mpicc -E -x c -
}

has_parallel_hdf5() {
    [[ -n ${HDF5_ROOT:-} || -e /usr/include/hdf5/$(mpi_name)/hdf5.h ]] && return
    # Debian's h5pcc may be there for the other MPI.
    hash h5pcc && [[ $(realpath "$(command -v h5pcc)") != /usr/bin/h5pcc.* ]]
}

need_build_tools() {
    need build-essential has_c_library
    need g++ hash "${CXX:-c++}"
    need make hash make
    need cmake hash cmake
    need pkg-config hash pkg-config
    if [[ $(mpi_name) == mpich ]]; then
        need mpich hash mpiexec
    else
        need libopenmpi-dev has_mpi_headers
        need openmpi-bin hash mpiexec
    fi
    need "libhdf5-$(mpi_name)-dev" has_parallel_hdf5
    need libhwloc-dev pkg-config --exists 'hwloc >= 2'
    need libjansson-dev pkg-config --exists jansson
    need libxml2-dev pkg-config --exists libxml-2.0
    need zlib1g-dev pkg-config --exists zlib
    need libyaml-dev pkg-config --exists yaml-0.1
    need libdeflate-dev pkg-config --exists libdeflate
    need librandom123-dev cc -include Random123/philox.h -E -x c /dev/null
    need python3-venv python3 -c 'import ensurepip'
}

need_test_tools() {
    need libcmocka-dev pkg-config --exists cmocka
    need gfortran hash "${FC:-gfortran}"
    need graphviz hash dot
    need git hash git
    need spin hash spin
    if is_debian; then
        need dpkg-dev hash dpkg-shlibdeps
        need file hash file
    fi
}

as_root() {
    if ((EUID == 0)); then "$@"; else sudo "$@"; fi
}

install_missing() {
    ((${#missing[@]})) || return 0
    if ! is_debian || { ((EUID != 0)) && ! hash sudo 2>/dev/null; }; then
        echo "Install these packages (the names are Debian's), then run this again:" >&2
        printf '  %s\n' "${missing[@]}" >&2
        exit 1
    fi
    echo "Installing with apt-get: ${missing[*]}"
    local apt=(env DEBIAN_FRONTEND=noninteractive apt-get -qq -o DPkg::Lock::Timeout=300)
    as_root "${apt[@]}" update
    as_root "${apt[@]}" install -y --no-install-recommends "${missing[@]}" >/dev/null
    missing=()
    hash -r
}

has_python_modules() {
    python3 -c 'import sys; from importlib.util import find_spec
sys.exit(not all(map(find_spec, sys.argv[1:])))' "$@"
}

# use_python FOLDER MODULE...: if python3 lacks a module, puts on PATH a virtual environment in
# FOLDER that has them all. Debian's own VTK is too old for time series in VTKHDF.
use_python() {
    local folder=$1
    shift
    has_python_modules "$@" && return
    [[ -x $folder/bin/pip ]] || python3 -m venv "$folder"
    export VIRTUAL_ENV=$folder PATH=$folder/bin:$PATH
    has_python_modules "$@" && return
    echo "Installing with pip, into $folder: $*"
    python3 -m pip install --quiet --disable-pip-version-check --no-compile "$@"
}

# use_test_python FOLDER [MODULE...]: the same, with all that the tests import.
use_test_python() {
    use_python "$@" h5py ipykernel matplotlib mpi4py nbclient numpy pycparser pytest \
        scikit_build_core vtk xarray yt
}
