#compdef emfold
# The words come from the command's own help, so they cannot fall behind it.
if ((CURRENT == 2)); then
  compadd -- $($words[1] --help | sed -n '/^Subcommands:/,/^$/s/^  \([a-z]\+\).*/\1/p') --help --version
elif [[ $PREFIX == -* ]]; then
  compadd -- $($words[1] $words[2] --help 2>/dev/null | sed -n 's/^  \(-.,\)\?\(--[a-z-]\+\).*/\2/p')
else
  _files
fi
