#!/usr/bin/env bash
# Fails if a file of shim/ outside arch/ knows the processor.
set -euo pipefail
cd "$(dirname "$0")/.."

signs=(
    '(?i:x86|amd64|i[36]86|aarch64|arm64)|__arm__'                      # its name, also in a relocation or a macro
    '\b([re]([abcd]x|[sd]i|[bsi]p)|r([89]|1[0-5])d?|[xyz]mm[0-9]+)\b'   # a register
    '\bREG_[A-Z0-9]+\b|mcontext'                                        # a signal's context
    '\bGLIBC_[0-9]'                                                     # a symbol's version
    '\b(__asm__|__asm|asm)( +\w+)* *\(|__builtin_ia32|intrin\.h|endbr'  # an instruction
    '#include "cpu_'                                                    # a header that only arch/ may include
)

status=0
grep -rnP --exclude-dir=arch --exclude='*.ptx' "$(IFS='|' && echo "${signs[*]}")" shim || status=$?
if ((status == 0)); then echo "check_arch: these lines know the processor, which belongs in shim/arch/" >&2; fi
((status == 1))
