name: installplan
description: Checks operator bundles and their upgrades, and compares their InstallPlans with the saved ones.
inputs:
  path:
    description: A bundle, or a folder with bundles below it.
    default: bundle
  catalog:
    description: The catalog whose upgrade edges count, as a folder, a file or docker://IMAGE. Give several one to a line.
    default: ""
  bundles:
    description: A folder with the catalog's other bundles, so that no image is pulled. Give several one to a line.
    default: ""
  baseline:
    description: A file of known findings, which do not fail the check.
    default: ""
  snapshots:
    description: The folder that `installplan verify --each` keeps. Leave it empty to only check.
    default: ""
  planning-options:
    description: Options for both `check` and `verify`, such as `--namespace`, separated by blanks or line breaks.
    default: ""
  check-options:
    description: More options for `installplan check`, separated by blanks or line breaks.
    default: ""
runs:
  using: composite
  # Inputs reach the scripts only as variables, so the shell never takes one for code.
  steps:
    - name: Install
      shell: bash
      run: |
        cargo install --locked --path "$GITHUB_ACTION_PATH" --root "$RUNNER_TEMP/installplan"
        echo "$RUNNER_TEMP/installplan/bin" >> "$GITHUB_PATH"
    - name: Check
      shell: bash
      env:
        SOURCE: ${{ inputs.path }}
        CATALOGS: ${{ inputs.catalog }}
        BUNDLES: ${{ inputs.bundles }}
        BASELINE: ${{ inputs.baseline }}
        PLANNING_OPTIONS: ${{ inputs.planning-options }}
        CHECK_OPTIONS: ${{ inputs.check-options }}
      run: |
        words="$PLANNING_OPTIONS $CHECK_OPTIONS"
        read -ra options <<< "${words//$'\n'/ }"
        add_for_each_line() {
          while read -r value; do
            if [ -n "$value" ]; then options+=("$1=$value"); fi
          done <<< "$2"
        }
        add_for_each_line --catalog "$CATALOGS"
        add_for_each_line --bundles "$BUNDLES"
        add_for_each_line --baseline "$BASELINE"
        installplan check --each --upgrades -o github "${options[@]}" -- "$SOURCE"
    - name: Verify
      if: ${{ !cancelled() && inputs.snapshots != '' }}
      shell: bash
      env:
        SOURCE: ${{ inputs.path }}
        SNAPSHOTS: ${{ inputs.snapshots }}
        PLANNING_OPTIONS: ${{ inputs.planning-options }}
      run: |
        read -ra options <<< "${PLANNING_OPTIONS//$'\n'/ }"
        installplan verify --each -o markdown --snapshot="$SNAPSHOTS" "${options[@]}" -- "$SOURCE" >> "$GITHUB_STEP_SUMMARY"
