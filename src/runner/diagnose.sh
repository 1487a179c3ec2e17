# Finds out why a program cannot start, without running it. Needs `report`.

# Prints a folder outside PATH, where installers and version managers put things, that holds program $1.
find_elsewhere() {
  for folder in "$HOME"/.local/bin "$HOME"/bin "$HOME"/.npm-global/bin "$HOME"/.bun/bin "$HOME"/.deno/bin \
    "$HOME"/.cargo/bin "$HOME"/go/bin "$HOME"/.volta/bin "$HOME"/.opencode/bin "$HOME"/.claude/local \
    "$HOME"/.nvm/versions/node/*/bin "$HOME"/.local/share/fnm/aliases/default/bin "$HOME"/.local/share/pnpm \
    "$HOME"/.local/share/mise/shims "$HOME"/.asdf/shims "$HOME"/.pyenv/shims "$HOME"/.nix-profile/bin \
    /opt/homebrew/bin /home/linuxbrew/.linuxbrew/bin /usr/local/bin /snap/bin; do
    [ -x "$folder/$1" ] || continue
    case $folder in
      "$HOME"/*) printf '%s\n' "~${folder#"$HOME"}" ;;
      *) printf '%s\n' "$folder" ;;
    esac
    return
  done
}

# Prints the program that the first line of script $1 asks for, looking through `env`.
interpreter_of() (
  PATH=$PATH:/usr/bin:/bin
  [ "$(dd if="$1" bs=2 count=1)" = '#!' ] && read -r line <"$1" || exit 0
  set -f
  # shellcheck disable=SC2086
  set -- ${line#??}
  case $1 in */env) shift ;; esac
  for word; do
    case $word in -* | *=*) ;; *) printf '%s\n' "$word" && break ;; esac
  done
)

is_runnable() {
  case $1 in
    */*) [ -f "$1" ] && [ -x "$1" ] ;;
    *) command -v "$1" >/dev/null ;;
  esac
}

diagnose() {
  if is_runnable "$1"; then
    file=$(command -v "$1")
    interpreter=$(interpreter_of "$file")
    if [ -z "$interpreter" ] || is_runnable "$interpreter"; then
      report found "$file"
    else
      report no-interpreter "$interpreter" "$(find_elsewhere "$interpreter")"
    fi
  else
    case $1 in */*) [ ! -e "$1" ] ;; esac || { report not-executable "$1" && return; }
    report no-program "$1" "$(find_elsewhere "${1##*/}")"
  fi
}
