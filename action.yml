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
        # In a container the checkout belongs to another user, and git would not tell a shard its commit.
        # This trusts the workspace's repositories and submodules, for this step alone.
        export GIT_CONFIG_COUNT=${GIT_CONFIG_COUNT:-0}
        while IFS= read -r -d '' repository; do
          export "GIT_CONFIG_KEY_$GIT_CONFIG_COUNT=safe.directory"
          export "GIT_CONFIG_VALUE_$GIT_CONFIG_COUNT=$repository"
          GIT_CONFIG_COUNT=$((GIT_CONFIG_COUNT + 1))
        done < <(find "$(realpath "$GITHUB_WORKSPACE")" -name .git -prune -printf '%h\0')
        mapfile -t arguments < <(tr -d '\r' <<<"$ARGUMENTS" | grep .)
        twinptx check --out "markdown=$GITHUB_STEP_SUMMARY" --out "json=$REPORTS/twinptx.json" \
          --out "html=$REPORTS/twinptx.html" --out "sarif=$REPORTS/twinptx.sarif" \
          --out "junit=$REPORTS/twinptx.xml" "${arguments[@]}"
