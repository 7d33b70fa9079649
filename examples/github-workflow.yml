# Runs a plan on GitHub Actions. It expects planloom and @anthropic-ai/claude-code among the
# project's devDependencies, and the repository setting that lets Actions create pull requests.
name: Run a plan
on:
  workflow_dispatch:
    inputs:
      plan:
        description: The plan's path
        required: true
permissions:
  contents: write
  pull-requests: write
jobs:
  run:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with:
          node-version: 20
      - run: npm ci
      - run: |
          git config user.name 'github-actions[bot]'
          git config user.email 'github-actions[bot]@users.noreply.github.com'
      - run: npx planloom run "$PLAN" --yes --keep-going --no-pr
        env:
          PLAN: ${{ inputs.plan }}
          ANTHROPIC_API_KEY: ${{ secrets.ANTHROPIC_API_KEY }}
      - run: npx planloom runs pr
        env:
          GH_TOKEN: ${{ github.token }}
      # The runner is about to vanish, so keep what a halted run left.
      - if: failure()
        run: |
          git bundle create "$RUNNER_TEMP/refs.bundle" --all
          tar czf "$RUNNER_TEMP/run.tgz" --exclude node_modules .claude/run-state .claude/worktrees
      - if: failure()
        uses: actions/upload-artifact@v4
        with:
          name: halted-run
          path: |
            ${{ runner.temp }}/refs.bundle
            ${{ runner.temp }}/run.tgz
