#!/usr/bin/env bash
# on_aarch64.sh COMMAND...: runs the command where programs for Arm can be executed, by it and by its children.
# On another processor that takes `deps.sh install qemu` and `deps_aarch64.sh test`. Unless the system has qemu
# registered, the command runs in a namespace of its own (Linux 6.7 or later), in which it seems to be root.
set -euo pipefail
[[ $(uname -m) != aarch64 ]] || exec "$@"

fail() { echo "on_aarch64: $*" >&2 && exit 1; }

QEMU_LD_PREFIX=$(cd "$(dirname "$0")/.." && pwd)/.deps/aarch64/prefix
export QEMU_LD_PREFIX
# Return addresses are signed by qemu's own method, which is much faster than Arm's. Vectors are as long as Grace's.
export QEMU_CPU=${QEMU_CPU:-max,pauth-impdef=on,sve-default-vector-length=16}
loader=$QEMU_LD_PREFIX/lib/ld-linux-aarch64.so.1
[[ -x $loader ]] || fail "Arm's libraries are missing; run scripts/deps_aarch64.sh test"
if "$loader" --version >/dev/null 2>&1; then exec "$@"; fi

rule=/usr/lib/binfmt.d/qemu-aarch64.conf
[[ -f $rule ]] || rule=/usr/lib/binfmt.d/qemu-aarch64-static.conf
[[ -f $rule ]] || fail "qemu is missing; run scripts/deps.sh install qemu"
mount='mount -t binfmt_misc none /proc/sys/fs/binfmt_misc'
unshare -Urm sh -c "$mount" || fail "no private binfmt_misc here; register $rule with the system"
exec unshare -Urm sh -c "$mount && grep ^: $rule >/proc/sys/fs/binfmt_misc/register && exec \"\$@\"" sh "$@"
