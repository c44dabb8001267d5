#!/bin/sh
# Prints the entries of the `Changes-Tests:` lines in a pull request's reviews. A review counts if
# it is of the latest commit, and by someone who can write to the repository and is not the author.
set -eu
[ -n "${PULL_REQUEST:-}" ] && [ -n "${GH_TOKEN:-}" ] || exit 0
export GH_ENTERPRISE_TOKEN="$GH_TOKEN"
api=$GITHUB_API_URL/repos/$GITHUB_REPOSITORY

# shellcheck disable=SC2016
claims=$(gh api --paginate "$api/pulls/$PULL_REQUEST/reviews" --jq '
    .[] | select(.commit_id == env.PULL_HEAD and .user.login != env.PULL_AUTHOR)
    | select(.user.type == "User" and (.state == "APPROVED" or .state == "COMMENTED"))
    | .user.login as $who | .body // "" | split("\n")[]
    | capture("^changes-tests:[\\s`]*(?<entry>[^\\s`].*?)[\\s`]*$"; "i") | "\($who) \(.entry)"') || {
    echo "Cannot read the reviews. Give the job 'pull-requests: read', or an empty 'token'." >&2
    exit 2
}

printf '%s\n' "$claims" | while read -r reviewer entry; do
    [ -n "$entry" ] || continue
    case $(gh api "$api/collaborators/$reviewer/permission" --jq .permission </dev/null) in
    admin | write) printf '%s\n' "$entry" ;;
    *) echo "$reviewer is not known to have write access, so that review declares nothing." >&2 ;;
    esac
done
