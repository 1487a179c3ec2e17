# Runs a program under bubblewrap, with nothing writable but its own state. Needs `refuse`.

# Adds words to $options, quoted for eval.
option() {
  for word; do
    case $word in *\'*) word=$(printf '%s\n' "$word" | sed "s/'/'\\\\''/g") ;; esac
    options="$options '$word'"
  done
}

hide() {
  [ -e "$1" ] || return 0
  real=$(readlink -f "$1")
  if [ -d "$real" ]; then option --tmpfs "$real" --remount-ro "$real"; else option --ro-bind /dev/null "$real"; fi
}

# A socket, such as Docker's, tmux's or D-Bus's, is a way out even on a read-only disk. So /run is replaced.
replace_run() {
  option --tmpfs /run --dir /run/tmp --setenv TMPDIR /run/tmp --ro-bind-try /run/current-system /run/current-system
  for needed in "$HOME" "$PWD" /etc/resolv.conf; do
    real=$(readlink -f "$needed")
    case $real in /run/?*) option --ro-bind-try "$real" "$real" ;; esac
  done
}

hide_secrets() {
  # The socket goes first, since a folder that is hidden after it may hold it.
  hide "${SSH_AUTH_SOCK-}"
  for entry in /tmp/* /tmp/.[!.]*; do [ ! -S "$entry" ] || hide "$entry"; done
  # ssh looks for keys in the account's home, whatever HOME says.
  account=$(getent passwd "$(id -u)" 2>/dev/null | cut -d: -f6)
  for secret in "${HAIL_HOME-}" "$HOME/.hail" "$HOME/.config/hail" "/tmp/hail-$(id -u)" "$HOME/.ssh" \
    "${account:-$HOME}/.ssh" /tmp/ssh-* "${TMUX_TMPDIR:-/tmp}"/tmux-* /tmp/.X11-unix \
    "${HAI_OWNER_HOME-}" "$HOME/.hai-owner"; do
    hide "$secret"
  done
}

# sandbox WRITABLE... -- PROGRAM ARGUMENT...    A writable path that ends in / is made if it is missing.
sandbox() {
  command -v bwrap >/dev/null || refuse "sandbox = true needs bwrap there. Install the bubblewrap package."
  options=
  option --die-with-parent --unshare-pid --unshare-ipc --cap-drop ALL --ro-bind / / --dev /dev --proc /proc \
    --unsetenv SSH_AUTH_SOCK
  # Root needs this one to start a sandbox of its own inside, as Codex does. It opens no file.
  [ "$(id -u)" != 0 ] || option --cap-add CAP_SETFCAP
  replace_run
  while [ "$1" != -- ]; do
    case $1 in */) mkdir -p "$1" ;; esac
    [ ! -e "$1" ] || option --bind "$(readlink -f "$1")" "$(readlink -f "$1")"
    shift
  done
  shift
  hide_secrets
  eval "bwrap $options true" </dev/null || refuse "bwrap cannot make a sandbox there. It needs user namespaces."
  eval "exec bwrap $options \"\$@\""
}
