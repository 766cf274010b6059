#!/usr/bin/env bash
# The library exports just the functions that the headers declare, and none that was released has
# gone. The manual names no other.
# shellcheck source=tests/package/common.sh
. "$(dirname "$0")/common.sh"

headers=("$SOURCE"/include/selvedge/*.h)
nm -D --defined-only "$BUILD/lib/libselvedge.so" | awk '{print $3}' | sort >exported
! grep -v '^slv_' exported || fail "the symbols above are exported without the prefix slv_"

# declared_as MARK: the functions whose declaration starts with MARK.
declared_as() {
    cat "${headers[@]}" | grep -vE '^(#| *\*)' | tr '\n' ' ' | grep -oE "$1 [^(;]*[(;]" |
        grep -oE '\w+[(;]$' | tr -d '(;'
}
declared_as SLV_API | sort >declared
diff declared exported || fail "the declared (<) and the exported (>) functions differ"

recorded=$SOURCE/tests/package/symbols.txt
! sort "$recorded" | comm -23 - exported | grep . ||
    fail "the above are no longer exported, which breaks users' programs"
! sort "$recorded" | comm -13 - exported | grep . || fail "add the above to $recorded"

grep -ohE '\bslv_\w+' "${headers[@]}" "$SOURCE"/include/selvedge/*.f90 | sort -u >known
grep -ohE '\bslv_\w+' "$SOURCE"/README.md "$SOURCE"/docs/{start,guides,reference}/*.md | sort -u >named
! comm -23 named known | grep . || fail "the manual names the above, and no public header does"
