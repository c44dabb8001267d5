# `omh check` on each merge request. docs/check.md in omh's repository says how to set it up.
omh-check:
  image: rust:1
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
  variables:
    GIT_DEPTH: "0"
    # Set to "true" to run the project's checks too, in an image that has their tools.
    OMH_RUN: "false"
  script:
    - |
      set -eu
      if ! command -v omh >/dev/null; then
        : "${OMH_SOURCE:?set it to the git address of your copy of omh}"
        : "${OMH_REVISION:?set it to the commit of omh to build}"
        # Away from the project, so that none of its settings reaches cargo.
        (cd / && cargo install --locked --git "$OMH_SOURCE" --rev "$OMH_REVISION" omh-cli)
      fi
      set --
      [ "$OMH_RUN" = true ] || set -- --no-run
      while read -r entry; do
        [ -z "$entry" ] || set -- "$@" "--changes-tests=$entry"
      done <<END
      $(printenv "OMH_CHANGES_TESTS_$CI_MERGE_REQUEST_IID" || true)
      END
      # Only a merged-results pipeline names the target's commit, which its own commit includes.
      base=${CI_MERGE_REQUEST_TARGET_BRANCH_SHA:-$CI_MERGE_REQUEST_DIFF_BASE_SHA}
      omh check "$@" -- "$base..HEAD"
