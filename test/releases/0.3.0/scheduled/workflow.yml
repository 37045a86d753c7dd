# Written by `nightjar schedule`, which replaces all but your own steps when it is run again.
name: nightjar

on:
  schedule:
    - cron: "0 23 * * *"
  workflow_dispatch:

permissions:
  contents: write
  issues: write
  pull-requests: write
  actions: read
  checks: read
  statuses: read

concurrency:
  group: nightjar
  cancel-in-progress: false

jobs:
  night:
    runs-on: ubuntu-latest
    timeout-minutes: 360
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0
          submodules: recursive
          token: ${{ secrets.NIGHTJAR_TOKEN || github.token }}
      # Your own steps begin here. Install what the tests and the agents need.
      # Your own steps end here.
      - name: Install nightjar
        id: install
        run: |
          npm_config_prefix="$RUNNER_TEMP/nightjar" npm install --global --engine-strict 'git+https://example.com/nightjar.git#0.3.0'
          [ "$("$RUNNER_TEMP/nightjar"/bin/nightjar --version)" = 0.3.0 ] || { echo 'This workflow is for nightjar 0.3.0, and its source has another version. Run nightjar schedule again.' >&2; exit 1; }
          git config remote.origin.url "$(git remote get-url origin)"
          git fetch --quiet origin '+refs/heads/main:refs/remotes/origin/main'
          git symbolic-ref refs/remotes/origin/HEAD refs/remotes/origin/main
      - name: Work through the tasks
        timeout-minutes: 320
        env:
          TZ: "UTC"
          FORGE_TOKEN: ${{ secrets.NIGHTJAR_TOKEN || github.token }}
          MADE_UP_KEY: ${{ secrets.MADE_UP_KEY }}
          TEAM: ${{ secrets.TEAM }}
          WEBHOOK_URL: ${{ secrets.WEBHOOK_URL }}
          STAGE: ${{ secrets.STAGE }}
        # A cancel signals only the step's first process.
        run: |
          exec "$RUNNER_TEMP/nightjar"/bin/nightjar run --for 5h --until 07:00 --hosted 'agents.local:Ldkchk9W2Jed,branch:5Knk2LqnGp2O,forge.kind:rqhQFsHsDCVI,forge.label:SZrZ_6k-LjhN,forge.token_env:2LEtkC7idehZ,forge.url:xG-h6YtB_fr-,land:4JWhNNGsmdVD,notify.webhook:KR3HZEwYKc14,remote:mK3hbPIYhxAX,sandbox.allow:w8gs0Mue6s7E,sandbox.env:wvYmWFHiHDW2,share_state:tb6kG2xiP3wJ,agents.local.price:N2B1t8KhCiOd,limits.run_cost:MKCSSjNgvmh9'
      - name: Save what a stopped run has left
        if: always() && steps.install.outcome == 'success'
        # It has to know the secrets, to keep them out of what it pushes.
        env:
          TZ: "UTC"
          FORGE_TOKEN: ${{ secrets.NIGHTJAR_TOKEN || github.token }}
          MADE_UP_KEY: ${{ secrets.MADE_UP_KEY }}
          TEAM: ${{ secrets.TEAM }}
          WEBHOOK_URL: ${{ secrets.WEBHOOK_URL }}
          STAGE: ${{ secrets.STAGE }}
        run: |
          "$RUNNER_TEMP/nightjar"/bin/nightjar status
