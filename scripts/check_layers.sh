#!/usr/bin/env bash
# Fails if a folder of shim/ includes one above it, a check includes another, or state/ asks which options are on.
set -euo pipefail
cd "$(dirname "$0")/../shim"

status=0
forbid() {
    local message=$1
    shift
    if "$@"; then
        echo "lint: $message" >&2
        status=1
    fi
}

layers=(intercept pools dispatch checks blame diagnose state cli coredump report stack process arch ptx util api)
above=${layers[0]}
for folder in "${layers[@]:1}"; do
    forbid "shim/$folder includes a folder above it" grep -rnE "#include \"($above)/" "$folder"
    above+="|$folder"
done
for folder in */; do
    forbid "shim/$folder has no place among the layers" test -z "$(grep -xE "($above)/" <<<"$folder")"
done

forbid "only a check itself includes its files" grep -rnE '#include "checks/[a-z_]+/' intercept pools dispatch
for check in checks/*/; do
    forbid "shim/$check includes another check" grep -rnP "#include \"(?!$check)checks/[a-z_]+/" "$check"
done

forbid "shim/state reads an option; let the check say what it needs (state/needs.h)" \
    grep -rnE '\bsettings(_check)?\(' state
exit $status
