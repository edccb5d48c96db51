name: twinptx
description: Builds CUDA sources with nvcc and clang, and fails when their code is worse than the goldens.

inputs:
  arguments:
    description: What to give `twinptx check`, one argument a line. With none, twinptx.toml decides.
    default: ""
  working-directory:
    description: Where to run it.
    default: .
  reports:
    description: The folder for twinptx.json, twinptx.html, twinptx.sarif and twinptx.xml.
    default: twinptx-reports

runs:
  using: composite
  steps:
    - uses: mamba-org/setup-micromamba@v2
    - name: Build twinptx
      shell: bash
      run: '"$GITHUB_ACTION_PATH/scripts/build" >>"$GITHUB_PATH"'
    - name: Check
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        ARGUMENTS: ${{ inputs.arguments }}
        REPORTS: ${{ inputs.reports }}
      run: |
        mapfile -t arguments < <(tr -d '\r' <<<"$ARGUMENTS" | grep .)
        twinptx check --out "markdown=$GITHUB_STEP_SUMMARY" --out "json=$REPORTS/twinptx.json" \
          --out "html=$REPORTS/twinptx.html" --out "sarif=$REPORTS/twinptx.sarif" \
          --out "junit=$REPORTS/twinptx.xml" "${arguments[@]}"
