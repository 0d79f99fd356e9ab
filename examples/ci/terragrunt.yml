# Copy this to .github/workflows/. README.md beside it says what to set up.
name: terragrunt

on:
  pull_request:
  push:
    branches: [main]
  schedule:
    - cron: "17 3 * * *"

permissions:
  contents: read

concurrency:
  group: terragrunt-${{ github.ref }}

env:
  UNITS: infrastructure
  SHARED_STATE_URL: ${{ vars.SHARED_STATE_URL }}
  AWS_ACCESS_KEY_ID: ${{ secrets.AWS_ACCESS_KEY_ID }}
  AWS_SECRET_ACCESS_KEY: ${{ secrets.AWS_SECRET_ACCESS_KEY }}

jobs:
  plan:
    if: github.event_name != 'schedule'
    runs-on: ubuntu-latest
    permissions:
      contents: read
      pull-requests: write
    env:
      GH_TOKEN: ${{ github.token }}
      PULL_REQUEST: ${{ github.event.pull_request.number }}
      PLAN_KEY: ${{ secrets.PLAN_KEY }}
    steps:
      - uses: actions/checkout@v4
      - &go
        uses: actions/setup-go@v5
        with:
          go-version-file: unitguard/go.mod
      - &micromamba
        uses: mamba-org/setup-micromamba@v2
      - &install
        name: Install the tools
        run: |
          test -n "$SHARED_STATE_URL" # or each job would start with empty state of its own
          make mirror
          echo "$PWD/.tools/bin" >>"$GITHUB_PATH"
      - name: Plan, and post the summary even if a unit failed
        run: |
          cd "$UNITS"
          unitguard plan --out "$RUNNER_TEMP/review" || status=$?
          cat "$RUNNER_TEMP/review/summary.md" >>"$GITHUB_STEP_SUMMARY"
          if [ -n "$PULL_REQUEST" ]; then
            gh pr comment "$PULL_REQUEST" --body-file "$RUNNER_TEMP/review/summary.md"
          fi
          exit "${status:-0}"
      - name: Encrypt the plans, which hold secrets
        if: github.event_name == 'push'
        run: |
          test -n "$PLAN_KEY"
          tar -C "$RUNNER_TEMP" -cz review | openssl aes-256-cbc -pbkdf2 -pass env:PLAN_KEY -out "$RUNNER_TEMP/review.enc"
      - uses: actions/upload-artifact@v4
        if: github.event_name == 'push'
        with:
          name: review
          path: ${{ runner.temp }}/review.enc
          retention-days: 3

  apply:
    if: github.event_name == 'push'
    needs: plan
    runs-on: ubuntu-latest
    # Give this environment required reviewers: they approve the summary of the plan job.
    environment: production
    env:
      PLAN_KEY: ${{ secrets.PLAN_KEY }}
    steps:
      - uses: actions/checkout@v4
      - *go
      - *micromamba
      - *install
      - uses: actions/download-artifact@v4
        with:
          name: review
          path: ${{ runner.temp }}
      - name: Apply those plans, then the units that waited for them
        run: |
          openssl aes-256-cbc -d -pbkdf2 -pass env:PLAN_KEY -in "$RUNNER_TEMP/review.enc" | tar -C "$RUNNER_TEMP" -xz
          cd "$UNITS"
          unitguard apply --yes "$RUNNER_TEMP/review"

  drift:
    if: github.event_name == 'schedule'
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - *go
      - *micromamba
      - *install
      - name: Fail if anything differs
        run: |
          cd "$UNITS"
          unitguard plan --detailed-exitcode --out "$RUNNER_TEMP/review"
