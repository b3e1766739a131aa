# Completion for bash. The flags and their values come from `cudacheck --print-flags`.
# shellcheck shell=bash

_cudacheck_value() {
    local value=$1 choices=$2 typed=$3 before=
    [[ $value != =LIST || $typed != *,* ]] || before=${typed%,*},
    case $value in
    =FILE | =PATH) compopt -o filenames 2>/dev/null; mapfile -t COMPREPLY < <(compgen -f -- "$typed") ;;
    =FOLDER) compopt -o filenames 2>/dev/null; mapfile -t COMPREPLY < <(compgen -d -- "$typed") ;;
    *) compopt +o default 2>/dev/null; mapfile -t COMPREPLY < <(compgen -P "$before" -W "$choices" -- "${typed#"$before"}") ;;
    esac
}

_cudacheck() {
    local -A values=() choices=()
    local flag value words=() word flags=() awaiting='' merges='' has_dashes=''
    while IFS='|' read -r flag value word _; do
        values[$flag]=$value choices[$flag]=$word
        if [[ $value == =* ]]; then flags+=("$flag="); else flags+=("$flag"); fi
    done < <("${1/#\~/$HOME}" --print-flags 2>/dev/null)

    # COMP_WORDS is split at each "=" too. Without -r, an escaped space stays in its word.
    # shellcheck disable=SC2162
    read -a words <<<"${COMP_LINE:0:COMP_POINT}."
    local typed=${words[-1]%.}
    COMPREPLY=()
    for word in "${words[@]:1:${#words[@]}-2}"; do
        if [[ $awaiting ]]; then
            awaiting=
        elif [[ ! $has_dashes && $word == -* ]]; then
            [[ $word != -- ]] || has_dashes=1
            [[ ${values[$word]-} != =* ]] || awaiting=$word
        elif [[ $merges || (! $has_dashes && $word == report) ]]; then
            merges=1
        else
            return # these are the program's arguments
        fi
    done

    if [[ $awaiting ]]; then
        _cudacheck_value "${values[$awaiting]}" "${choices[$awaiting]}" "$typed"
    elif [[ ! $has_dashes && $typed == --*=* ]]; then
        flag=${typed%%=*}
        _cudacheck_value "${values[$flag]-}" "${choices[$flag]-}" "${typed#*=}"
    elif [[ ! $has_dashes && $typed == -* ]]; then
        mapfile -t COMPREPLY < <(compgen -W "${flags[*]}" -- "$typed")
        [[ ${COMPREPLY[*]} != *= ]] || compopt -o nospace 2>/dev/null
    elif [[ ! $merges && $typed != */* ]]; then
        mapfile -t COMPREPLY < <(compgen -c -- "$typed"; [[ $has_dashes ]] || compgen -W report -- "$typed")
    fi
    return 0
}

complete -o default -F _cudacheck cudacheck
