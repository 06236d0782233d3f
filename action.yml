name: prunelint
description: Say what Flux or Argo CD will delete after the merge, and fail when that is a surprise
branding:
  icon: scissors
  color: red

inputs:
  token:
    description: Reads the pull request and comments on it. It is sent to GitHub's API and nowhere else
    default: ${{ github.token }}
  working-directory:
    description: Where the repository is checked out
    default: .
  config:
    description: A config file to use for both sides, in place of the repository's own
    default: ""
  allow:
    description: Patterns of objects whose loss is acknowledged, one a line
    default: ""
  fail-on:
    description: The lowest severity that fails the step, error or warning
    default: error
  cluster:
    description: Globs of the clusters to report on, one a line. All by default
    default: ""
  deployed:
    description: Globs of branches that clusters follow, one a line, besides the default branch, main and master
    default: ""
  fetch:
    description: Whether to download remote charts and bases, so that their objects are judged too
    default: "true"
  source:
    description: Local copies of other repositories and charts, one URL=DIR a line. DIR is relative to working-directory
    default: ""
  fleet:
    description: A clone of the repository of owners, if this one holds only manifests. It is relative to working-directory
    default: ""
  cache:
    description: Whether to keep what was downloaded between runs, in the repository's Actions cache
    default: "true"
  diff:
    description: Whether to comment on a harmless change too, with its rendered diff
    default: "false"
  comment:
    description: Whether to keep a comment on the pull request
    default: "true"
  comment-key:
    description: Keeps this step's comment apart from others. The job's id by default
    default: ""
  save:
    description: Reports to write, one FORMAT=FILE a line, such as sarif=prunelint.sarif. FILE is relative to working-directory
    default: ""

outputs:
  result:
    description: passed, failed, or error if the change could not be checked
    value: ${{ steps.check.outputs.result || 'error' }}
  errors:
    description: The number of errors that are not acknowledged
    value: ${{ steps.check.outputs.errors }}
  warnings:
    description: The number of warnings that are not acknowledged
    value: ${{ steps.check.outputs.warnings }}
  lost:
    description: The number of objects that will be deleted, recreated or deferred, acknowledged or not
    value: ${{ steps.check.outputs.lost }}
  binary:
    description: The path of the prunelint binary, for later steps
    value: ${{ steps.install.outputs.binary }}

runs:
  using: composite
  steps:
    - name: Install prunelint
      id: install
      shell: bash
      run: bash "$GITHUB_ACTION_PATH/action/install.sh"
      env:
        ACTION_REPOSITORY: ${{ github.action_repository }}
    - name: Restore the downloads
      id: restore
      if: inputs.fetch == 'true' && inputs.cache == 'true'
      uses: actions/cache/restore@27d5ce7f107fe9357f9df03efb73ab90386fccae # v5.0.5
      with:
        path: ${{ steps.install.outputs.cache }}
        key: prunelint-${{ github.job }}-newest
        restore-keys: prunelint-${{ github.job }}-
    - name: Check the change
      id: check
      shell: bash
      run: bash "$GITHUB_ACTION_PATH/action/check.sh"
      env:
        BINARY: ${{ steps.install.outputs.binary }}
        PRUNELINT_CACHE_DIR: ${{ steps.install.outputs.cache }}
        GITHUB_TOKEN: ${{ inputs.token }}
        INPUT_WORKING_DIRECTORY: ${{ inputs.working-directory }}
        INPUT_CONFIG: ${{ inputs.config }}
        INPUT_ALLOW: ${{ inputs.allow }}
        INPUT_FAIL_ON: ${{ inputs.fail-on }}
        INPUT_CLUSTER: ${{ inputs.cluster }}
        INPUT_DEPLOYED: ${{ inputs.deployed }}
        INPUT_FETCH: ${{ inputs.fetch }}
        INPUT_SOURCE: ${{ inputs.source }}
        INPUT_FLEET: ${{ inputs.fleet }}
        INPUT_CACHE: ${{ inputs.cache }}
        INPUT_DIFF: ${{ inputs.diff }}
        INPUT_COMMENT: ${{ inputs.comment }}
        INPUT_COMMENT_KEY: ${{ inputs.comment-key }}
        INPUT_SAVE: ${{ inputs.save }}
    # A failed check has downloaded as much as one that passed.
    - name: Keep the downloads
      if: always() && steps.check.outputs.cache-key && steps.check.outputs.cache-key != steps.restore.outputs.cache-matched-key
      uses: actions/cache/save@27d5ce7f107fe9357f9df03efb73ab90386fccae # v5.0.5
      with:
        path: ${{ steps.install.outputs.cache }}
        key: ${{ steps.check.outputs.cache-key }}
