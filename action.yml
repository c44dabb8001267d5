name: omh check
description: Stops a pull request that weakens tests, breaks what passed, or adds a secret

inputs:
  base:
    description: The branch or commit to compare with. The default is the pull request's target.
    default: ""
  run:
    description: Whether to run the project's checks too, which runs the pull request's code.
    default: "false"
  checks:
    description: The project's checks, one on each line, in place of the detected ones.
    default: ""
  changes-tests:
    description: Tests that any change may alter, one glob on each line.
    default: ""
  token:
    description: A token that can read the pull request's reviews. With none, they are not read.
    default: ${{ github.token }}

runs:
  using: composite
  steps:
    - id: release
      name: Download omh
      shell: bash
      env:
        GH_TOKEN: ${{ github.token }}
        ACTION_REF: ${{ github.action_ref }}
        ACTION_REPOSITORY: ${{ github.action_repository }}
      run: sh "$GITHUB_ACTION_PATH/integrations/github/download.sh"
    - id: source
      if: steps.release.outputs.installed != 'true'
      name: Name this build of omh
      shell: bash
      run: |
        cd "$GITHUB_ACTION_PATH"
        digest=$(find Cargo.toml Cargo.lock rust-toolchain.toml crates -type f | sort |
          git hash-object --no-filters --stdin-paths | git hash-object --stdin)
        echo "key=omh-$RUNNER_OS-$RUNNER_ARCH-${ImageOS:-}-$digest" >>"$GITHUB_OUTPUT"
    - id: cache
      if: steps.release.outputs.installed != 'true'
      uses: actions/cache/restore@v4
      with:
        path: ${{ runner.temp }}/omh/bin
        key: ${{ steps.source.outputs.key }}
    - name: Build omh
      if: steps.release.outputs.installed != 'true' && steps.cache.outputs.cache-hit != 'true'
      shell: bash
      # From the action's folder, so that no setting of the project under test reaches cargo.
      run: |
        cd "$GITHUB_ACTION_PATH"
        cargo install --locked --force --path crates/omh-cli --root "$RUNNER_TEMP/omh"
    # Saved before any of the project's code runs, and whatever the verdict.
    - if: steps.release.outputs.installed != 'true' && steps.cache.outputs.cache-hit != 'true'
      uses: actions/cache/save@v4
      with:
        path: ${{ runner.temp }}/omh/bin
        key: ${{ steps.source.outputs.key }}
    # A step of its own, so that the token is in no check's environment.
    - name: Read which tests the reviewers have declared
      shell: bash
      env:
        GH_TOKEN: ${{ inputs.token }}
        PULL_REQUEST: ${{ github.event.pull_request.number }}
        PULL_AUTHOR: ${{ github.event.pull_request.user.login }}
        PULL_HEAD: ${{ github.event.pull_request.head.sha }}
      run: sh "$GITHUB_ACTION_PATH/integrations/github/declared.sh" >"$RUNNER_TEMP/omh/declared"
    - name: omh check
      shell: bash
      env:
        INPUT_BASE: ${{ inputs.base }}
        INPUT_RUN: ${{ inputs.run }}
        INPUT_CHECKS: ${{ inputs.checks }}
        INPUT_CHANGES_TESTS: ${{ inputs.changes-tests }}
        PULL_TARGET: ${{ github.event.pull_request.base.ref }}
        PULL_HEAD: ${{ github.event.pull_request.head.sha }}
        DEFAULT_BRANCH: ${{ github.event.repository.default_branch }}
      run: sh "$GITHUB_ACTION_PATH/integrations/github/check.sh"
