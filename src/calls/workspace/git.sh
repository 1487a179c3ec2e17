# What worktree.sh and apply.sh share. POSIX sh only. Names are in git's quoting throughout, so each is on one line.
# shellcheck disable=SC2030,SC2031,SC2034

# An agent may have written the hooks, and the person's are meant for the person's own commands.
git() {
  command git -c core.fsmonitor= -c core.hooksPath=/dev/null -c core.quotepath=true -c core.splitIndex=false \
    -c core.safecrlf=false -c core.ignoreStat=false -c submodule.recurse=false "$@"
}
say() { printf '%s\t%s\n' "$1" "${2-}"; }
fail() { printf '%s\n' "$1" >&2; exit 1; }
refuse() { printf '%s\n' "$1" >&2; exit 2; }

# Goes to the top of the work tree that holds the folder $1. Where there is none, $2 says what to do.
enter_project() {
  cd -P -- "$1" 2>/dev/null || refuse "there is no folder $1. $2"
  if ! top=$(LC_ALL=C git rev-parse --show-toplevel 2>"$scratch/error"); then
    grep -q 'not a git repository' "$scratch/error" || fail "$(cat "$scratch/error")"
    refuse "$PWD is not in a git repository. $2"
  fi
  prefix=$(git rev-parse --show-prefix) && cd -P -- "$top" || exit
  # All that is in the home folder would count as untracked files.
  [ "$PWD" != "$(cd && pwd -P)" ] || refuse "the git repository around $1 is the whole home folder. $2"
}

# Prints a tree of this work tree's files, without those that git ignores and without the repositories inside it.
# It works on a copy of the index, which it leaves in $scratch/index. $scratch/staged gets the tree of the index itself.
record_files() (
  index=$(git rev-parse --git-path index) && rm -f "$scratch/index" || exit
  # With its time, by which git knows which entries are too recent to trust.
  [ ! -f "$index" ] || cp -p "$index" "$scratch/index" || exit
  export GIT_INDEX_FILE="$scratch/index"
  git write-tree >"$scratch/staged" 2>/dev/null
  git add --update && git ls-files -z --others --exclude-standard >"$scratch/new" || exit
  git update-index --add --remove --replace -z --stdin <"$scratch/new" && git write-tree
)

# Prints git's line for each file that differs between two trees, and then their counts in the same order.
list_changes() {
  git diff-tree -r --raw --numstat -M --no-ext-diff --no-textconv "$1" "$2" >"$scratch/changes" &&
    awk '{ print (/^:/ ? "file\t" substr($0, 2) : "lines\t" $0) }' "$scratch/changes"
}

unset CDPATH GIT_DIR GIT_WORK_TREE GIT_COMMON_DIR GIT_INDEX_FILE GIT_OBJECT_DIRECTORY GIT_LITERAL_PATHSPECS GIT_DIFF_OPTS
(unset -f git && command -v git >/dev/null) || refuse 'git is not installed. Install it.'
scratch=$(mktemp -d "${TMPDIR:-/tmp}/hail-git.XXXXXX") || exit
trap 'rm -rf "$scratch"' EXIT
trap 'exit 1' HUP INT TERM PIPE
