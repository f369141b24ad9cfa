# Copy to .github/workflows/. It checks the agents that your team runs, and each night their newest releases.
name: Agent hooks

on:
  pull_request:
  schedule:
    - cron: "17 4 * * *"
  workflow_dispatch:

permissions:
  contents: read

jobs:
  verify:
    runs-on: ubuntu-latest
    timeout-minutes: 20
    env:
      # Where you install sandbox from: the URL of a tarball from `npm pack`.
      SANDBOX_SOURCE: ${{ vars.SANDBOX_SOURCE }}
      RELEASE: ${{ github.event_name == 'schedule' && '@latest' || '' }}
    steps:
      - uses: actions/setup-node@v4
        with:
          node-version: 22

      - name: Install sandbox
        run: |
          curl -fsSL -o sandbox.tgz "${SANDBOX_SOURCE:?set the repository variable SANDBOX_SOURCE}"
          npm install --global --ignore-scripts ./sandbox.tgz

      # It needs no key: the agents talk to a mock model. The results also go to the job summary.
      - name: Build the images, and check their hooks
        run: sandbox image verify "claudecode$RELEASE" "codex$RELEASE" --junit junit.xml --json >evidence.json

      - name: Keep the evidence
        if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v4
        with:
          name: hook-check
          path: |
            junit.xml
            evidence.json
