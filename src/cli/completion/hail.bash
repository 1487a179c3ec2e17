# In ~/.bashrc: eval "$(hail completions bash)"
_hail() {
  local word rest
  COMPREPLY=()
  while IFS=$'\t' read -r word rest; do
    [ -n "$word" ] && COMPREPLY+=("$word")
  done <<<"$(hail _complete "${COMP_WORDS[@]:1:COMP_CWORD}" 2>/dev/null)"
  return 0
}
complete -o default -F _hail hail
