#!/usr/bin/env bash
# An outside program builds with nothing but what selvedge.pc says.
# shellcheck source=tests/package/common.sh
. "$(dirname "$0")/common.sh"

install_to "$scratch/prefix"
PKG_CONFIG_PATH=$(dirname "$(find "$scratch/prefix" -name selvedge.pc)")
export PKG_CONFIG_PATH
read -ra cflags < <(pkg-config --cflags selvedge)
read -ra libs < <(pkg-config --libs selvedge)
read -ra kernel_cflags < <(pkg-config --variable=kernel_cflags selvedge)
cflags+=(-I"$outside/include" -DSCALE=1)
kernels=$outside/kernels/kernels.c

"$CC" "${cflags[@]}" "${kernel_cflags[@]}" -c "$kernels" -o cpu.o
"$CC" "${cflags[@]}" "$outside/main.c" cpu.o "${libs[@]}" -o in_c
check_outside ./in_c OFF
"${CXX:-c++}" -std=c++20 "${cflags[@]}" "$outside/main.cpp" "$outside/host_kernels.cpp" cpu.o \
    "${libs[@]}" -o in_cxx
check_outside ./in_cxx OFF

if [[ $HAS_CUDA == ON ]]; then
    read -ra nvccflags < <(pkg-config --variable=kernel_nvccflags selvedge)
    read -ra cuda_libs < <(pkg-config --variable=cuda_libs selvedge)
    read -ra irflags < <(pkg-config --variable=kernel_irflags selvedge)
    nvccflags+=(-I"$outside/include" -DSCALE=1)
    "$NVCC" "${nvccflags[@]}" "${irflags[@]}" "$kernels" -o kernels.ir
    "$NVCC" "${nvccflags[@]}" -DSLV_IR_FILE='"kernels.ir"' -c "$kernels" -o gpu.o
    "$CC" "${cflags[@]}" "${kernel_cflags[@]}" -DSLV_KERNELS_ON_GPU -c "$kernels" -o cpu.o
    "$CC" "${cflags[@]}" "$outside/main.c" cpu.o gpu.o "${libs[@]}" "${cuda_libs[@]}" -o on_gpu
    check_outside ./on_gpu ON
fi
