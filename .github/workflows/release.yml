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
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with: { node-version: 24 }
      - name: The tag names the version
        run: test "$GITHUB_REF_NAME" = "v$(jq -r .version npm/package.json)"
      - run: .ci/run

  build:
    strategy:
      matrix:
        runner: [ubuntu-24.04, ubuntu-24.04-arm, macos-15, macos-15-intel]
    runs-on: ${{ matrix.runner }}
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with: { node-version: 24 }
      - run: cargo xtask dist
      - name: The packed binary passes the examples
        run: |
          npm install --prefix "$RUNNER_TEMP/project" "$PWD"/target/dist/*.tgz
          "$RUNNER_TEMP/project/node_modules/.bin/pi-harness" test examples
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.runner }}
          path: target/dist/*.tgz

  publish:
    needs: [test, build]
    runs-on: ubuntu-24.04
    environment: release
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with: { node-version: 24 }
      - uses: actions/download-artifact@v4
        with: { path: target/dist }
      - name: Publish to npm, with the binaries before the package that names them
        env:
          NPM_TOKEN: ${{ secrets.NPM_TOKEN }}
        run: |
          registry=$(npm config get registry)
          npm config set "${registry#https:}:_authToken" "$NPM_TOKEN"
          for tarball in ./target/dist/*/pi-harness-{linux,darwin}-*.tgz; do npm publish "$tarball"; done
          npm publish "./target/dist/ubuntu-24.04/pi-harness-${GITHUB_REF_NAME#v}.tgz"
      - run: cargo publish --locked --workspace
        env:
          CARGO_REGISTRY_TOKEN: ${{ secrets.CARGO_REGISTRY_TOKEN }}
