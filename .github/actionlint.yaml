# actionlint 1.7.12 does not know `uses: $/path`, GitHub's name for an action in the workflow's own repository,
# or the `queue` of a concurrency group.
paths:
  .github/workflows/unitguard.yml:
    ignore:
      - 'specifying action "\$/unitguard/pipeline" in invalid format'
      - 'unexpected key "queue" for "concurrency" section'
