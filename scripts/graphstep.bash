# shellcheck shell=bash
# Bash completion. Commands, options and passes come from the program itself.

_graphstep_commands() {
    "$1" --help | sed -n '/^Commands:/,/^$/s/^  \([a-z][a-z]*\) .*/\1/p'
}

_graphstep_passes() {
    "$1" passes | sed -n 's/^  \([^ ]*\) .*/\1/p'
}

_graphstep() {
    local program=$1 current=$2 previous=$3 command=${COMP_WORDS[1]} words='' prefix=''
    if [[ $current == -* ]]; then
        words=$("$program" help "$command" | grep -oE '^  (-., )?--[a-z0-9_-]+' | grep -oE -- '--.*')
    elif [[ $previous =~ ^(--disable|--stop-after|--require|passes)$ ||
        ($COMP_CWORD == 3 && $command =~ ^(why|trace)$ && $previous != -*) ]]; then
        words=$(_graphstep_passes "$program")
        [[ $current != *,* ]] || prefix=${current%,*},
    elif [[ $COMP_CWORD == 1 || $previous == help ]]; then
        words=$(_graphstep_commands "$program")
        mapfile -t COMPREPLY < <(compgen -W "$words" -- "$current"; compgen -f -- "$current")
        compopt -o filenames 2>/dev/null
        return
    fi
    mapfile -t COMPREPLY < <(compgen -P "$prefix" -W "$words" -- "${current##*,}")
}

complete -o default -F _graphstep graphstep
