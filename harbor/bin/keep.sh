#!/bin/sh
# Usage: keep 'COMMAND'
#
# Has `start` run COMMAND, so that it outlasts the role that asks.
set -eu
root=$(dirname "$0")/..
job=$(mktemp "$root/kept.XXXXXX")
printf '%s\n' "$*" >"$job"
printf '%s %s\n' "$job" "$PWD" >"$root/keep"
echo "Started. Its output goes to $job.log"
