#!/bin/sh
# The action's last step. Every value from the workflow or the pull request arrives in a variable.
set -eu
own=$RUNNER_TEMP/omh

refuse() {
    echo "::error title=omh check::$1"
    exit 2
}

case $INPUT_RUN in
true) set -- ;;
false) set -- --no-run ;;
*) refuse "The input 'run' must be true or false." ;;
esac

# Otherwise the base could be compared with itself, and pass.
if [ -n "$PULL_HEAD" ] && ! git merge-base --is-ancestor "$PULL_HEAD" HEAD 2>/dev/null; then
    refuse "The checkout lacks the pull request's commits. Use the pull_request event, and give actions/checkout 'fetch-depth: 0'."
fi

while read -r check; do
    [ -z "$check" ] || set -- "$@" "--check=$check"
done <<END
$INPUT_CHECKS
END
while read -r entry; do
    [ -z "$entry" ] || set -- "$@" "--changes-tests=$entry"
done <<END
$INPUT_CHANGES_TESTS
$(cat "$own/declared")
END

# Progress and errors quote the project's text, which the runner must not take for its commands.
pause=$(od -An -N16 -tx1 /dev/urandom | tr -d ' \n')
echo "::stop-commands::$pause"
code=0
base=${INPUT_BASE:-origin/${PULL_TARGET:-$DEFAULT_BRANCH}}
{ "$own/bin/omh" check --format github "$@" -- "$base..HEAD" >"$own/annotations"; } 2>&1 || code=$?
echo "::$pause::"
cat "$own/annotations"
exit "$code"
