# Makes $2 the only line of ~/.ssh/authorized_keys that holds the key $1, or with an empty $2 leaves none.
# The line goes first, so that no other byte changes, not even a missing last newline.
set -eu
export LC_ALL=C
umask 077
key=$1 line=$2 file=$HOME/.ssh/authorized_keys
mkdir -p "$HOME/.ssh"

lock=$HOME/.ssh/hail-pin.lock tries=0
until mkdir "$lock" 2>/dev/null; do
  [ -d "$lock" ] || { mkdir "$lock" && break; } || exit 1
  [ $((tries += 1)) -lt 15 ] || { echo "another edit is holding it. If none is, remove $lock" >&2 && exit 1; }
  sleep 1
done
draft=
trap 'rm -rf "$lock" "$draft"' EXIT
trap 'exit 1' HUP INT TERM PIPE

if [ -L "$file" ]; then
  [ -e "$file" ] || { echo "it is a link that leads nowhere" >&2 && exit 1; }
  file=$(readlink -f "$file")
fi
if [ -e "$file" ]; then cat "$file"; fi >"$lock/rest"

# Prints NUMBER:LINE for each. sshd ignores a line that is commented out.
holders() {
  grep -anF -e "$key" "$lock/rest" | grep -av '^[0-9]*:[[:space:]]*#' || :
}
if [ "$(holders | cut -d: -f2-)" = "$line" ]; then
  echo unchanged
  exit
fi
for number in $(holders | cut -d: -f1 | sort -rn); do
  {
    [ "$number" = 1 ] || head -n $((number - 1)) "$lock/rest"
    tail -n +$((number + 1)) "$lock/rest"
  } >"$lock/next"
  mv "$lock/next" "$lock/rest"
done

# A copy has the owner and mode, and the rename leaves the old file whole if anything fails.
draft=$file.hail-$$
if [ -e "$file" ]; then cp -p "$file" "$draft"; else : >"$draft"; fi
is_read_only=false
[ -w "$draft" ] || { chmod u+w "$draft" && is_read_only=true; }
{
  [ -z "$line" ] || printf '%s\n' "$line"
  cat "$lock/rest"
} >"$draft"
if $is_read_only; then chmod u-w "$draft"; fi
mv -f "$draft" "$file"
echo changed
