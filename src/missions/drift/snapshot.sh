# Prints the content of the git project around this folder, as fields that each end with a NUL. POSIX sh only.
# It writes nothing, and uses no command that would run a hook or a filter, since the agent can set those.
# $1 is this script. stdin holds the commits that were known before the call, if this is the look after it.

git() { command git -c core.fsmonitor= -c protocol.allow=never "$@"; }

# Runs for a batch of names, relative to the top folder once $folder is in front.
describe_batch() {
  for name; do
    shift
    path=${folder-}${name%/}
    if [ -L "$path" ]; then
      printf 'link\0%s\0%s\0' "$path" "$(printf %s "$(readlink "./$path")" | git hash-object --stdin)"
    elif [ -f "$path" ] && [ -r "$path" ]; then
      if [ -x "$path" ]; then printf 'program\0%s\0' "$path"; else printf 'file\0%s\0' "$path"; fi
      set -- "$@" "$path"
    elif [ -f "$path" ]; then
      printf 'unreadable\0%s\0' "$path"
    elif [ -e "$path/.git" ] && [ -z "$(git -C "./$path" rev-parse --show-prefix 2>&1)" ]; then
      repositories="${repositories-}$path
"
    fi
  done
  # Of the files and programs above, in their order.
  [ $# = 0 ] || { printf 'hashes\0' && git hash-object --no-filters -- "$@" && printf '\0'; } || return
  printf %s "${repositories-}" | while IFS= read -r nested; do describe_repository "$nested/" || exit; done
}

describe_repository() {
  { git -C "./$1" ls-files -z --cached --others --exclude-standard || echo 'git failed' >&3; } |
    folder=$1 xargs -0 -n 400 sh -c "$script" hail "$script" batch
}

script=$1
if [ "${2-}" = batch ]; then
  shift 2
  describe_batch "$@"
  exit
fi

exec 3>&1
git --version >/dev/null 2>&1 || { echo 'git is not installed' >&2 && exit 1; }
unset GIT_DIR GIT_WORK_TREE GIT_INDEX_FILE
top=$(git rev-parse --show-toplevel) || exit
printf 'place\0%s\0%s\0' "$top" "$(git rev-parse --show-prefix)"
cd "$top" || exit
tips=$(git rev-parse --quiet --verify HEAD; git rev-parse --branches)
printf 'tips\0%s\0' "$tips"

if read -r _; then
  { sed 's/^/^/' && echo "$tips"; } | grep '[0-9a-f]' | git rev-list --ignore-missing --stdin |
    git diff-tree --stdin -r -z --root --no-renames --no-commit-id || exit
fi
git ls-files -z --others --ignored --exclude-standard --directory |
  xargs -0 printf 'ignored\0%s\0'
printf 'rules\0%s\0' "$(git hash-object --no-filters -- "$(git rev-parse --git-path info/exclude)" 2>/dev/null)"
describe_repository "" && printf 'end\0'
