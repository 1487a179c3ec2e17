# Prints what is in Hermes' cron folder and the mailbox, as fields that each end with a NUL. It writes nothing.
# POSIX sh, with the `stat` of GNU, BusyBox or BSD. No path holds "//", so that stands for a newline in one.
#   jobs
#   inbox SCOPE MARK MOST    The newest MOST unread reports of each folder. Those up to MARK are read, as are the
#                            revisions on stdin. SCOPE "all" adds as many that are read, and "backlog" names the rest.
#   read ID BYTES

home=${HERMES_HOME:-$HOME/.hermes}
mailbox=${HAIL_MAILBOX-}
unset CDPATH
# In a UTF-8 locale, macOS's awk and sort give up at a byte that is not UTF-8.
export LC_ALL=C

fail() { printf '%s\n' "$1" >&2 && exit 1; }
field() { printf '%s\0' "$@"; }

# Ends a field with the bytes on stdin, which may be in any encoding.
bytes() {
  if command -v base64 >/dev/null; then printf 'base64 ' && base64; else printf 'hex ' && od -An -v -tx1; fi
  printf '\0'
}

is_plain_file() { [ -f "$1" ] && [ ! -L "$1" ]; }

# Sets the arguments of a `stat` that prints "//stat MTIME CTIME SIZE PATH". Fractions of a second, where it has
# them, tell a file that was rewritten at once from the one that was read.
choose_stat() {
  if stat -c %Y / >/dev/null 2>&1; then
    set -- -c '%.3Y %.3Z' '%Y %Z' '%s %n'
  else
    set -- -f '%.3Fm %.3Fc' '%m %c' '%z %N'
  fi
  stat_flag=$1
  case $(stat "$1" "$2" / 2>/dev/null) in
    *[0-9].[0-9][0-9][0-9]) stat_format="//stat $2 $4" ;;
    *) stat_format="//stat $3 $4" ;;
  esac
}

print_jobs() {
  [ ! -d "$home" ] || [ -x "$home" ] || fail "cannot open $home"
  [ ! -d "$home/cron" ] || [ -x "$home/cron" ] || fail "cannot open $home/cron"
  [ -f "$home/cron/jobs.json" ] || return 0
  [ -r "$home/cron/jobs.json" ] || fail "cannot read $home/cron/jobs.json"
  field jobs && bytes <"$home/cron/jobs.json"
}

# Prints "CREATED SIZE IS_READ PATH" for each wanted file, leaving out the folders that match $2. $1 starts its id.
# A copied file may keep an old mtime, but its ctime tells when it arrived.
list_files() {
  {
    printf '%s\n' "$seen"
    find . \( -name '.?*' -o -type d -path "$2" \) -prune -o -type f -exec stat "$stat_flag" "$stat_format" {} +
  } | awk -v prefix="$1" -v mark="$mark" -v scope="$scope" '
    function finish(   id, isRead) {
      id = prefix substr(path, 3)
      isRead = created + 0 <= mark + 0 || ((id in seen) && created + 0 <= seen[id])
      if (path != "" && (!isRead || scope == "all")) print created, size, isRead, path
    }
    /^\/\/seen / { seen[substr($0, 9 + length($2))] = $2 + 0; next }
    /^\/\/stat / { finish(); created = $2 > $3 ? $2 : $3; size = $4; path = substr($0, index($0, "./")); next }
    path != "" { path = path "//" $0 }
    END { finish() }'
}

# Keeps the first $most that are not plainly silent, so that a job that runs each minute crowds out nothing.
# Read and unread ones are counted apart, for the same reason.
# Puts in front the number of the line where the answer begins, or 0, or "older".
pick_reports() {
  awk -v most="$most" -v prefix="$1" -v scope="$scope" '
    function is_token(line) { return toupper(line) ~ /^ *(\[SILENT\]|SILENT|NO[_ ]REPLY) *$/ }
    function scan(file,   line, count, heading, headings, first, last, isSilent) {
      while ((getline line < file) > 0) {
        sub(/\r$/, "", line)
        if (++count == 1) {
          if (line !~ /^.?.?.?# Cron Job: /) break
          heading = line ~ /\(FAILED\)$/ ? "## Error" : "## Response"
        }
        if (count < 7 && line ~ /^(\*\*Status:\*\* (silent|no_change)|Script gate returned `wakeAgent=false`)/) isSilent = 1
        if (line == heading) { answer = count; headings++; first = "" }
        else if (line != "") { last = line; if (first == "") first = line }
      }
      close(file)
      if (!answer || heading != "## Response") return isSilent
      return isSilent || is_token(last) || (headings == 1 && (first ~ /^\[SILENT\]/ || is_token(first)))
    }
    kept[$3] > most + 0 && scope != "backlog" { next }
    {
      answer = 0
      file = substr($0, index($0, "./"))
      gsub(/\/\//, "\n", file)
      if (prefix == "" && $2 < 16000000 && scan(file)) next
      if (++kept[$3] <= most + 0) print answer " " $0 "/"
      else print (scope == "backlog" ? "older " $0 "/" : "more")
    }'
}

print_report() {
  field report "$1${path#./}" "$created" "$size"
  if [ "$size" -le 16384 ]; then
    bytes <"$path"
  elif [ "$answer" = 0 ]; then
    head -c 65536 "$path" | bytes
  else
    { head -n 1 "$path" && printf '\n## Prompt\n\n' && tail -n "+$answer" "$path" | head -c 4096; } 2>/dev/null | bytes
  fi
}

print_folder() (
  [ -d "$1" ] || exit 0
  cd -- "$1" || fail "cannot open $1"
  list_files "$2" "$3" | sort -k1,1nr -k4r | pick_reports "$2" | while read -r answer created size _ path; do
    [ "$answer" != more ] || { field more && continue; }
    path=${path%/}
    while [ "$path" != "${path#*//}" ]; do path="${path%%//*}
${path#*//}"; done
    is_plain_file "$path" || continue
    [ "$answer" != older ] || { field older "$2${path#./}" "$created" && continue; }
    if [ -r "$path" ]; then print_report "$2"; else echo "cannot read $1/${path#./}" >&2; fi
  done
)

print_inbox() {
  for tool in find stat awk sort head tail; do
    command -v "$tool" >/dev/null || fail "$tool is not installed"
  done
  choose_stat
  seen=$(cat)
  print_jobs
  print_folder "$home/cron/output" "" './*/*' || exit
  [ -z "$mailbox" ] || print_folder "$mailbox" mailbox/ './*' || exit
}

print_one() {
  folder=$home/cron/output name=$1
  case $1 in
    */*/* | .* | */.*) return 0 ;;
    mailbox/*) [ -z "$mailbox" ] || folder=$mailbox name=${1#mailbox/} ;;
  esac
  if [ -L "$folder/${name%%/*}" ] || ! is_plain_file "$folder/$name"; then return 0; fi
  [ -r "$folder/$name" ] || fail "cannot read $folder/$name"
  # The time comes first, so that a write during the reading leaves the file unread.
  choose_stat
  field stat "$(cd -- "$folder" && stat "$stat_flag" "$stat_format" "./$name")"
  field text && head -c "$2" <"$folder/$name" | bytes
}

[ -d "$home" ] || field missing hermes_home "$home"
[ "$1" = jobs ] || [ -z "$mailbox" ] || [ -d "$mailbox" ] || field missing mailbox "$mailbox"
case $1 in
  jobs) print_jobs ;;
  inbox) scope=$2 mark=$3 most=$4 && print_inbox ;;
  read) print_one "$2" "$3" ;;
esac
field end
