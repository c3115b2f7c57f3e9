name: installplan
description: Checks operator bundles, and compares their InstallPlans with the saved ones.
inputs:
  path:
    description: A bundle, or a folder with bundles below it.
    default: bundle
  snapshots:
    description: The folder that `installplan verify --each` keeps. Leave it empty to only check.
    default: ""
  check-options:
    description: More options for `installplan check`, separated by blanks.
    default: ""
runs:
  using: composite
  steps:
    - name: Install
      shell: bash
      run: |
        cargo install --locked --path "$GITHUB_ACTION_PATH" --root "$RUNNER_TEMP/installplan"
        echo "$RUNNER_TEMP/installplan/bin" >> "$GITHUB_PATH"
    - name: Check
      shell: bash
      env:
        BUNDLES: ${{ inputs.path }}
        OPTIONS: ${{ inputs.check-options }}
      run: |
        read -ra options <<< "$OPTIONS"
        installplan check --each --upgrades -o github "${options[@]}" -- "$BUNDLES"
    - name: Verify
      if: ${{ !cancelled() && inputs.snapshots != '' }}
      shell: bash
      env:
        BUNDLES: ${{ inputs.path }}
        SNAPSHOTS: ${{ inputs.snapshots }}
      run: installplan verify --each -o markdown --snapshot "$SNAPSHOTS" -- "$BUNDLES" >> "$GITHUB_STEP_SUMMARY"
