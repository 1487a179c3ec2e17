# Runs a program under bubblewrap, with an empty home but for its working folder, its own files and its state.
# Needs `refuse`, mounts.sh and program_files.sh.
# shellcheck disable=SC2154

empty_folder() {
  # A system account's home can be a folder that every program needs.
  case $1 in '' | / | /bin | /sbin | /usr | /usr/bin | /usr/sbin | /dev | /etc | /var | /tmp) return ;; esac
  if [ ! -d "$1" ] || is_under "$emptied" "$1"; then return; fi
  emptied=$emptied$1$nl
  add options --tmpfs "$1"
  add last_options --remount-ro "$1"
}

empty_homes() {
  # A socket, such as Docker's, tmux's or D-Bus's, is a way out even on a read-only disk. So /run is replaced.
  emptied=$emptied/run$nl
  add options --tmpfs /run --dir /run/tmp --setenv TMPDIR /run/tmp
  home=$(readlink -f "$HOME")
  # ssh looks for keys in the account's home, whatever HOME says.
  account=$(getent passwd "$(id -u)" 2>/dev/null | cut -d: -f6)
  account=$(readlink -f "${account:-$HOME}")
  # Sorted, so that a folder comes before those inside it.
  while IFS= read -r folder; do empty_folder "$folder"; done <<END
$(for folder in "$home" "$account" "${XDG_CONFIG_HOME-}" "${XDG_DATA_HOME-}" "${XDG_STATE_HOME-}" "${XDG_CACHE_HOME-}"; do
    [ -z "$folder" ] || readlink -f "$folder"
  done | LC_ALL=C sort)
END
  if resolve "$HOME" && is_missing_inside "$real"; then add link_options --dir "$real"; fi
}

# The repository of a linked work tree or a submodule. A project can name any folder, so that must name it back.
show_git_folder() {
  folder=$(cd "$1" && readlink -f "$(sed -n 's/^gitdir: //p' .git)") && [ -d "$folder" ] || return 0
  owner=$(cd "$folder" && if [ -f gitdir ]; then dirname "$(cat gitdir)"; else git config -f config core.worktree; fi)
  [ "$(cd "$folder" && readlink -f "${owner:-/}")" = "$1" ] || return 0
  case $folder in */worktrees/*) show "${folder%/worktrees/*}" ;; *) show "$folder" ;; esac
}

show_working_folder() {
  resolve "$PWD"
  work=$real
  if is_common_folder "$work"; then
    # Programs keep their keys in a home's dot files, so there only the rest counts as the person's work.
    ! is_missing_inside "$work" || add link_options --dir "$work"
    case ${work#"$home"} in /.*) return ;; esac
    for entry in "$work"/*; do [ -L "$entry" ] || show "$entry"; done
    return
  fi
  show "$work"
  # The holder of a pinned key gets only the folder that the person named.
  [ -z "${HAIL_PINNED-}" ] || return 0
  until [ -z "$work" ] || is_common_folder "$work"; do
    [ ! -f "$work/.git" ] || show_git_folder "$work"
    [ ! -e "$work/.git" ] || { show "$work" && return; }
    work=${work%/*}
  done
}

# A manager of dot files turns ~/.codex/config.toml into a link to, say, ~/dotfiles/codex/config.toml.
# The adviser can make links in its state too, so only one that leads to a folder of the same name is followed.
show_linked_settings() {
  own=${1##*/}
  for entry in "$1"/* "$1"/.[!.]*; do
    [ -L "$entry" ] || continue
    case $(readlink -f "$entry") in
      */"${own#.}/${entry##*/}" | */".${own#.}/${entry##*/}" | */"dot-${own#.}/${entry##*/}") show "$entry" ;;
    esac
  done
}

# Prints each token_file that an agents file names.
token_files_in() {
  [ -f "$1" ] || return 0
  tr -d '\000' <"$1" | grep -aoE "token_file[\"']?[[:space:]]*=[[:space:]]*(\"+([^\"\\\\]|\\\\.)*|'+[^']*)" |
    sed -E "s/^[^=]*=[[:space:]]*//; /^\"/s/\\\\(.)/\\1/g; s/^(\"+|'+)//"
}

hide_own_secrets() {
  for config in "${HAIL_CONFIG-}" "$HOME/.config/hail/agents.toml"; do
    [ -n "$config" ] || continue
    while IFS= read -r file; do
      expand_home "$file"
      case $found in '') ;; /*) hide "$found" ;; *) hide "$found" && hide "$HOME/$found" ;; esac
    done <<END
$(token_files_in "$config")
END
    for file in "$config" "${config%/*}"/*.token; do hide "$file"; done
  done
  hide "${SSH_AUTH_SOCK-}"
  for entry in /tmp/* /tmp/.[!.]*; do [ ! -S "$entry" ] || hide "$entry"; done
  for secret in "${HAIL_HOME-}" "$HOME/.hail" "$HOME/.config/hail" "/tmp/hail-$(id -u)" "$HOME/.ssh" \
    "$account/.ssh" /tmp/ssh-* "${TMUX_TMPDIR:-/tmp}"/tmux-* /tmp/.X11-unix "${HAI_OWNER_HOME-}" \
    "$HOME/.hai-owner" "${HITL_CONFIG_DIR-}" "${XDG_CONFIG_HOME:-$HOME/.config}/herdr-hitl"; do
    hide "$secret"
  done
}

# A link or a variable can put these outside the home, or into a folder that is shown.
hide_credentials() {
  for secret in "$HOME/.aws" "$HOME/.azure" "$HOME/.netrc" "$HOME/.kube" "$HOME/.docker" "$HOME/.gnupg" \
    "$HOME/.git-credentials" "$HOME/.npmrc" "$HOME/.pypirc" "${XDG_CONFIG_HOME:-$HOME/.config}/gh" \
    "${XDG_CONFIG_HOME:-$HOME/.config}/gcloud" "${GH_CONFIG_DIR-}" "${KUBECONFIG-}" "${NETRC-}" \
    "${AWS_SHARED_CREDENTIALS_FILE-}" "${DOCKER_CONFIG-}" "${GNUPGHOME-}"; do
    [ ! -e "$secret" ] || is_listed "$granted" "$(readlink -f "$secret")" || hide "$secret"
  done
}

# sandbox READABLE... -- WRITABLE... -- PROGRAM ARGUMENT...    A writable path that ends in / is made if it is missing.
sandbox() {
  if ! command -v bwrap >/dev/null; then
    [ "$(PATH=$PATH:/usr/bin uname -s)" != Darwin ] ||
      refuse "its sandbox needs Linux, and it runs on macOS. Use an agent on a Linux machine, or one with a read-only mode."
    refuse "its sandbox needs bwrap there. Install the bubblewrap package."
  fi
  last_options='' granted=$nl
  add options --die-with-parent --unshare-pid --unshare-ipc --cap-drop ALL --ro-bind / / --dev /dev --proc /proc \
    --unsetenv SSH_AUTH_SOCK
  # Root needs this one to start a sandbox of its own inside, as Codex does. It opens no file.
  [ "$(id -u)" != 0 ] || add options --cap-add CAP_SETFCAP
  empty_homes
  for needed in /etc/resolv.conf /run/current-system "${SSL_CERT_FILE-}" "${SSL_CERT_DIR-}" \
    "${NODE_EXTRA_CA_CERTS-}" "${REQUESTS_CA_BUNDLE-}"; do show "$needed"; done
  show_working_folder
  while [ "$1" != -- ]; do
    show "$1"
    ! resolve "$1" || granted=$granted$real$nl
    shift
  done
  shift
  writable=
  while [ "$1" != -- ]; do
    case $1 in */) mkdir -p "$1" && show_linked_settings "${1%/}" ;; esac
    add writable "$1"
    shift
  done
  shift
  show_program "$@"
  # After all that is read-only, which would cover them.
  eval "for state in $writable; do show_writable \"\$state\"; granted=\$granted\$real\$nl; done"
  hide_own_secrets
  hide_credentials
  options="$options $link_options $mount_options $last_options"
  eval "bwrap $options true" </dev/null || refuse "bwrap cannot make a sandbox there. It needs user namespaces."
  eval "exec bwrap $options \"\$@\""
}
