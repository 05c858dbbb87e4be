name: release
on:
  push:
    tags: ["v*"]
permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v6
      - uses: actions/setup-node@v6
        with: { node-version: 24 }
      - name: The tag names the version
        run: test "$GITHUB_REF_NAME" = "v$(jq -r .version npm/package.json)"
      - run: rustup target add x86_64-pc-windows-gnu
      - run: .ci/run

  build:
    strategy:
      matrix:
        runner: [ubuntu-24.04, ubuntu-24.04-arm, macos-15, macos-15-intel, windows-2025]
    runs-on: ${{ matrix.runner }}
    defaults:
      run: { shell: bash }
    steps:
      - uses: actions/checkout@v6
      - uses: actions/setup-node@v6
        with: { node-version: 24 }
      - run: cargo xtask dist
      - name: The packed binary passes the examples
        run: |
          npm install --prefix "$RUNNER_TEMP/project" "$PWD"/target/dist/*.tgz
          "$RUNNER_TEMP/project/node_modules/.bin/pi-harness" test examples
      - uses: actions/upload-artifact@v7
        with:
          name: ${{ matrix.runner }}
          path: target/dist/*.tgz
          overwrite: true

  publish:
    needs: [test, build]
    runs-on: ubuntu-24.04
    environment: release
    permissions:
      contents: read
      id-token: write # npm trades this job's identity for the right to publish
    steps:
      - uses: actions/checkout@v6
      - uses: actions/setup-node@v6
        with: { node-version: 24 }
      - uses: actions/download-artifact@v8
        with: { path: artifacts }
      # Every platform packs the same `pi-harness`, so one copy replaces the other.
      - run: mkdir packages && for file in artifacts/*/*.tgz; do cp "$file" packages; done
      - run: .ci/publish packages
