# Reviews and applies one environment of the repository that calls it. See unitguard/docs/pipeline.md.
name: unitguard

on:
  workflow_call:
    inputs:
      environment:
        description: The name of its comment, its record and its concurrency group.
        type: string
        required: true
      folder:
        description: The folder that holds its units.
        type: string
        required: true
      after:
        description: The environment that must have applied a commit before this one does.
        type: string
        default: ""
      region:
        description: The AWS region to log in to.
        type: string
        required: true
      plan-role:
        description: The role for pull requests and the nightly plan. It must only be able to read.
        type: string
        required: true
      apply-role:
        description: The role for the default branch.
        type: string
        required: true
      policy:
        description: A shell command that may refuse the review. Its arguments, "$@", are the plans as JSON.
        type: string
        default: ""
      tools:
        description: The packages to install from conda-forge.
        type: string
        default: terragrunt=1.0.6 opentofu=1.11.5
      runner:
        description: The label of the Linux runner.
        type: string
        default: ubuntu-latest
      login-seconds:
        description: How long a login lasts. Each role must allow a session of that length.
        type: number
        default: 3600
      github-environment:
        description: The GitHub environment of the job that applies, for the applying role to trust.
        type: string
        default: ""
    secrets:
      PLAN_ENV:
        description: Environment variables for pull requests and the nightly plan, as lines of NAME=VALUE.
        required: false
      APPLY_ENV:
        description: The same for the job that applies.
        required: false
      GIT_TOKEN:
        description: A token that can read your private git sources.
        required: false

defaults:
  run:
    # A cancelled job signals only this shell, so each step that starts an engine hands it over with exec.
    shell: bash

env:
  PIPELINE_ENVIRONMENT: ${{ inputs.environment }}
  PIPELINE_FOLDER: ${{ inputs.folder }}
  PIPELINE_AFTER: ${{ inputs.after }}
  PIPELINE_POLICY: ${{ inputs.policy }}
  TG_NON_INTERACTIVE: "true"

jobs:
  plan:
    if: github.event_name == 'pull_request' || github.event_name == 'schedule'
    runs-on: ${{ inputs.runner }}
    concurrency:
      group: unitguard-${{ inputs.environment }}-${{ github.event.pull_request.number || 'nightly' }}
    permissions:
      contents: read
      id-token: write
      pull-requests: write
    steps:
      - uses: actions/checkout@v7
        with:
          fetch-depth: 0
          persist-credentials: false
      - &install
        uses: $/unitguard/pipeline
        with:
          tools: ${{ inputs.tools }}
      # For another cloud, replace this step and the two like it below.
      - uses: aws-actions/configure-aws-credentials@v6
        with:
          aws-region: ${{ inputs.region }}
          role-to-assume: ${{ inputs.plan-role }}
          role-duration-seconds: ${{ inputs.login-seconds }}
      - run: exec unitguard-pipeline plan
        env: &planning
          GITHUB_TOKEN: ${{ github.token }}
          PIPELINE_STATUS: ${{ job.status }}
          PIPELINE_VARIABLES: ${{ secrets.PLAN_ENV }}
          PIPELINE_GIT_TOKEN: ${{ secrets.GIT_TOKEN }}
      - run: exec unitguard-pipeline policy
        env: *planning
      - if: ${{ !cancelled() }}
        run: unitguard-pipeline comment
        env: *planning
      - if: always()
        run: unitguard-pipeline summary
        env: *planning

  apply:
    if: github.event_name == 'push' || github.event.inputs.environment == inputs.environment
    runs-on: ${{ inputs.runner }}
    environment: ${{ inputs.github-environment }}
    concurrency:
      group: unitguard-${{ inputs.environment }}-apply
      queue: max
    permissions:
      contents: write
      id-token: write
      pull-requests: write
    steps:
      - uses: actions/checkout@v7
        with:
          fetch-depth: 0
      - *install
      - run: unitguard-pipeline gate
      - uses: aws-actions/configure-aws-credentials@v6
        with: &login
          aws-region: ${{ inputs.region }}
          role-to-assume: ${{ inputs.apply-role }}
          role-duration-seconds: ${{ inputs.login-seconds }}
      - run: exec unitguard-pipeline plan
        env: &applying
          GITHUB_TOKEN: ${{ github.token }}
          PIPELINE_STATUS: ${{ job.status }}
          PIPELINE_VARIABLES: ${{ secrets.APPLY_ENV }}
          PIPELINE_GIT_TOKEN: ${{ secrets.GIT_TOKEN }}
      - run: exec unitguard-pipeline policy
        env: *applying
      - id: apply
        run: exec unitguard-pipeline apply
        env: *applying
      # An engine could not write its state. A login cannot be renewed while a step runs, so it may have expired.
      - if: always() && steps.apply.outputs.unsaved == 'true'
        uses: aws-actions/configure-aws-credentials@v6
        with: *login
      - if: always() && steps.apply.outputs.unsaved == 'true'
        run: exec unitguard-pipeline save
        env: *applying
      - if: always()
        run: unitguard-pipeline summary
        env: *applying
      - if: always()
        run: unitguard-pipeline comment
        env: *applying
