#!/bin/sh
# Usage: remember ROOT
#
# omh replaces its journal when that grows long. A hard link to each keeps the trajectory whole.
for journal in "$1"/state/projects/*/journal.jsonl; do
    [ -e "$journal" ] || continue
    count=$(find "$1/journals" -type f | wc -l)
    [ -n "$(find "$1/journals" -samefile "$journal")" ] ||
        ln "$journal" "$1/journals/$((100000 + count))"
done
exit 0
