#compdef cudacheck
# Completion for zsh. The flags and their values come from `cudacheck --print-flags`.

local flag value choices help action state line context state_descr
local -a flags
local -A opt_args
_call_program flags ${(q)~words[1]} --print-flags 2>/dev/null | while IFS='|' read -r flag value choices help; do
    case $value in
    '=LIST') action="_values -s , check $choices" ;;
    '=FILE' | '=PATH') action=_files ;;
    '=FOLDER') action='_files -/' ;;
    *) action=${choices:+($choices)} ;;
    esac
    help=${help//(#m)[][:\\]/\\$MATCH}
    case $value in
    '') flags+=("${flag}[$help]") ;;
    '='*) flags+=("${flag}=[$help]:${(L)value#=}:${action:- }") ;;
    *) flags+=("${flag}=-[$help]::value:$action") ;;
    esac
done

if [[ $words[2] == -- ]] && ((CURRENT > 2)); then
    shift 2 words && ((CURRENT -= 2))
    _normal
    return
fi

_arguments -S -A '-*' $flags '*::command:->command' && return
[[ $state == command ]] || return
if ((CURRENT == 1)); then
    _alternative 'subcommands:subcommand:((report\:"merge saved reports"))' 'commands:program:_command_names -e'
elif [[ $words[1] == report ]]; then
    _arguments -S $flags '*:report:_files'
else
    _normal
fi
