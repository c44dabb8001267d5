#!/bin/sh
# Usage: start ROOT LOGS FLAG...
#
# Runs omh in a task's container. Exits 0 when omh yields too, since the verifier decides.
root=$1 logs=$2
shift 2

# Where Harbor's installers put the agents.
[ ! -s "$HOME/.nvm/nvm.sh" ] || . "$HOME/.nvm/nvm.sh"
PATH=$HOME/.local/bin:$PATH
REAL_CODEX=$(command -v codex)
export REAL_CODEX PATH="$root/bin:$PATH" OMH_HOME="$root/state"

# Serves `keep`. What starts here does not descend from omh, so omh does not end it.
[ -p "$root/keep" ] || mkfifo "$root/keep"
while read -r job folder; do
    (cd "$folder" && exec sh "$job") </dev/null >"$job.log" 2>&1 &
done <>"$root/keep" >/dev/null 2>&1 &
server=$!

mkdir -p "$root/journals"
while "$root/bin/remember" "$root"; do sleep 0.2; done >/dev/null 2>&1 &
watcher=$!

omh -C "$root/project" run --json --in-place --sandbox off "$@" \
    </dev/null >"$logs/run.json" 2>"$logs/omh.txt"
code=$?
kill "$server" "$watcher"
case $code in 0 | 3) exit 0 ;; esac
cat "$logs/run.json" "$logs/omh.txt"
exit "$code"
