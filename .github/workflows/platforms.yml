name: platforms
on: [push, pull_request]
permissions:
  contents: read

jobs:
  suites:
    strategy:
      fail-fast: false
      matrix:
        runner: [windows-2025, macos-15]
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v6
      - uses: actions/setup-node@v6
        with: { node-version: 24 }
      - run: cargo xtask test
      - run: cargo xtask acceptance
        if: ${{ !cancelled() }}
