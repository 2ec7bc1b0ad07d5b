# shellcheck shell=bash
# The words come from the command's own help, so they cannot fall behind it.
_emfold() {
  local word="${COMP_WORDS[COMP_CWORD]}" choices=""
  if ((COMP_CWORD == 1)); then
    choices="$("$1" --help | sed -n '/^Subcommands:/,/^$/s/^  \([a-z]\+\).*/\1/p') --help --version"
  elif [[ "$word" == -* ]]; then
    choices="$("$1" "${COMP_WORDS[1]}" --help 2>/dev/null | sed -n 's/^  \(-.,\)\?\(--[a-z-]\+\).*/\2/p')"
  fi
  mapfile -t COMPREPLY < <(compgen -W "$choices" -- "$word")
}

complete -o default -F _emfold emfold
