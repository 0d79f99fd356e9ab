name: Install unitguard
description: Puts Terragrunt, an engine, unitguard and unitguard-pipeline on PATH. Each version is built once.
inputs:
  tools:
    description: The packages to install from conda-forge.
    required: true
runs:
  using: composite
  steps:
    - id: tools
      uses: mamba-org/setup-micromamba@v3
      with:
        environment-name: tools
        create-args: ${{ inputs.tools }}
    - id: source
      shell: bash
      run: '"$GITHUB_ACTION_PATH/install.sh" name'
      env:
        TOOLS: ${{ steps.tools.outputs.environment-path }}
    - id: cache
      uses: actions/cache/restore@v5
      with:
        path: ${{ steps.source.outputs.folder }}
        key: ${{ steps.source.outputs.key }}
    - if: steps.cache.outputs.cache-hit != 'true'
      uses: actions/setup-go@v7
      with:
        go-version: "1.26"
        cache: false
    - if: steps.cache.outputs.cache-hit != 'true'
      shell: bash
      run: '"$GITHUB_ACTION_PATH/install.sh" build'
    # It is saved at once, so that a job which fails later has still built it.
    - if: steps.cache.outputs.cache-hit != 'true'
      uses: actions/cache/save@v5
      with:
        path: ${{ steps.source.outputs.folder }}
        key: ${{ steps.source.outputs.key }}
