# private_folder PURPOSE    Sets $hail_folder to a new owner-only folder, which lasts as long as the program runs.
private_folder() {
  hail_folder=$(mktemp -d "${TMPDIR:-/tmp}/hail-$1-XXXXXXXX") || refuse "hail cannot make a folder for its $1."
  # The program takes this shell's place, so a companion removes the folder: when hail ends the run, or soon after it.
  (
    trap 'rm -rf "$hail_folder"' EXIT
    trap exit HUP INT TERM
    while kill -0 $$; do sleep 1; done
  ) </dev/null >/dev/null 2>&1 &
}
