#!/usr/bin/env bash
# A slip in a kernel's signature is one error that names it, under each compiler that is here.
# shellcheck source=tests/package/common.sh
. "$(dirname "$0")/common.sh"

flags_for() {
    sed -n "s/^$1=//p" "$BUILD/package/selvedge.pc" | sed 's/-I[^ ]*//'
}
compilers=()
for cc in "$CC" clang "$CC -x c++"; do
    if command -v "${cc%% *}" >/dev/null; then
        compilers+=("$cc -fsyntax-only $(flags_for kernel_cflags)")
    fi
done
if [[ $HAS_CUDA == ON ]]; then
    compilers+=("$NVCC -c $(flags_for kernel_nvccflags)")
fi

write_kernel() {
    printf '#include <selvedge/kernel.h>\nSLV_KERNEL(%s) { *v = dt * SLV_AT(u, 1, 0, 0); }\n' "$1" >k.c
}

# expect_slip SIGNATURE PATTERN
expect_slip() {
    write_kernel "$1"
    for compiler in "${compilers[@]}"; do
        if $compiler -I"$SOURCE/include" k.c 2>errors; then
            fail "$compiler accepts $1"
        fi
        [[ $(grep -c 'error:' errors) == 1 ]] || fail "$compiler on $1: $(cat errors)"
        grep -qE "^k\.c[:(]2.*error:.*$2" errors || fail "$compiler on $1: $(cat errors)"
    done
}

u='SLV_IN(double, u)' dt='SLV_SCALAR(dt)' v='SLV_OUT(double, v)'
many=$(printf ', SLV_SCALAR(s%d)' {1..29})

write_kernel "step, $u, $dt, $v$many"
for compiler in "${compilers[@]}"; do
    $compiler -I"$SOURCE/include" k.c
done

expect_slip "step, $u, double dt, $v" 'kernel step: argument \[double dt\] must be an SLV_IN'
expect_slip "step, $u, $dt, SLV_OUTPUT(double, v)" 'argument \[SLV_OUTPUT\(double, v\)\]'
expect_slip "step, $u, $dt, $v," 'argument \[\]'
expect_slip "step, $u $dt, $v" 'kernel step: a comma is missing after argument u'
expect_slip "step, $u, SLV_SCALAR(), $v" 'kernel step: an argument has no name'
expect_slip "step, SLV_IN(double), $dt, $v" '(SLV_IN. requires 2 arguments|too few arguments)'
expect_slip "$u, $dt, $v" 'a kernel needs a name before its arguments'
expect_slip "step, SLV_IN(real, u), $dt, $v" real
expect_slip "step, $u, $dt, $v$many, SLV_SCALAR(last)" 'kernel step: it has more than 32 arguments'
