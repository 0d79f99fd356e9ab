# Fill in each word in capitals. OWNER/REPOSITORY is where you got unitguard, and COMMIT is its version.
name: terragrunt

on:
  pull_request:
  push: { branches: [main] }
  schedule: [{ cron: "17 3 * * *" }]
  workflow_dispatch:
    inputs:
      environment: { description: The environment to apply, type: choice, options: [staging, prod] }
      id: { description: The id that the stopped run showed. Leave it empty to see the review first }
      repair: { description: Plan every unit to repair drift, type: boolean }
      out-of-order: { description: Apply prod although staging has not applied this commit, type: boolean }

# Each job of the called workflow keeps only what it needs of these.
permissions:
  contents: write
  id-token: write
  pull-requests: write

jobs:
  staging:
    uses: OWNER/REPOSITORY/.github/workflows/unitguard.yml@COMMIT
    with:
      environment: staging
      folder: staging
      # Name the engine that wrote your state: terraform=VERSION in place of opentofu, if you use Terraform.
      tools: &tools terragrunt=1.0.6 opentofu=1.11.5
      region: REGION
      plan-role: arn:aws:iam::STAGING_ACCOUNT:role/staging-plan
      apply-role: arn:aws:iam::STAGING_ACCOUNT:role/staging-apply

  prod:
    needs: staging
    # It also runs when staging has failed: to plan a pull request, or to say why it applies nothing.
    if: ${{ !cancelled() }}
    uses: OWNER/REPOSITORY/.github/workflows/unitguard.yml@COMMIT
    with:
      environment: prod
      folder: prod
      after: staging
      tools: *tools
      region: REGION
      plan-role: arn:aws:iam::PROD_ACCOUNT:role/prod-plan
      apply-role: arn:aws:iam::PROD_ACCOUNT:role/prod-apply
