# shellcheck shell=bash

# quietly COMMAND...: shows the command's output only if it fails.
quietly() {
    local output status=0
    output=$("$@" 2>&1) || status=$?
    ((status == 0)) || echo "$output" >&2
    return $status
}

# configure SOURCE BUILD [CMAKE_OPTION...]
configure() {
    # Without a GPU to run on, PTX will do, and takes a fraction of the time of every generation.
    nvidia-smi -L >/dev/null 2>&1 || local -x CUDAARCHS=${CUDAARCHS:-75-virtual}
    quietly cmake -S "$1" -B "$2" "${@:3}"
}

# build BUILD TARGET...
build() {
    echo "Building in $1"
    quietly cmake --build "$1" --parallel "$(nproc)" --target "${@:2}"
}
