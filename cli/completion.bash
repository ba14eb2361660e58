# Completion for bash, and for zsh after `autoload -U bashcompinit && bashcompinit`. It asks the
# command itself, so it is never out of date.
_tosavec() {
  local program=$1 word=$2 previous=$3 subcommand=${COMP_WORDS[1]} choices=
  if ((COMP_CWORD == 1)); then
    choices=$("$program" --help | sed -n '/^S[A-Za-z]*:$/,/^Example/s/^  \([a-z]\+\) .*/\1/p')
  elif [[ $word == -* ]]; then
    choices=$("$program" "$subcommand" --help 2>/dev/null | grep -E '^ +-' | grep -oE -- '--[a-z][a-z_-]*')
  elif [[ $previous == --op ]]; then
    choices=$("$program" list ops)
  elif [[ $previous == --a || $previous == --b || $previous == --impl ]]; then
    choices=$("$program" list impls | cut -f1 | grep -v :)
  elif [[ $previous == --target ]]; then
    choices=$("$program" list targets)
  elif [[ $previous == --* || $previous == list ]]; then
    choices=$("$program" "$subcommand" --help 2>/dev/null |
      sed -n "s/.*${previous/#list/WHAT} \([^ ]*|[^ ]*\).*/\1/p" | tr '|' ' ')
  fi
  mapfile -t COMPREPLY < <(compgen -W "$choices" -- "$word")
}
complete -o default -F _tosavec tosavec
