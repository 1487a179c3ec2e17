#compdef hail
# In ~/.zshrc, after compinit: eval "$(hail completions zsh)"
_hail() {
  local -a found
  local word brief
  hail _complete "${(@)words[2,CURRENT]}" 2>/dev/null | while IFS=$'\t' read -r word brief; do
    found+=("${word//:/\\:}${brief:+:$brief}")
  done
  if (( $#found )); then _describe hail found; else _files; fi
}
if [ "$funcstack[1]" = _hail ]; then _hail "$@"; else compdef _hail hail; fi
