# The long switches are read from keshi's own help. Anything else is a file.
_keshi() {
    local word=${COMP_WORDS[COMP_CWORD]}
    if [[ $word == --* ]]; then
        mapfile -t COMPREPLY < <(compgen -W "$("$1" --help | grep -oE -- '--[a-z][a-z-]*')" -- "$word")
    fi
}
complete -o default -F _keshi keshi
