#!/usr/bin/env bash
# Searches every state of tree.pml, and then of a faulty variant, which must be caught.
set -euo pipefail
model=$(cd "$(dirname "$0")" && pwd)/tree.pml
scratch=$(mktemp -d)
trap 'rm -r "$scratch"' EXIT
cd "$scratch"
cp "$model" .

# search [-DNAME=VALUE]
search() {
    spin "$@" -a tree.pml
    "${CC:-cc}" -w -DSAFETY -DNOFAIR -o pan pan.c
    ./pan -w20 | tee report
}

search
grep -q 'errors: 0$' report
if grep -E 'not completed|too small' report; then
    exit 1
fi
search -DPARITIES=1 | grep -E 'assertion violated|invalid end state \('
