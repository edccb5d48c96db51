#!/usr/bin/env bash
# Tests the runner of text tests. This is no text test, as a runner that never fails would pass one.
set -euo pipefail
runner=$(dirname "$(realpath "$0")")/runner
folder=$(mktemp -d)
trap 'rm -rf "$folder"' EXIT
cd "$folder"

cat >program <<'END'
#!/bin/sh
case $* in
  'doctor --has nvcc') exit 0 ;;
  'doctor --has gpu') exit 1 ;;
  *) exit 2 ;;
esac
END
chmod +x program

# expect STATUS TEXT ARGUMENT...: the runner ends with that status, and has printed that text.
expect() {
  local status=0
  "$runner" --program program "${@:3}" >log 2>&1 || status=$?
  if ((status != $1)) || ! grep -qF -- "$2" log; then
    echo "line ${BASH_LINENO[0]}: expected status $1 and '$2', but got status $status and:"
    cat log
    exit 1
  fi
}

cat >right.txt <<'END'
# Every part of the format.
needs nvcc

file a folder/in.txt
  $ one

    | two

# A comment.
$ cd 'a folder' && word=kept
$ cat in.txt
| $ one
|
|   | two
$ echo "$word $PWD $ROOT/docs $SCENES $(mktemp) nvcc 13.0.88" &&
> printf oops >&2 && (exit 3) | cat
| kept $WORK/a folder $ROOT/docs $SCENES $TMPDIR/... nvcc 13.0.x
! oops
\ no final newline
status 3

file in.txt
$ cat in.txt
END
expect 0 'ok right.txt' right.txt

# A wrong expectation fails with a diff, and an update mends it and changes nothing else.
for edit in 's/^| kept/| lost/' '/^|$/d' 's/^! oops/| oops/' '/^\\ no/d' 's/^status 3/status 1/' \
  '/^status/d' '/^. cd/a status 1' '/^[|!\\]/d'; do
  sed "$edit" right.txt >wrong.txt
  cp wrong.txt before
  expect 1 '+++ wrong.txt (actual)' wrong.txt right.txt
  cmp wrong.txt before
  expect 0 'updated wrong.txt' --update wrong.txt
  cmp wrong.txt right.txt
done

# refused REASON LINE...: a test of these lines fails, and no update changes that.
refused() {
  printf '%s\n' "${@:2}" | tee before >bad.txt
  expect 1 "$1" bad.txt
  expect 1 "$1" --update bad.txt
  cmp bad.txt before
}
refused 'bad.txt:1: a test opens with' '$ true'
refused 'has no command' '# Title' 'file a' '  text'
refused 'bad.txt:3: this line is not understood' '# Title' 'file a' 'text' '$ true'
refused 'bad.txt:4: expected output must come right after' '# Title' '$ echo a' '' '| a'
refused 'bad.txt:4: this line is not understood' '# Title' '$ echo a' '| a' '> b'
refused 'the shell ended before $ exit did' '# Title' '$ exit' '$ false'
refused FAILED '# Title' 'needs what-doctor-fails-on' '$ true'

printf '%s\n' '# Title' 'needs gpu' '$ false' | tee before >skipped.txt
expect 77 'it needs gpu' --update skipped.txt
cmp skipped.txt before
expect 0 'it needs gpu' right.txt skipped.txt

mkdir empty
expect 2 'there is no test' empty
