# This workflow has never run. It is checked only by actionlint, so expect to mend it at its first run.
# .okf/platforms.md says why each system runs what it does.
name: CI

on:
  push:
    branches: [main]
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

defaults:
  run:
    shell: bash

jobs:
  test:
    name: ${{ matrix.os }}, Node ${{ matrix.node }}
    runs-on: ${{ matrix.os }}
    timeout-minutes: 40
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, macos-latest, windows-latest]
        node: [20, 24]
    steps:
      - name: Keep LF line ends
        run: git config --global core.autocrlf false
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/setup-node@v4
        with:
          node-version: ${{ matrix.node }}
      - run: npm ci --no-audit --no-fund
      - run: npm run typecheck

      - name: Install the packed package, and call a server that it starts
        run: |
          project="$RUNNER_TEMP/first steps"
          mkdir "$project"
          npm pack --pack-destination "$project"
          cd "$project"
          export WAKELOOP_HOME="$project/home"
          npm install --no-audit --no-fund --prefix . ./wakeloop-*.tgz
          node_modules/.bin/wakeloop init
          node_modules/.bin/wakeloop mcp:call hello greet name=Ada | grep -F 'Hello, Ada!'

      - name: Run the tests that need no POSIX
        if: runner.os == 'Windows'
        run: |
          npm run peers
          npm run compile
          node scripts/test.js test/src/base/ test/src/loop/ test/plugins/mcp/protocol/ test/plugins/testing/

      - name: Get the official schemas
        if: runner.os != 'Windows'
        run: |
          spec="$RUNNER_TEMP/spec"
          git init --quiet "$spec"
          git -C "$spec" fetch --quiet --depth 1 https://github.com/modelcontextprotocol/modelcontextprotocol \
            b0f60ba5409db7a6582440a7b473cc0398890f15
          git -C "$spec" checkout --quiet FETCH_HEAD
          echo "WAKELOOP_SPEC=$spec" >> "$GITHUB_ENV"
      - name: Run the tests
        if: runner.os != 'Windows'
        run: npm test
        env:
          # The TMPDIR of macOS leaves a test's socket little of its 103 bytes.
          TMPDIR: /tmp
      - name: Run the tests of the reaper on the system's own sh
        if: runner.os == 'macOS'
        run: node scripts/test.js connection/reaper

      - name: Run the slow tests, the lint and the package check
        if: runner.os == 'Linux'
        run: |
          npm run test:slow
          npm run lint
          npm run check:package
