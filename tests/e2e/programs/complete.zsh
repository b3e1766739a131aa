# complete.zsh SCRIPT LINE...: types each line and a tab into a zsh that has this completion, and prints what it became.
zmodload zsh/zpty
mkdir functions && cp $1 functions/_cudacheck
cat >.zshrc <<'END'
fpath=($PWD/functions $fpath)
autoload compinit && compinit -u -D
keep() { print -r -- $BUFFER >>lines; BUFFER= }
zle -N keep && bindkey -e && bindkey '^K' keep
PS1=ready
END
zpty shell ZDOTDIR=$PWD TERM=dumb zsh -d -i
zpty -r shell seen '*ready*'
for line in ${@:2}; do zpty -w -n shell $line$'\t\C-k'; done
zpty -w shell exit
zpty -r shell >/dev/null
cat lines
