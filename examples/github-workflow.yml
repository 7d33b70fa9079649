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
      - name: Run the plan
        run: npx planloom run "$PLAN" --yes --keep-going --no-pr
        # This is below the job's own limit, so that the steps after it still have time.
        timeout-minutes: 330
        env:
          PLAN: ${{ inputs.plan }}
          ANTHROPIC_API_KEY: ${{ secrets.ANTHROPIC_API_KEY }}
      - name: Write the summary
        id: run
        if: always()
        run: |
          # After a timeout the run may still be live. If it has stopped, this changes nothing.
          npx planloom runs cancel || true
          npx planloom runs show --json > "$RUNNER_TEMP/run.json"
          field() { node -p "const run = require(process.env.RUNNER_TEMP + '/run.json'); $1"; }
          echo "id=$(field run.run)" >> "$GITHUB_OUTPUT"
          echo "landed=$(field 'run.tipSha !== run.baseSha')" >> "$GITHUB_OUTPUT"
          cat "$(field run.report)" >> "$GITHUB_STEP_SUMMARY"
      - name: Export the run, with its unfinished work
        if: always() && steps.run.outputs.id
        run: npx planloom runs export "$RUN" "$RUNNER_TEMP/run.bundle"
        env:
          RUN: ${{ steps.run.outputs.id }}
      - uses: actions/upload-artifact@v4
        if: always() && steps.run.outputs.id
        with:
          name: planloom-run
          path: ${{ runner.temp }}/run.bundle
      - name: Open a draft pull request for what has landed
        if: always() && steps.run.outputs.landed == 'true'
        run: npx planloom runs pr --draft
        env:
          GH_TOKEN: ${{ github.token }}
