name: Check handoffs
description: Reports what a pull request or a push makes untrue in the repository's handoff documents
branding: { icon: check-circle, color: green }

inputs:
  since:
    description: The branch, tag or commit to compare with. By default, the base of the pull request or the commit before the push
    default: ""
  fail-on:
    description: The lowest level that fails the check (error, warning, info or hint)
    default: warning
  working-directory:
    description: The folder that the repository was checked out into
    default: .
  token:
    description: Fetches the history, if the checkout kept no credentials
    default: ${{ github.token }}

runs:
  using: composite
  steps:
    - id: program
      shell: bash
      run: '"$GITHUB_ACTION_PATH/action/program" find'
      working-directory: ${{ inputs.working-directory }}
    - if: steps.program.outputs.cache-key
      uses: actions/cache@v5
      with:
        path: ${{ runner.temp }}/handoff-action
        key: ${{ steps.program.outputs.cache-key }}
    - if: steps.program.outputs.cache-key
      shell: bash
      run: '"$GITHUB_ACTION_PATH/action/program" build'
    - shell: bash
      run: '"$GITHUB_ACTION_PATH/action/check"'
      working-directory: ${{ inputs.working-directory }}
      env:
        HANDOFF: ${{ steps.program.outputs.path }}
        SINCE: ${{ inputs.since }}
        FAIL_ON: ${{ inputs.fail-on }}
        FETCH_TOKEN: ${{ inputs.token }}
        BASE_BRANCH: ${{ github.base_ref }}
        PREVIOUS_COMMIT: ${{ github.event.merge_group.base_sha || github.event.before }}
        DEFAULT_BRANCH: ${{ github.event.repository.default_branch }}
