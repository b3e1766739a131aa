#!/usr/bin/env bash
# install.sh install|uninstall BUILD: what make does for those targets. It reads PREFIX, DESTDIR and LDCONFIG.
set -euo pipefail
cd "$(dirname "$0")/.."

# Not every shell expands the tilde in `make PREFIX=~/.local`, and none does so inside quotes.
expanded() {
    local user=${1%%/*} home=${HOME-}
    [[ $user == \~* ]] || { echo "$1" && return; }
    [[ $user == \~ && $home ]] || home=$(getent passwd "${user:1}" | cut -d: -f6) || true
    [[ $home ]] || { echo "cudacheck: $user in $1 names no home folder" >&2 && exit 1; }
    echo "$home${1#"$user"}"
}

prefix=$(expanded "${PREFIX?}")
stage=$(expanded "${DESTDIR-}")

while read -r mode installed source; do
    if [[ $1 == install ]]; then
        install -D -m "$mode" -- "$source" "$stage$prefix/$installed"
    else
        rm -f -- "$stage$prefix/$installed"
    fi
done <<END
755 bin/cudacheck $2/cudacheck
644 lib/libcudacheck.so $2/libcudacheck.so
644 include/cudacheck.h include/cudacheck.h
644 share/man/man1/cudacheck.1 docs/cudacheck.1
644 share/bash-completion/completions/cudacheck packaging/completions/cudacheck.bash
644 share/zsh/site-functions/_cudacheck packaging/completions/cudacheck.zsh
END
[[ ! $stage ]] || exit 0

# The loader finds a bare LD_PRELOAD=libcudacheck.so through its cache.
if ((EUID == 0)); then PATH=$PATH:/sbin $LDCONFIG; fi
if [[ $1 == install && $(LD_PRELOAD=libcudacheck.so env true 2>&1) ]]; then
    # shellcheck disable=SC2016
    printf 'The loader does not search %s/lib. To preload the library, use: LD_PRELOAD=$(%q --print-library)\n' \
        "$prefix" "$prefix/bin/cudacheck"
fi
