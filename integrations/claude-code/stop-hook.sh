#!/bin/sh
# A Stop hook for Claude Code. It sends the agent back to work, once, if `omh check` has findings.
# Its arguments go to `omh check`.
input=$(cat)
# Under `omh run` the gate comes next anyway, and knows what the task may change.
[ -z "${OMH_ROLE:-}" ] || exit 0

report=$(omh check "$@") && exit 0
# With no report omh gave no verdict. Exit 1 shows its error to the person, and blocks nothing.
[ -n "$report" ] || exit 1

if printf '%s' "$input" | grep -Eq '"stop_hook_active"[[:space:]]*:[[:space:]]*true'; then
    echo '{"systemMessage": "omh check still has findings. Run it to see them."}'
    exit 0
fi
printf '%s\n\n%s\n' "$report" "Mend these findings. If the user asked for such a change, keep it \
and tell them which tests it alters; only they may declare it." >&2
exit 2
