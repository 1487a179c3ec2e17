# Prints the content of the git project around this folder, as fields that each end with a NUL. POSIX sh only.
# It writes nothing, and uses no command that would run a hook or a filter, since the agent can set those.
# $1 is this script. stdin holds the commits that were known before the call, if this is the look after it.
# With $hail_in_worktree, the other branches and worktrees are left out: the person and other agents work in those.
# A path is absolute, or starts at the top folder.

# What git does not list is compared too, but for a folder with more entries than this.
most_entries=1000
# In blocks of 512 bytes. Such a file that is larger is compared by its size and the time of its last change.
most_blocks=2048

git() { command git -c core.fsmonitor= -c protocol.allow=never "$@"; }

# Runs the function $1 for the names on stdin, which are relative to the folder $2.
for_names() { folder=$2 xargs -0 -n 400 sh -c "$script" hail "$script" "$1"; }

print_hashes() {
  printf 'hashes\0'
  # A file that a running program has removed meanwhile fails the whole batch.
  if hashes=$(git hash-object --no-filters -- "$@" 2>/dev/null); then printf '%s\0' "$hashes" && return; fi
  for path; do git hash-object --no-filters -- "$path" 2>/dev/null || echo gone; done
  printf '\0'
}

describe_batch() {
  folders=
  for name; do
    shift
    path=${folder-}${name%/}
    case $path in /* | ?:/* | ./*) ;; *) path=./$path ;; esac
    if [ -L "$path" ]; then
      printf 'link\0%s\0%s\0' "$path" "$(printf %s "$(readlink "$path")" | git hash-object --stdin)"
    elif [ -f "$path" ] && [ -r "$path" ]; then
      if [ -x "$path" ]; then printf 'program\0%s\0' "$path"; else printf 'file\0%s\0' "$path"; fi
      set -- "$@" "$path"
    elif [ -f "$path" ]; then
      printf 'unreadable\0%s\0' "$path"
    elif [ -d "$path" ]; then
      folders="$folders$path
"
    fi
  done
  # Of the files and programs above, in their order.
  [ $# = 0 ] || print_hashes "$@"
  # git lists a folder only in place of a repository, and never looks into a submodule that is not checked out.
  printf %s "$folders" | while IFS= read -r nested; do
    if is_repository "$nested"; then describe_repository "$nested/"; else folder='' describe_unlisted "$nested"; fi || exit
  done
}

is_repository() { [ -e "$1/.git" ] && [ -z "$(git -C "$1" rev-parse --show-prefix 2>&1)" ]; }

describe_large() {
  for path; do
    printf 'large\0%s\0%s\0' "$path" "$({ stat -c '%s %z' "$path" || stat -f '%z %Fc' "$path"; } 2>/dev/null)"
  done
}

describe_nested_settings() {
  for path; do
    if is_repository "${path%.git}"; then describe_settings "${path%.git}"; else describe_unlisted "$path/."; fi || return
  done
}

# Files and whole folders that git has no list of.
describe_unlisted() {
  for name; do
    shift
    path=${folder-}${name%/}
    case $path in /* | ?:/* | ./*) ;; *) path=./$path ;; esac
    if [ -d "$path" ] && [ ! -L "$path" ] &&
      [ "$(find "$path" -name .git -prune -o -print 2>/dev/null | head -n $((most_entries + 1)) | wc -l)" -gt $most_entries ]; then
      printf 'skipped\0%s\0' "$path"
    elif [ -e "$path" ] || [ -L "$path" ]; then
      set -- "$@" "$path"
    fi
  done
  [ $# != 0 ] || return 0
  # By way of a variable, since find would take the braces in this script for its own.
  # shellcheck disable=SC2016
  call='exec sh -c "$hail_script" hail "$hail_script" "$@"'
  { errors=$(hail_script=$script folder='' find "$@" -name .git -prune -exec sh -c "$call" hail describe_nested_settings {} + \
    -o -type f -size +$most_blocks -exec sh -c "$call" hail describe_large {} + \
    -o ! -type d ! -path '*/hooks/./*.sample' -exec sh -c "$call" hail describe_batch {} + 2>&1 >&4) && return; } 4>&1
  # A folder that may not be entered, or that has just gone, does not spoil the rest.
  [ -n "$errors" ] && ! printf '%s\n' "$errors" | grep -Ev 'Permission denied|No such file' >&2
}

# Prints what `git rev-parse` says of the repository in folder $1, as a path from the top folder.
git_path() {
  set -- "$1" "$(cd "$1" && shift && git rev-parse "$@")"
  case $2 in /* | ?:/*) printf %s "$2" ;; *) printf %s "$1$2" ;; esac
}

# What decides which programs git runs there, where it pushes, and which changes it shows.
describe_settings() (
  folder=
  own=$(git_path "$1" --git-dir) common=$(git_path "$1" --git-common-dir)
  [ ! -f "$1.git" ] || describe_batch "$1.git"
  # The hooks' folders may be links. The second is the first, unless core.hooksPath is set.
  describe_unlisted "$common/hooks/." "$(git_path "$1" --git-path hooks)/." || exit
  describe_batch "$common/config" "$own/config.worktree" "$own/commondir" "$common/info/exclude" \
    "$common/info/attributes" "$common/info/grafts" "$own/info/sparse-checkout" "$common/objects/info/alternates"
  [ -n "${hail_in_worktree-}" ] || describe_batch "$common"/worktrees/*/gitdir "$common"/worktrees/*/config.worktree
  # The user's own config, and each file that a config includes.
  git -C "$1" config -z --list --show-origin --name-only | tr '\0' '\n' | sed -n 's/^file://p' | sort -u |
    while IFS= read -r file; do
      case $file in /* | ?:/*) describe_batch "$file" ;; *) describe_batch "$1$file" ;; esac
    done
  # The files that git has been told not to look at: assume-unchanged and skip-worktree.
  flagged=$(git -C "$1" ls-files -v | grep '^[a-zS] ')
  [ -z "$flagged" ] || printf 'flags\0%s\0%s\0' "$own/index" "$(printf %s "$flagged" | git hash-object --stdin)"
)

# git lists a folder that ignores itself, such as a venv, and then all that is in it as well.
outermost() {
  tr '\n\0' '\001\n' | awk 'folder == "" || index($0, folder) != 1 { print; folder = /\/$/ ? $0 : "" }' | tr '\n\001' '\0\n'
}

describe_repository() {
  describe_settings "$1" || return
  { git -C "$1" ls-files -z --others --ignored --exclude-standard --directory || echo 'git failed' >&3; } |
    outermost | for_names describe_unlisted "$1" || return
  { git -C "$1" ls-files -z --cached --others --exclude-standard || echo 'git failed' >&3; } |
    for_names describe_batch "$1"
}

script=$1
if [ $# -gt 1 ]; then
  shift
  "$@"
  exit
fi

exec 3>&1
# For messages in English, and for macOS, whose tools sort letters by the locale and refuse bytes that are not UTF-8.
export LC_ALL=C
git --version >/dev/null 2>&1 || { echo 'git is not installed' >&2 && exit 1; }
unset GIT_DIR GIT_WORK_TREE GIT_INDEX_FILE
top=$(git rev-parse --show-toplevel) || exit
printf 'place\0%s\0%s\0' "$top" "$(git rev-parse --show-prefix)"
cd "$top" || exit
tips=$(git rev-parse --quiet --verify HEAD; [ -n "${hail_in_worktree-}" ] || git rev-parse --branches)
printf 'tips\0%s\0' "$tips"

if read -r _; then
  { sed 's/^/^/' && echo "$tips"; } | grep '[0-9a-f]' | git rev-list --ignore-missing --stdin |
    git diff-tree --stdin -r -z --root --no-renames --no-commit-id || exit
fi
describe_repository ./ && printf 'end\0'
