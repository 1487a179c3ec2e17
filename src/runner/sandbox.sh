# Runs a program under bubblewrap, with nothing writable but its own state. Needs `refuse`.

# Prints a word quoted for eval.
quoted() {
  printf "'%s'" "$(printf '%s\n' "$1" | sed "s/'/'\\\\''/g")"
}

option() {
  for word; do options="$options $(quoted "$word")"; done
}

# /tmp and /run are replaced, because a socket there (Docker's, tmux's, D-Bus's) is a way out.
# This brings back what a path under them needs.
keep_visible() {
  case $1 in
    /tmp/?*) rest=${1#/tmp/} && option --ro-bind-try "/tmp/${rest%%/*}" "/tmp/${rest%%/*}" ;;
    /tmp | /run/?*) option --ro-bind-try "$1" "$1" ;;
  esac
}

hide() {
  [ -e "$1" ] || return 0
  real=$(readlink -f "$1")
  if [ -d "$real" ]; then option --tmpfs "$real" --remount-ro "$real"; else option --ro-bind /dev/null "$real"; fi
}

# sandbox WRITABLE... -- PROGRAM ARGUMENT...    A writable path that ends in / is made if it is missing.
sandbox() {
  command -v bwrap >/dev/null || refuse "sandbox = true needs bwrap there. Install the bubblewrap package."
  options=
  option --die-with-parent --unshare-pid --unshare-ipc --cap-drop ALL --ro-bind / / --dev /dev --proc /proc \
    --tmpfs /tmp --tmpfs /run --dir /run/tmp --setenv TMPDIR /run/tmp --unsetenv SSH_AUTH_SOCK
  mounts=$options
  options=
  while [ "$1" != -- ]; do
    case $1 in */) mkdir -p "$1" ;; esac
    [ ! -e "$1" ] || option --bind "$(readlink -f "$1")" "$(readlink -f "$1")"
    shift
  done
  shift
  writable=$options
  options=$mounts
  for needed in "$HOME" "$PWD" "$(command -v "$1")" /etc/resolv.conf; do
    keep_visible "$needed"
    keep_visible "$(readlink -f "$needed")"
  done
  keep_visible /run/current-system
  options=$options$writable
  # ssh looks for keys in the account's home, whatever HOME says.
  account=$(getent passwd "$(id -u)" 2>/dev/null | cut -d: -f6)
  for secret in "${HAIL_HOME-}" "$HOME/.hail" "$HOME/.config/hail" "/tmp/hail-$(id -u)" "$HOME/.ssh" \
    "${account:-$HOME}/.ssh" "${SSH_AUTH_SOCK-}"; do
    hide "$secret"
  done
  eval "bwrap $options true" </dev/null || refuse "bwrap cannot make a sandbox there. It needs user namespaces."
  eval "exec bwrap $options \"\$@\""
}
