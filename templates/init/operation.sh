#!/usr/bin/env bash
# The operation OPERATION. Print its outputs as one JSON or YAML map, and all else to stderr.
set -euo pipefail

# This sets a variable for each input, with `_` for any `-` in its name.
# shellcheck source=/dev/null
. "$TOSCA_INPUTS"

echo "OPERATION STUB_MARK" >&2
exit 1
