#!/usr/bin/env bash
# Each listing of the tutorial is a run of lines from the file that the comment above it names, and
# each output that it shows is the program's.
# shellcheck source=tests/package/common.sh
. "$(dirname "$0")/common.sh"

checked=0
previous=
while IFS= read -r line; do
    if [[ $line =~ ^\`\`\`(c|cmake|text)$ ]]; then
        [[ $previous =~ ^\<!--\ (from|output\ of)\ ([^ ]+)\ --\>$ ]] ||
            fail "a listing does not say where it is from; it follows '$previous'"
        kind=${BASH_REMATCH[1]} name=${BASH_REMATCH[2]} listing=
        while IFS= read -r line && [[ $line != '```' ]]; do
            listing+=$line$'\n'
        done
        if [[ $kind == from ]]; then
            whole=$(<"$SOURCE/$name")
        else
            whole=$("$BUILD/bin/$name" </dev/null)
        fi
        [[ $'\n'$whole$'\n' == *$'\n'"$listing"* ]] || fail "this is not $kind $name:"$'\n'"$listing"
        checked=$((checked + 1))
    fi
    previous=$line
done <"$SOURCE/docs/start/tutorial.md"
((checked > 0)) || fail "the tutorial has no listing"
