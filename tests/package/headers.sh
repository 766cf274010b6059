#!/usr/bin/env bash
# Each public header compiles by itself, without a warning, as C11 and as C++20.
# shellcheck source=tests/package/common.sh
. "$(dirname "$0")/common.sh"

flags=(-fsyntax-only -Werror -Wall -Wextra -Wpedantic -Wshadow -Wundef -I"$SOURCE/include")
for header in "$SOURCE"/include/selvedge/*.h; do
    echo "#include <selvedge/${header##*/}>" >use.c
    "$CC" -x c -std=c11 "${flags[@]}" use.c
    "$CC" -x c++ -std=c++20 "${flags[@]}" use.c
done

# A macro is only checked where it is used.
for kernels in "$SOURCE"/examples/*/kernels.c; do
    "$CC" -x c -std=c11 "${flags[@]}" "$kernels"
    "$CC" -x c++ -std=c++20 "${flags[@]}" "$kernels"
done

# It would fold away the arithmetic of reproducible sums.
echo "#include <selvedge/kernel.h>" >use.c
grep -q 'Kernels need -fno-fast-math' < <("$CC" -ffast-math "${flags[@]}" use.c 2>&1)
