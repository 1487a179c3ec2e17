# Collects bubblewrap's options for what is emptied, shown again and hidden. A list has a line break around each path.

nl='
'
# The options, quoted for eval. Links come before the mounts, which may cover them.
# shellcheck disable=SC2034
options='' link_options='' mount_options=''
emptied=$nl shown=$nl linked=$nl hidden=$nl

# add VARIABLE WORD...
add() {
  variable=$1
  shift
  for quoted; do
    case $quoted in *\'*) quoted=$(printf '%s\n' "$quoted" | sed "s/'/'\\\\''/g") ;; esac
    eval "$variable=\"\$$variable '\$quoted'\""
  done
}

is_listed() { case $1 in *"$nl$2$nl"*) ;; *) return 1 ;; esac; }

# Whether list $1 has the absolute path $2, or a folder above it.
is_under() {
  while [ -n "$2" ]; do
    ! is_listed "$1" "$2" || return 0
    set -- "$1" "${2%/*}"
  done
  return 1
}

is_missing_inside() { is_under "$emptied" "$1" && ! is_under "$shown" "$1"; }

# Sets $real to path $1 without its links, and makes each of those links lead to the same place inside.
resolve() {
  [ -e "$1" ] || return
  case $1 in /*) rest=$1/ ;; *) rest=$PWD/$1/ ;; esac
  real=
  while [ -n "$rest" ]; do
    part=${rest%%/*} rest=${rest#*/}
    case $part in
      '' | .) continue ;;
      ..) real=${real%/*} && continue ;;
    esac
    [ -L "$real/$part" ] || { real=$real/$part && continue; }
    target=$(readlink "$real/$part")
    if is_under "$emptied" "$real" && ! is_listed "$linked" "$real/$part"; then
      linked=$linked$real/$part$nl
      add link_options --symlink "$target" "$real/$part"
    fi
    case $target in /*) real= ;; esac
    rest=$target/$rest
  done
}

# Makes a path readable, unless that would undo the emptying of a whole folder.
show() {
  resolve "$1" && is_missing_inside "$real" || return 0
  case $emptied in *"$nl$real$nl"* | *"$nl$real/"*) return ;; esac
  shown=$shown$real$nl
  add mount_options --ro-bind-try "$real" "$real"
}

show_writable() {
  resolve "$1" || return 0
  shown=$shown$real$nl
  add mount_options --bind "${real:-/}" "${real:-/}"
}

# Must come after all that is shown.
hide() {
  [ -e "$1" ] || return 0
  real=$(readlink -f "$1")
  if is_missing_inside "$real" || is_under "$hidden" "$real"; then return; fi
  hidden=$hidden$real$nl
  if [ -d "$real" ]; then
    add mount_options --tmpfs "$real" --remount-ro "$real"
  else
    add mount_options --ro-bind /dev/null "$real"
  fi
}
