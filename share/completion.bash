# Completion for keel, and for its mpiexec and mpirun. All that it knows, it reads from --help.
# shellcheck shell=bash

# Prints the left column of a command's --help, an item on each line.
_keel_terms() {
    "$@" --help 2>/dev/null | sed -n -E '/^  [^ ]/ { s/^  //; s/  .*//; s/, / /g; p; }'
}

_keel_offer() { # WORD...
    local word
    for word; do
        [[ $word != "${COMP_WORDS[COMP_CWORD]}"* ]] || COMPREPLY+=("$word")
    done
}

# Where nothing is offered, bash completes the names of files.
_keel() {
    local command=("${1/#\~\//$HOME/}") current=$2 previous=$3 term words word
    COMPREPLY=()
    if [[ ${1##*/} == keel ]] && ((COMP_CWORD > 1)); then
        [[ ${COMP_WORDS[1]} =~ ^[a-z]+$ ]] || return 0
        command+=("${COMP_WORDS[1]}")
    fi
    while read -r term; do
        read -r -a words <<<"$term"
        if [[ $term != -* ]]; then # a subcommand, or what stands for an argument
            [[ ! $term =~ ^[a-z]+$ ]] || _keel_offer "$term"
        elif [[ $current == -* ]]; then
            for word in "${words[@]}"; do
                [[ $word != -* ]] || _keel_offer "$word"
            done
        elif [[ " $term " == *" $previous "* && ${words[-1]} =~ ^[a-z0-9]+(\|[a-z0-9]+)+$ ]]; then
            IFS='|' read -r -a words <<<"${words[-1]}"
            _keel_offer "${words[@]}"
        fi
    done < <(_keel_terms "${command[@]}")
}

complete -o default -F _keel keel mpiexec.keel mpirun.keel
if [[ $(type -P mpiexec) -ef $(type -P keel) ]]; then
    complete -o default -F _keel mpiexec mpirun
fi
