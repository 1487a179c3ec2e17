# The part of changes.sh that finds the differences between its two looks which may not be the call's work.
# shellcheck disable=SC2154,SC2016

# Prints "TIME<tab>NAME" for each name on stdin that exists. No program can set this time back, and a rename sets it.
change_times() {
  if stat -c %s . >/dev/null 2>&1; then set -- -c "%.9Z$tab%n"; else set -- -f "%Fc$tab%N"; fi
  tr '\n' '\0' | xargs -0 stat "$@" 2>/dev/null
}

# Prints the files that may have changed after $last_sign. For a file that is gone, the folder around it tells. So does
# a new folder for its files, which keep their times when it is moved.
list_late() {
  { echo . && sed -n "s,^[^$tab]*$tab\([^\"]\),./\1,p" "$own/differing"; } | change_times >"$own/times"
  awk -F "$tab" -v last_sign="$last_sign" '
    function is_late(path) { return !(path in time) || time[path] >= last_sign + 0 }
    FILENAME ~ /times$/ { time[$2] = $1 + 0; next }
    { path = "./" $2 }
    /^:000000 040000/ { is_new[path] }
    /^:040000|^:000000 040000/ { next }
    $2 ~ /^"/ { print $2; next }
    $1 ~ /D$/ { while (!(path in time) && sub(/\/[^\/]*$/, "", path)) continue }
    {
      late = is_late(path)
      while (!late && $1 !~ /D$/ && sub(/\/[^\/]*$/, "", path)) late = (path in is_new) && is_late(path)
      if (late) print $2
    }' "$own/times" "$own/differing"
}

# Prints the files that look new, but that git ignored at the first look. They may have been there all along.
list_once_ignored() (
  grep -Eq "[MD]$tab(.*/)?\.gitignore\"?\$" "$own/differing" || exit 0
  export GIT_INDEX_FILE="$own/old_index"
  mkdir -p "$own/rules" && cd "$own/rules" && own_git read-tree "$old" || exit
  own_git ls-files -z -- .gitignore '*/.gitignore' | own_git checkout-index -f -z --stdin
  awk -F "$tab" '/^:000000 1/ { print $2 }' "$own/differing" | own_git check-ignore --no-index --stdin
)

# Names the uncertain files, and gives them in the tree $new what they have in $old.
set_aside_uncertain() {
  own_git diff-tree -r -t --raw --no-renames --ignore-submodules=none "$old" "$new" >"$own/differing" || return
  { [ -z "$last_sign" ] || list_late; list_once_ignored; } >"$own/uncertain"
  [ -s "$own/uncertain" ] || return 0
  awk -F "$tab" -v most="$most_listed" '
    FILENAME ~ /uncertain$/ { uncertain[$0]; next }
    !($2 in uncertain) || /^:040000|^:000000 040000/ { next }
    { split(substr($1, 2), word, " "); print word[1] " " word[3] "\t" $2 >(ENVIRON["own"] "/entries") }
    ++count <= most { print "uncertain\t" ENVIRON["prefix"] "\t" $2 }
    END { print "uncertain-total\t" count + 0 }
  ' "$own/uncertain" "$own/differing" &&
    own_git update-index --index-info <"$own/entries" && new=$(own_git write-tree --missing-ok)
}
