#!/bin/sh
# Runs every kind of test that the project has, and fails if any of them does.

cd "$(dirname "$0")/.." || exit 1

# `npm test` or `make test` may call this script in turn.
if [ "${TESTS_RUNNING_IN:-}" = "$PWD" ]; then exit 0; fi
TESTS_RUNNING_IN=$PWD
export TESTS_RUNNING_IN

ran=no
status=0

run() {
  ran=yes
  echo "+ $*"
  "$@" || status=1
}

has() {
  for path in "$@"; do
    if [ -e "$path" ]; then return 0; fi
  done
  return 1
}

mentions() {
  [ -f "$1" ] || return 1
  while IFS= read -r line || [ -n "$line" ]; do
    # shellcheck disable=SC2254
    case $line in $2) return 0 ;; esac
  done <"$1"
  return 1
}

for script in tests/*.sh; do
  if [ -x "$script" ]; then
    run "./$script"
  elif mentions "$script" '#!*bash*'; then
    run bash "$script"
  elif [ -f "$script" ]; then
    run sh "$script"
  fi
done

if has Cargo.toml; then run cargo test; fi
if has go.mod; then run go test ./...; fi
if mentions Makefile 'test:*'; then run make test; fi

if mentions package.json '*"test":*' && ! mentions package.json '*no test specified*'; then
  run npm test
elif has ./*.test.js ./*.test.mjs ./*/*.test.js ./*/*.test.mjs test/*.js test/*.mjs; then
  run node --test
fi

if has test_*.py ./*_test.py ./*/test_*.py ./*/*_test.py tests/*/test_*.py; then
  if python3 -c 'import pytest' 2>/dev/null; then
    run python3 -m pytest
  else
    # Files are named one by one, since discovery passes over folders that are not packages.
    set --
    for file in test_*.py *_test.py */test_*.py */*_test.py tests/*/test_*.py; do
      if mentions "$file" '*unittest*'; then
        set -- "$@" "$file"
      elif [ -f "$file" ]; then
        echo "$file does not use unittest, and pytest is not installed."
        ran=yes
        status=1
      fi
    done
    if [ $# -gt 0 ]; then run python3 -m unittest "$@"; fi
  fi
fi

if [ $ran = no ]; then echo "There are no tests yet."; fi
exit $status
