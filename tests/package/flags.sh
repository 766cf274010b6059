#!/usr/bin/env bash
# The manual's table of flags is what a program prints.
# shellcheck source=tests/package/common.sh
. "$(dirname "$0")/common.sh"

"$BUILD/bin/heat" --help-all | "$SOURCE/scripts/flag-table" >flags.md
diff "$SOURCE/docs/reference/flags.md" flags.md ||
    fail "the table of flags is out of date; scripts/flag-table says how to renew it"
