# Shows the files that a program needs from the emptied folders, without running it. Needs mounts.sh.
# shellcheck disable=SC2154

# The files that are still to be looked at, and those that have been.
queue='' examined=$nl

# Many programs keep their own things in these, so none is shown for the sake of one file.
is_common_folder() {
  case ${1#"$home"} in
    '' | /.config | /.cache | /.local | /.local/share | /.local/state | /Desktop | /Documents | /Downloads) ;;
    *) is_listed "$emptied" "$1" ;;
  esac
}

show_folder() { if resolve "$1" && ! is_common_folder "$real"; then show "$real"; fi; }

show_programs_in() {
  resolve "$1" && is_under "$emptied" "$real" || return 0
  case $real in */bin) show_prefix "${real%/bin}" ;; *) show_folder "$real" ;; esac
}

# A version manager's shim decides only as it runs which of the installed programs it starts.
show_installed_programs() {
  for folder in .nvm .pyenv .rbenv .asdf .volta .fnm .tool-versions .nix-profile .bun/install/global .local/lib \
    .local/pipx/venvs .local/pipx/shared; do show "$HOME/$folder"; done
  for folder in fnm mise/installs mise/shims pnpm pipx/venvs pipx/shared uv/python uv/tools; do
    show "${XDG_DATA_HOME:-$HOME/.local/share}/$folder"
  done
  on_path=$PATH:
  while [ -n "$on_path" ]; do
    folder=${on_path%%:*} on_path=${on_path#*:}
    case $folder in /*) show_programs_in "$folder" ;; esac
  done
}

# Sets $found, as `command -v` would print it at the cost of a process.
find_on_path() {
  folders=$PATH:
  while [ -n "$folders" ]; do
    found=${folders%%:*}/$1 folders=${folders#*:}
    if [ -f "$found" ] && [ -x "$found" ]; then return; fi
  done
  return 1
}

expand_home() {
  # shellcheck disable=SC2016,SC2088
  case $1 in '~/'* | '$HOME/'* | '${HOME}/'*) found=$HOME/${1#*/} ;; *) found=$1 ;; esac
}

# Queues the program or the code that a word names. A file of data stays hidden, whoever names it.
follow() {
  expand_home "$1"
  case $found in
    /*/bin) show_programs_in "$found"; return ;;
    /*.js | /*.[mc]js | /*.ts | /*.py | /*.rb | /*.jar | /*.sh) [ -f "$found" ] ;;
    /*) [ -f "$found" ] && [ -x "$found" ] ;;
    # A relative path would be the working folder's to redirect.
    */*) return ;;
    *) find_on_path "$1" ;;
  esac && resolve "$found" || return 0
  # What the system's own scripts name is none of the program's business.
  if $is_command_line || is_under "$emptied" "$real"; then queue=$queue$real$nl; fi
}

follow_shell_text() {
  while IFS= read -r word; do [ -z "$word" ] || follow "$word"; done <<END
$(printf '%s\n' "$1" | sed '/^[[:space:]]*#/d' | awk '{
    line = $0
    while (match(line, /"[^"]*"|\047[^\047]*\047/)) { print substr(line, RSTART + 1, RLENGTH - 2); line = substr(line, RSTART + RLENGTH) }
    gsub(/["\047]/, ""); gsub(/[ \t\r;&|<>()=:`]+/, "\n"); print
  }' | sort -u)
END
  # The files that it loads, and the folders that it runs in.
  while IFS= read -r word; do
    expand_home "$word"
    case $found in /*) ;; *) continue ;; esac
    if [ -d "$found" ]; then show_folder "$found"; elif resolve "$found"; then queue=$queue$real$nl; fi
  done <<END
$(printf '%s\n' "$1" | tr -d "\"'" | tr ';&|' '[\n*]' | sed -nE 's/^[[:space:]]*(then +)?(\\?\.|source|cd) +//p' | sed 's/ *$//')
END
}

# The parts of a prefix, such as a venv, that hold code. ~/.cargo, for one, also holds a token.
show_prefix() {
  for name in bin lib lib64 libexec pyvenv.cfg; do show "$1/$name"; done
  is_common_folder "$1" || for name in share ssl; do show "$1/$name"; done
  [ -f "$1/pyvenv.cfg" ] || return 0
  if resolve "$1/bin/python"; then queue=$queue$real$nl; fi
  # A package that was installed as editable is still in its own folder.
  while IFS= read -r source; do [ -z "$source" ] || show_folder "$source"; done <<END
$(sed -nE '/"editable": *true/s|.*"file://([^"]*)".*|\1|p' "$1"/lib/python*/site-packages/*/direct_url.json 2>/dev/null)
END
}

# Code imports from its package, or else from the folder that it is in.
show_package() {
  folder=${1%/*} package=
  while is_under "$emptied" "$folder" && ! is_common_folder "$folder"; do
    show "$folder/node_modules"
    for name in package.json pyproject.toml deno.json; do [ ! -f "$folder/$name" ] || package=${package:-$folder}; done
    folder=${folder%/*}
  done
  show_folder "${package:-${1%/*}}"
}

examine() {
  ! is_listed "$examined" "$1" || return 0
  examined=$examined$1$nl
  show "$1"
  if is_under "$emptied" "$1"; then
    case $1 in */node_modules/*) show "${1%%/node_modules/*}/node_modules" ;; esac
    case ${1%/*} in */bin) show_prefix "${1%/bin/*}" ;; esac
  fi
  opening=$(head -c 256 "$1" 2>/dev/null | tr -d '\000' | head -n 1)
  case $opening in
    ?ELF*) return ;;
    '#!'*) follow_shell_text "${opening#??}" ;;
  esac
  case $opening:$1 in
    '#!'*sh:* | '#!'*'sh '*) ;;
    '#!'* | *.js | *.[mc]js | *.ts | *.py | *.rb | *.jar) show_package "$1" && return ;;
  esac
  text=$(head -c 65536 "$1" 2>/dev/null | tr -d '\000')
  # shellcheck disable=SC2016
  case $text in *'$0'* | *'${0'* | *BASH_SOURCE*) show_package "$1" ;; esac
  follow_shell_text "$text"
}

# show_program PROGRAM ARGUMENT...
show_program() {
  show_installed_programs
  is_command_line=true
  case $1 in */*) found=$1 ;; *) find_on_path "$1" ;; esac && resolve "$found" && examine "$real"
  # The only argument that is read as a command. Any other may be the message.
  [ "$1 ${2-}" != "/bin/sh -c" ] || follow_shell_text "$3"
  for word; do case $word in -* | *"$nl"*) ;; *) follow "$word" ;; esac; done
  is_command_line=false
  while [ -n "$queue" ]; do
    file=${queue%%"$nl"*} queue=${queue#*"$nl"}
    [ ! -f "$file" ] || examine "$file"
  done
}
