name: Release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

jobs:
  build:
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v5
      - run: scripts/release "$GITHUB_REF_NAME"
      - uses: actions/upload-artifact@v4
        with:
          name: release
          path: dist
          if-no-files-found: error

  test-all:
    needs: build
    uses: ./.github/workflows/check.yml
    with:
      target: x86_64-unknown-linux-gnu

  test:
    needs: build
    strategy:
      fail-fast: false
      matrix:
        include:
          - { target: aarch64-unknown-linux-gnu, runner: ubuntu-24.04-arm }
          - { target: x86_64-apple-darwin, runner: macos-15-intel }
          - { target: aarch64-apple-darwin, runner: macos-15 }
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 30
    env:
      HAIL_BIN: dist/hail
      TARGET: ${{ matrix.target }}
    steps:
      - uses: actions/checkout@v5
      - uses: actions/download-artifact@v5
        with:
          name: release
          path: dist
      - run: tar -xzf dist/hail-*-"$TARGET".tar.gz -C dist
      # The suites that need no agent program, and nothing that only Linux has.
      - run: >-
          scripts/check tests/e2e/config/config_test.ts tests/e2e/calls/council_test.ts tests/e2e/cli/help_test.ts tests/e2e/store/journal_test.ts
          tests/e2e/mcp/mcp_server_test.ts tests/e2e/calls/threads_test.ts tests/unit/calls/threads_test.ts tests/real/setup/upgrading_test.ts

  # The tests' agents are shell scripts, so this shows only that the executable starts and loads its chunks.
  start-on-windows:
    needs: build
    runs-on: windows-2025
    timeout-minutes: 10
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/download-artifact@v5
        with:
          name: release
      - run: |
          tar -xzf hail-*-x86_64-pc-windows-msvc.tar.gz
          test "$(./hail.exe --version)" = "hail ${GITHUB_REF_NAME#v}"
          ./hail.exe help all
          ./hail.exe log

  # Neither way of publishing waits for the other, so a refusal by JSR holds back no executable.
  publish-jsr:
    needs: [test-all, test, start-on-windows]
    runs-on: ubuntu-24.04
    timeout-minutes: 15
    permissions:
      contents: read
      id-token: write
    steps:
      - uses: actions/checkout@v5
      - run: scripts/publish

  publish-files:
    needs: [test-all, test, start-on-windows]
    runs-on: ubuntu-24.04
    timeout-minutes: 15
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v5
        with:
          name: release
      - env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
        run: |
          sha256sum --check SHA256SUMS
          gh release create "$GITHUB_REF_NAME" --verify-tag --generate-notes ./*
