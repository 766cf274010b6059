# shellcheck shell=bash disable=SC2154 # packages.sh keeps $missing
# Installs what the stages need.

# Debian may hand mpicc and mpirun to whichever MPI was installed last, so they are put back.
install_mpich_beside() {
    need mpich hash mpiexec.mpich
    need libmpich-dev hash mpicc.mpich
    need libhdf5-mpich-dev test -e /usr/include/hdf5/mpich/hdf5.h
    ((${#missing[@]})) || return 0

    local before name choice
    before=$(update-alternatives --get-selections | awk '$1 ~ /^(mpi|h5pcc|hdf5)/ {print $1, $3}')
    install_missing
    while read -r name choice; do
        if [[ $name && $(readlink "/etc/alternatives/$name") != "$choice" ]]; then
            as_root update-alternatives --set "$name" "$choice"
        fi
    done <<<"$before"
}

# install_tools STAGE...
install_tools() {
    need_build_tools
    need_test_tools
    need ninja-build hash ninja
    need clang hash clang
    need clang-format hash clang-format
    need clang-tidy hash clang-tidy
    need shellcheck hash shellcheck
    need libomp-dev clang -fopenmp -include omp.h -E -x c /dev/null
    need libstarpu-dev bash -c 'pkg-config --exists starpu-1.4 || pkg-config --exists starpu-1.3'
    need libhypre-dev test -e /usr/include/hypre/HYPRE_struct_ls.h
    install_missing
    if [[ " $* " == *" mpich "* ]]; then
        install_mpich_beside
    fi
}

use_ci_python() {
    use_test_python "$PWD/build-python" mypy ruff

    # ParaView 6.0 ships this VTK, which is older than pip's newest.
    export PARAVIEW_VTK=$PWD/build-python/vtk-9.5.2
    [[ -d $PARAVIEW_VTK ]] || python3 -m pip install --quiet --disable-pip-version-check \
        --no-deps --no-compile --target "$PARAVIEW_VTK" vtk==9.5.2
}
