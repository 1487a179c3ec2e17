name: Check

on:
  push:
    branches: [main]
  pull_request:
  workflow_call:
    inputs:
      target:
        description: Test this target's archive from the artifact "release", in place of a fresh build
        type: string
        required: true

permissions:
  contents: read

jobs:
  check:
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    # Debian is what .ci/run installs on. The sandbox and the tests' network need namespaces, and orphans a reaper.
    container:
      image: node:22-bookworm
      options: --privileged --init
    steps:
      - uses: actions/checkout@v5
      - uses: mamba-org/setup-micromamba@v2
        with:
          init-shell: none
          micromamba-binary-path: /usr/local/bin/micromamba
      - if: inputs.target
        uses: actions/download-artifact@v5
        with:
          name: release
          path: dist
      - if: inputs.target
        env:
          TARGET: ${{ inputs.target }}
        run: |
          tar -xzf dist/hail-*-"$TARGET".tar.gz -C dist
          echo "HAIL_BIN=$PWD/dist/hail" >>"$GITHUB_ENV"
      # It installs the programs that the tests need, and runs scripts/check with no suite skipped.
      - run: .ci/run
