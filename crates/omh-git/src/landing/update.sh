# Brings a checkout to a new commit while `git update-ref` holds the branch locked.
#
# Standard output is that command's input: `commit` moves the branch, and silence leaves it. As a
# process of its own, this finishes even if omh is killed. It works on a copy of the index, under
# git's lock, so the user's git sees all of the change or none.
# shellcheck disable=SC3013 # `-ef` is in POSIX 2024, and in every shell long before.
git=$1 index=$2 ref=$3 commit=$4 old=$5 new=$6 held=$7 entries=$8

trap '' HUP INT TERM PIPE
set -C
tries=0
until true 2>/dev/null >"$index.lock"; do
    # An editor's `git status` holds the lock for a moment at a time.
    tries=$((tries + 1))
    if [ $tries -ge 20 ]; then
        echo "$index.lock is held; if no git command is running, remove it" >&2
        exit 1
    fi
    command -p sleep 0.05
done

export GIT_INDEX_FILE="$index.omh"
trap 'command -p rm -f "$GIT_INDEX_FILE" "$index.lock"' EXIT
set -e
echo "omh $commit $ref" >>"$index.lock"

# Git replaces an index and never edits it, so a hard link to it is as good as a copy.
if ! [ "$index" -ef "$GIT_INDEX_FILE" ]; then
    command -p rm -f "$GIT_INDEX_FILE"
    [ ! -e "$index" ] || command -p cp -p "$index" "$GIT_INDEX_FILE"
fi
if [ -n "$new" ]; then
    "$git" update-index -q --ignore-submodules --refresh -z --index-info <"$entries" >&2
    [ -z "$held" ] || "$git" update-index -q --ignore-submodules --refresh >&2
    "$git" read-tree --index-output="$index" -m -u "$old" "$new" >&2
else
    "$git" update-index -z --index-info <"$entries" >&2
    [ ! -e "$GIT_INDEX_FILE" ] || [ "$index" -ef "$GIT_INDEX_FILE" ] ||
        command -p mv -f "$GIT_INDEX_FILE" "$index"
fi
echo commit
